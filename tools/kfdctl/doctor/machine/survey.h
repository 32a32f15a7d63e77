// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/doctor/machine/machine.h"

namespace kfdctl {

// Reads the machine whose files are below `root`, with the environment and permissions of this
// process. The runtime is started only if `root` is the machine that this process runs on.
Machine survey_machine(const fs::path& root);

}  // namespace kfdctl
