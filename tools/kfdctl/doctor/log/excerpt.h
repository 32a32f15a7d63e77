// SPDX-License-Identifier: MIT
#pragma once

#include <string>

namespace kfdctl {

// The part of a kernel log that may go into an archive: only what read_kernel_log() needs, and no
// name of a process.
std::string keep_gpu_messages(std::string log);

}  // namespace kfdctl
