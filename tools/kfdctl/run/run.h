// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/run/options.h"

namespace kfdctl {

// Runs the command on the loaded module if possible, and otherwise in a guest. Returns the wait
// status that this process should exit with.
int run(const RunOptions& options, const Layout& layout);

}  // namespace kfdctl
