// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>

#include "tools/kfdctl/files.h"

namespace kfdctl {

constexpr const char* kThunkName = "libhsakmt.so.1";

// The user's own folder for what can be made again. Empty if there is no home.
fs::path cache_folder();

// Where the other parts of kfdkit are. A build folder and an installation look the same. Those
// that name a file throw, with what to do, if it is missing.
class Layout {
 public:
  explicit Layout(fs::path prefix) : prefix_(std::move(prefix)) {}
  static Layout of_this_program();

  fs::path engine() const;
  fs::path guest_init() const;
  fs::path thunk() const;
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
