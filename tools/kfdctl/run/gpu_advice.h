// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/kfdctl/base/environment.h"

namespace kfdctl {

// If one of the `files` has HIP code, but none that runs on any of the `gpus`, returns a line that
// tells the user which --gpu would fit. `gpus` are values of --gpu; an empty list means the default
// GPU. Files other than ELF programs and libraries are ignored.
//
// The command's `environment` tells whether XNACK is on. If it is null, code for either mode fits a
// GPU that has both.
std::optional<std::string> advise_on_gpu(const std::vector<fs::path>& files, const Strings& gpus,
                                         const Environment* environment = nullptr);

}  // namespace kfdctl
