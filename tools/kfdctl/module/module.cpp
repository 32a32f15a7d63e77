// SPDX-License-Identifier: MIT
#include "tools/kfdctl/module/module.h"

#include <fmt/format.h>
#include <kfdkit/gpu_profiles.h>

#include <map>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/module/gpu_spec.h"

namespace kfdctl {

std::string read_module(const fs::path& file) {
  static const std::map<fs::path, std::string> decompressors{
      {".gz", "gzip"}, {".xz", "xz"}, {".zst", "zstd"}};
  const auto found = decompressors.find(file.extension());
  return found == decompressors.end() ? read_file(file)
                                      : capture_output({found->second, "-dc", file});
}

std::string gpus_parameter(const Strings& profiles) {
  if (profiles.empty())
    return kfdkit_gpu_profiles[0].name;
  unsigned gpus = 0;
  for (const std::string& card : profiles)
    gpus += check_gpu_spec(card);
  if (gpus > KFDKIT_MAX_GPUS)
    fail("{} GPUs are too many; there can be at most {}", gpus, KFDKIT_MAX_GPUS);
  return fmt::format("{}", fmt::join(profiles, ","));
}

void check_loaded_cards(const std::string& gpus) {
  const std::string loaded = read_line(fs::path(kModuleSysfs) / "parameters/gpus");
  if (loaded != gpus)
    fail("the module has gpus={} and not gpus={}; see the kernel log", loaded, gpus);
}

}  // namespace kfdctl
