// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/base/environment.h"
#include "tools/kfdctl/run/options.h"

namespace kfdctl {

// Runs the command on the host's loaded module, and exits with the command's status.
[[noreturn]] void run_here(const RunOptions& options, const Layout& layout,
                           const Environment& environment);

}  // namespace kfdctl
