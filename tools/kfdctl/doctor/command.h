// SPDX-License-Identifier: MIT
#pragma once

#include <string>

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

struct DoctorOptions {
  Strings files;  // pastes, or one archive; "-" is standard input
  std::string root = "/";
  std::string collect;  // the file for --collect, or empty
  bool json = false;
};

// `kfdctl doctor`. Returns its exit status.
int run_doctor(const DoctorOptions& options);

}  // namespace kfdctl
