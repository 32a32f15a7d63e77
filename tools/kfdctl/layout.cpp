// SPDX-License-Identifier: MIT
#include "tools/kfdctl/layout.h"

#include "tools/kfdctl/failure.h"

namespace kfdctl {
namespace {

fs::path required(fs::path file) {
  if (!fs::exists(file))
    fail("{} is missing; run 'make' to build it", file.native());
  return file;
}

}  // namespace

Layout Layout::of_this_program() {
  return Layout(fs::read_symlink("/proc/self/exe").parent_path().parent_path());
}

fs::path Layout::engine() const { return required(prefix_ / "bin/kfd-engined"); }

fs::path Layout::guest_init() const { return required(prefix_ / "lib/kfdkit/guest-init"); }

fs::path Layout::thunk() const { return required(thunk_folder() / kThunkName); }

}  // namespace kfdctl
