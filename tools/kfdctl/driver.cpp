// SPDX-License-Identifier: MIT
#include "tools/kfdctl/driver.h"

#include <fmt/format.h>
#include <kfdkit/gpu_profiles.h>
#include <kfdkit/vgpu_engine.h>

#include <algorithm>
#include <csignal>

#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/text.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;

bool has_open(pid_t pid, const fs::path& file) {
  std::error_code gone;
  for (fs::directory_iterator fd(fmt::format("/proc/{}/fd", pid), gone), end; fd != end;
       fd.increment(gone)) {
    if (fs::read_symlink(*fd, gone) == file)
      return true;
  }
  return false;
}

void check_profile(const std::string& name) {
  Strings known;
  for (const kfdkit_gpu_profile& profile : kfdkit_gpu_profiles)
    known.emplace_back(profile.name);
  if (std::find(known.begin(), known.end(), name) == known.end())
    fail("there is no GPU profile '{}'; choose from: {}", name, fmt::join(known, ", "));
}

void check_vram_option(std::string_view option) {
  constexpr std::string_view kPrefix = KFDKIT_VRAM_OPTION;
  const std::optional<uint64_t> mib =
      option.starts_with(kPrefix) ? parse_number(option.substr(kPrefix.size())) : std::nullopt;
  if (!mib || *mib < KFDKIT_MIN_VRAM_MIB || *mib > KFDKIT_MAX_VRAM_MIB)
    fail("'{}' cannot follow a GPU profile; write PROFILE{}N, with N from {} to {}", option,
         kPrefix, KFDKIT_MIN_VRAM_MIB, KFDKIT_MAX_VRAM_MIB);
}

}  // namespace

std::string gpus_parameter(const Strings& profiles) {
  if (profiles.empty())
    return kfdkit_gpu_profiles[0].name;
  if (profiles.size() > KFDKIT_MAX_GPUS)
    fail("{} GPUs are too many; give --gpu at most {} times", profiles.size(), KFDKIT_MAX_GPUS);
  for (const std::string& gpu : profiles) {
    const size_t colon = std::min(gpu.find(':'), gpu.size());
    check_profile(gpu.substr(0, colon));
    if (colon < gpu.size())
      check_vram_option(gpu.substr(colon));
  }
  return fmt::format("{}", fmt::join(profiles, ","));
}

std::unique_ptr<Child> start_engine(const fs::path& program, const Child::Options& options) {
  auto engine = std::make_unique<Child>(Strings{program}, options);
  while (!has_open(engine->pid(), VGPU_ENGINE_DEVICE)) {
    if (wait_readable(engine->pidfd(), 20ms))
      fail("{} {} before it attached", program.native(), describe_wait_status(engine->wait()));
  }
  return engine;
}

void stop_engine(pid_t pid) {
  const UniqueFd pidfd = open_pidfd(pid);
  kill(pid, SIGTERM);
  kill(pid, SIGCONT);
  if (wait_readable(pidfd.get(), 20s))
    return;
  kill(pid, SIGKILL);
  if (!wait_readable(pidfd.get(), 20s))
    fail("the engine cannot be killed");
}

}  // namespace kfdctl
