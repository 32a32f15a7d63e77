// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "tools/kfdctl/doctor/machine/machine.h"

namespace kfdctl {

// Loads this machine's HIP and ROCr: from the `preferred` folders, from where the dynamic loader
// finds them, or else from the `others`. With `start`, also asks each for its GPUs.
RuntimeProbe probe_runtime(const std::vector<fs::path>& preferred,
                           const std::vector<fs::path>& others, bool start);

}  // namespace kfdctl
