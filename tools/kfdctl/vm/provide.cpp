// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/provide.h"

#include <algorithm>
#include <fstream>
#include <thread>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/module/module.h"
#include "tools/kfdctl/vm/installed_kernels.h"

namespace kfdctl {
namespace {

constexpr const char* kDefaultSeries = "6.12";

fs::path module_in(const Layout& layout, const GuestKernel& kernel) {
  return layout.modules_folder(kernel.release) / fmt::format("{}.ko", kModuleName);
}

// A build folder ignores the module that DKMS has installed, which may be of another kfdkit
// version.
std::optional<fs::path> built_module(const GuestKernel& kernel, const Layout& layout) {
  if (fs::path built = module_in(layout, kernel); fs::exists(built))
    return built;
  return layout.source_folder() ? find_installed_module(kernel, kModuleName) : std::nullopt;
}

// The first of the kernels that has a readable image and our module.
std::optional<GuestKernel> first_ready(const std::vector<GuestKernel>& kernels,
                                       const Layout& layout) {
  for (const GuestKernel& kernel : kernels) {
    if (is_readable(kernel.image) && built_module(kernel, layout))
      return kernel;
  }
  return std::nullopt;
}

bool has_headers(const GuestKernel& kernel) {
  return fs::exists(kernel.modules_folder() / "build");
}

// scripts/fetch-kernel needs a mirror of Debian.
bool can_fetch_kernels(const fs::path& root) {
  if (const char* mirror = getenv("DEBIAN_MIRROR"); mirror && *mirror)
    return true;
  std::ifstream release(root / "etc/os-release");
  for (std::string line; std::getline(release, line);) {
    if (line == "ID=debian")
      return true;
  }
  return false;
}

fs::path required_cache() {
  if (cache_folder().empty())
    fail("there is no folder for the guest's kernel; set HOME or XDG_CACHE_HOME");
  return cache_folder();
}

// Runs one of our scripts, and shows its output only if it fails.
void run_script(const std::string& purpose, const Strings& command) {
  complain(fmt::format("{} in {}; this is done once", purpose, cache_folder().native()));
  const UniqueFd output = memory_file("");
  if (Child(command, {.output = output.get(), .error = output.get()}).wait() == 0)
    return;
  lseek(output.get(), 0, SEEK_SET);
  fail("{} failed:\n{}", purpose, read_all(output.get()));
}

// A hash of the module's source, so that an upgrade gets a new build folder.
size_t fingerprint(const fs::path& folder) {
  size_t sum = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file())
      sum += std::hash<std::string>()(read_file(entry));
  }
  return sum;
}

// Throws if a kernel would be usable if only its image were readable.
void explain_unreadable(const std::vector<GuestKernel>& kernels, const Layout& layout) {
  for (const GuestKernel& kernel : kernels) {
    if (built_module(kernel, layout) || (layout.source_folder() && has_headers(kernel)))
      require_readable_image(kernel.image);
  }
}

// Chooses a host kernel whose headers are installed. This is the last resort, if no kernel has our
// module yet and Debian's kernel cannot be fetched.
GuestKernel make_do_with(const std::vector<GuestKernel>& kernels, const Layout& layout,
                         const std::string& wanted) {
  for (const GuestKernel& kernel : kernels) {
    if (is_readable(kernel.image) && has_headers(kernel))
      return kernel;
  }
  explain_unreadable(kernels, layout);
  fail(
      "this machine has no {} with its headers; install them, give --kernel the path of one, or "
      "set DEBIAN_MIRROR to have apt fetch Debian's",
      wanted);
}

// Finds a kernel of a series such as "6.12". Without a series, any host kernel will do, and
// Debian's default series is the fallback.
std::optional<GuestKernel> provide_series(const std::optional<std::string>& series,
                                          const Layout& layout, const fs::path& root) {
  std::vector<GuestKernel> installed = installed_kernels(root);
  std::erase_if(installed, [&](const GuestKernel& kernel) {
    return series && !kernel.release.starts_with(*series + '.');
  });
  if (std::optional<GuestKernel> ready = first_ready(installed, layout))
    return ready;
  const std::optional<fs::path> source = layout.source_folder();
  if (!source) {
    explain_unreadable(installed, layout);
    return std::nullopt;
  }

  const std::string name = series.value_or(kDefaultSeries);
  const fs::path kernels = required_cache() / "kernels";
  if (!fs::exists(kernels / name)) {
    if (!can_fetch_kernels(root))
      return make_do_with(installed, layout, series ? "Linux " + name : "kernel");
    run_script("fetching Debian's Linux " + name,
               {*source / "scripts/fetch-kernel", name, kernels});
  }
  return GuestKernel::at(kernels / name);
}

std::optional<GuestKernel> provide_by_name(const std::optional<std::string>& given,
                                           const Layout& layout, const fs::path& root) {
  const std::string name = given.value_or(kDefaultSeries);
  if (const fs::path fetched = layout.kernels_folder() / name; fs::exists(fetched))
    return GuestKernel::at(fetched);
  for (const GuestKernel& kernel : installed_kernels(root)) {
    if (kernel.release == name)
      return GuestKernel::at(kernel.image);
  }
  // Arch names its images after the package, and not after the release.
  std::error_code hidden;
  if (const fs::path image = root / ("boot/vmlinuz-" + name); fs::exists(image, hidden))
    return GuestKernel::at(image);
  if (name.find_first_not_of("0123456789.") != std::string::npos)
    return std::nullopt;
  return provide_series(given, layout, root);
}

}  // namespace

GuestKernel provide_kernel(const std::optional<std::string>& given, const Layout& layout,
                           const fs::path& root) {
  const std::string name = given.value_or(kDefaultSeries);
  if (name.empty())
    fail("--kernel is empty; give 6.1, 6.12, a release or a path");
  if (name.find('/') == std::string::npos && !name.starts_with('.')) {
    if (std::optional<GuestKernel> kernel = provide_by_name(given, layout, root))
      return *std::move(kernel);
  }
  if (!fs::exists(name))
    fail("there is no kernel '{}'; {}, or give --kernel a path", name,
         layout.source_folder() ? "name a release in /lib/modules"
                                : "'make kernels' fetches 6.1 and 6.12");
  return GuestKernel::at(name);
}

bool default_kernel_is_ready(const Layout& layout) {
  if (const fs::path fetched = layout.kernels_folder() / kDefaultSeries; fs::exists(fetched))
    return fs::exists(layout.modules_folder(GuestKernel::at(fetched).release));
  return first_ready(installed_kernels("/"), layout) ||
         (layout.source_folder() && fs::exists(cache_folder() / "kernels" / kDefaultSeries));
}

fs::path provide_module(const GuestKernel& kernel, const Layout& layout) {
  if (std::optional<fs::path> built = built_module(kernel, layout))
    return *std::move(built);
  const std::optional<fs::path> source = layout.source_folder();
  if (!source)
    fail("the module is not built for Linux {}; run 'make', or 'make module KERNEL=TREE'",
         kernel.release);

  const fs::path build = required_cache() / fmt::format("module-{:016x}", fingerprint(*source));
  fs::path built = module_in(Layout(build), kernel);
  if (fs::exists(built))
    return built;
  const fs::path headers = has_headers(kernel) ? kernel.modules_folder() / "build" : kernel.root;
  if (!fs::exists(headers / "Makefile"))
    fail("the module is not built for Linux {}; install that kernel's headers, as {}",
         kernel.release, (kernel.modules_folder() / "build").native());
  run_script("building the module for Linux " + kernel.release,
             {*source / "scripts/build-module", "kernel", headers, build,
              fmt::format("-j{}", std::thread::hardware_concurrency())});
  return built;
}

}  // namespace kfdctl
