// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/base/environment.h"
#include "tools/kfdctl/run/options.h"

namespace kfdctl {

// Sets the variables through which the command's ROCr gets the thunk that --thunk names. Which ROCr
// that will be is not known here, because a child may load it, so they suit every release.
void choose_thunk(const RunOptions& options, const Layout& layout, Environment& environment);

}  // namespace kfdctl
