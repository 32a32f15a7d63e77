// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/run.h"

namespace kfdctl {

// Replaces this process with the command, on the module that is already loaded.
[[noreturn]] void run_here(const RunOptions& options, const Layout& layout,
                           const Environment& environment);

}  // namespace kfdctl
