// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/provide.h"

#include <cstring>
#include <thread>

#include "tools/kfdctl/driver.h"
#include "tools/kfdctl/failure.h"

namespace kfdctl {
namespace {

constexpr const char* kDefaultSeries = "6.12";

std::optional<fs::path> module_from_dkms(const fs::path& modules_folder) {
  std::error_code none;
  for (const fs::path& file : fs::directory_iterator(modules_folder / "updates/dkms", none)) {
    if (file.filename().native().starts_with(fmt::format("{}.ko", kModuleName)))
      return file;
  }
  return std::nullopt;
}

// The newest of the host's kernels whose release begins so, and for which DKMS has our module.
std::optional<fs::path> image_with_module(const std::string& beginning) {
  std::optional<fs::path> newest;
  std::error_code none;
  for (const fs::path& folder : fs::directory_iterator("/lib/modules", none)) {
    const fs::path image = "/boot/vmlinuz-" + folder.filename().native();
    if (folder.filename().native().starts_with(beginning) && module_from_dkms(folder) &&
        access(image.c_str(), R_OK) == 0 &&
        (!newest || strverscmp(image.c_str(), newest->c_str()) > 0))
      newest = image;
  }
  return newest;
}

fs::path required_cache() {
  if (cache_folder().empty())
    fail("there is no folder for the guest's kernel; set HOME or XDG_CACHE_HOME");
  return cache_folder();
}

// Its output is shown only if it fails.
void run_script(const std::string& purpose, const Strings& command) {
  complain(fmt::format("{} in {}; this is done once", purpose, cache_folder().native()));
  const UniqueFd output = memory_file("");
  if (Child(command, {.output = output.get(), .error = output.get()}).wait() == 0)
    return;
  lseek(output.get(), 0, SEEK_SET);
  fail("{} failed:\n{}", purpose, read_all(output.get()));
}

// Changes with any upgrade that changes the module.
size_t fingerprint(const fs::path& folder) {
  size_t sum = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file())
      sum += std::hash<std::string>()(read_file(entry));
  }
  return sum;
}

}  // namespace

Kernel provide_kernel(const std::optional<std::string>& given, const Layout& layout) {
  const std::string name = given.value_or(kDefaultSeries);
  if (name.empty())
    fail("--kernel is empty; give 6.1, 6.12, a release or a path");
  if (name.find('/') == std::string::npos && !name.starts_with('.')) {
    if (const fs::path fetched = layout.kernels_folder() / name; fs::exists(fetched))
      return Kernel::at(fetched);
    if (const fs::path installed = "/boot/vmlinuz-" + name; fs::exists(installed))
      return Kernel::at(installed);
    const std::optional<fs::path> source = layout.source_folder();
    if (const auto image = source ? image_with_module(given ? name + '.' : "") : std::nullopt)
      return Kernel::at(*image);
    if (source && name.find_first_not_of("0123456789.") == std::string::npos) {
      const fs::path kernels = required_cache() / "kernels";
      if (!fs::exists(kernels / name))
        run_script("fetching Debian's Linux " + name,
                   {*source / "scripts/fetch-kernel", name, kernels});
      return Kernel::at(kernels / name);
    }
  }
  if (!fs::exists(name))
    fail("there is no kernel '{}'; 'make kernels' fetches 6.1 and 6.12, or give --kernel a path",
         name);
  return Kernel::at(name);
}

bool default_kernel_is_ready(const Layout& layout) {
  if (const fs::path fetched = layout.kernels_folder() / kDefaultSeries; fs::exists(fetched))
    return fs::exists(layout.modules_folder(Kernel::at(fetched).release));
  return layout.source_folder() &&
         (image_with_module("") || fs::exists(cache_folder() / "kernels" / kDefaultSeries));
}

fs::path provide_module(const Kernel& kernel, const Layout& layout) {
  const std::string name = fmt::format("{}.ko", kModuleName);
  if (fs::path built = layout.modules_folder(kernel.release) / name; fs::exists(built))
    return built;
  const std::optional<fs::path> source = layout.source_folder();
  if (!source)
    fail("the module is not built for Linux {}; run 'make', or 'make module KERNEL=TREE'",
         kernel.release);
  if (const std::optional<fs::path> installed = module_from_dkms(kernel.modules_folder()))
    return *installed;

  const fs::path build = required_cache() / fmt::format("module-{:016x}", fingerprint(*source));
  fs::path built = Layout(build).modules_folder(kernel.release) / name;
  const fs::path headers = kernel.modules_folder() / "build";
  if (!fs::exists(built))
    run_script(
        "building the module for Linux " + kernel.release,
        {*source / "scripts/build-module", "kernel", fs::exists(headers) ? headers : kernel.root,
         build, fmt::format("-j{}", std::thread::hardware_concurrency())});
  return built;
}

}  // namespace kfdctl
