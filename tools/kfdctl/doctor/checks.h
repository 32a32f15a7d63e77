// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <vector>

#include "tools/kfdctl/doctor/atomics.h"
#include "tools/kfdctl/environment.h"

namespace kfdctl {

// What the doctor found in one layer of the stack.
struct Check {
  enum class Status { kOk, kNote, kUnknown, kProblem };

  std::string layer;
  Status status;
  std::string finding;
  std::string advice{};
};

using Checks = std::vector<Check>;

// The module, the device nodes and KFD's view of each GPU. Returns the nodes that a thunk would
// show to this process, in the order in which it numbers them.
Topology check_driver(const fs::path& root, const std::vector<Gpu>& gpus, const Topology& topology,
                      Checks& checks);
// Explains why open() failed on a device node, which `file` is in the file system.
Check explain_open_error(const std::string& layer, const fs::path& file, int error);

// The thunk and ROCr, which it loads and starts in a child process.
void check_runtime(const Topology& visible, Checks& checks);

// Variables that change what ROCm sees.
void check_overrides(const Environment& environment, const Topology& visible, Checks& checks);

}  // namespace kfdctl
