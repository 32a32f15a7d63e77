// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

constexpr const char* kThunkName = "libhsakmt.so.1";
constexpr const char* kThunkCheckName = "libkfdkit-thunk-check.so";

// The user's cache folder for kfdkit. Empty if neither XDG_CACHE_HOME nor HOME is set.
fs::path cache_folder();

// Locates the other parts of kfdkit under a prefix. A build folder and an installation have the
// same layout. engine(), guest_init(), thunk() and thunk_check() throw, with advice, if their file
// is missing.
class Layout {
 public:
  explicit Layout(fs::path prefix) : prefix_(std::move(prefix)) {}
  static Layout of_this_program();

  fs::path engine() const;
  fs::path guest_init() const;
  fs::path thunk() const;
  // The library that stops a ROCr which has started on another thunk.
  fs::path thunk_check() const;
  fs::path thunk_folder() const;
  // The module's source, with the scripts that build it. Only an installation has it.
  std::optional<fs::path> source_folder() const;
  fs::path gpus_file() const;
  fs::path kernels_folder() const { return prefix_ / "lib/kfdkit/kernels"; }
  fs::path fast_guest_folder() const { return prefix_ / "lib/kfdkit/fast-guest"; }
  fs::path modules_folder(const std::string& release) const {
    return prefix_ / "lib/kfdkit/modules" / release;
  }

 private:
  fs::path prefix_;
};

}  // namespace kfdctl
