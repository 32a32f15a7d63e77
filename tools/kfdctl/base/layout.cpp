// SPDX-License-Identifier: MIT
#include "tools/kfdctl/base/layout.h"

#include "tools/kfdctl/base/failure.h"

namespace kfdctl {
namespace {

fs::path required(fs::path file) {
  if (!fs::exists(file))
    fail("{} is missing; run 'make' to build it", file.native());
  return file;
}

}  // namespace

fs::path cache_folder() {
  if (const char* cache = getenv("XDG_CACHE_HOME"); cache && *cache)
    return fs::path(cache) / "kfdkit";
  if (const char* home = getenv("HOME"); home && *home)
    return fs::path(home) / ".cache/kfdkit";
  return {};
}

Layout Layout::of_this_program() {
  return Layout(fs::read_symlink("/proc/self/exe").parent_path().parent_path());
}

fs::path Layout::engine() const { return required(prefix_ / "bin/kfd-engined"); }

fs::path Layout::guest_init() const { return required(prefix_ / "lib/kfdkit/guest-init"); }

fs::path Layout::thunk() const { return required(thunk_folder() / kThunkName); }

fs::path Layout::thunk_check() const { return required(thunk_folder() / kThunkCheckName); }

// In an installation, lib/kfdkit has a link to the thunk, wherever the distribution keeps
// libraries.
fs::path Layout::thunk_folder() const {
  const fs::path link = prefix_ / "lib/kfdkit" / kThunkName;
  return fs::exists(link) ? fs::canonical(link).parent_path() : prefix_ / "lib";
}

std::optional<fs::path> Layout::source_folder() const {
  const fs::path folder = prefix_ / "share/kfdkit";
  return fs::exists(folder) ? std::optional(folder) : std::nullopt;
}

fs::path Layout::gpus_file() const {
  return (prefix_ == "/usr" ? "/" : prefix_) / "etc/kfdkit/gpus.conf";
}

}  // namespace kfdctl
