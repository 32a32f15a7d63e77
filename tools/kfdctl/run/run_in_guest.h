// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/base/environment.h"
#include "tools/kfdctl/run/options.h"

namespace kfdctl {

// Boots a throw-away guest for the command. Returns the wait status that this process should exit
// with.
int run_in_guest(const RunOptions& options, const Layout& layout, const Environment& environment);

}  // namespace kfdctl
