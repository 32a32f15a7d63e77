// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/run.h"

namespace kfdctl {

// Runs the command on the module that is already loaded, and ends this process as the command ends.
[[noreturn]] void run_here(const RunOptions& options, const Layout& layout,
                           const Environment& environment);

}  // namespace kfdctl
