// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/run.h"

namespace kfdctl {

// Boots a throw-away guest for the command. Returns a wait status for this process to end with.
int run_in_guest(const RunOptions& options, const Layout& layout, const Environment& environment);

}  // namespace kfdctl
