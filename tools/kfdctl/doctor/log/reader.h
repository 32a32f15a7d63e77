// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "tools/kfdctl/doctor/base/paste.h"
#include "tools/kfdctl/doctor/log/history.h"

namespace kfdctl {

struct LogReading {
  size_t messages = 0;                 // how many kernel messages were found; 0 if there is no log
  bool has_unexplained_error = false;  // from amdgpu or KFD, since KFD last added a GPU
  bool allows_experiments = false;     // the last boot had amdgpu.exp_hw_support=1
  std::vector<LogFinding> findings;
};

// Explains the messages of KFD and amdgpu, and marks the lines that belong to a kernel log as
// understood. Errors of those drivers that match no topic stay unmarked.
LogReading read_kernel_log(PastedLines& lines);

}  // namespace kfdctl
