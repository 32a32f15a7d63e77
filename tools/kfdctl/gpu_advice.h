// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/kfdctl/environment.h"

namespace kfdctl {

// If one of the `files` has HIP code, but none for any of the `gpus`, returns a line that says
// which
// --gpu would fit. `gpus` are values of --gpu, and none stands for the default. Files that are no
// ELF programs or libraries are passed over.
//
// The command's `environment` tells whether XNACK is on. Without it, code for either mode fits a
// GPU that has both.
std::optional<std::string> advise_on_gpu(const std::vector<fs::path>& files, const Strings& gpus,
                                         const Environment* environment = nullptr);

}  // namespace kfdctl
