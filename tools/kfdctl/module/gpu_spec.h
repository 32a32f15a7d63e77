// SPDX-License-Identifier: MIT
#pragma once

#include <string_view>
#include <vector>

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

// Returns how many GPUs the card PROFILE[:OPTION=VALUE]... has. Throws if the module would refuse
// it.
unsigned check_gpu_spec(std::string_view spec);

// One table row for each option of a card: its syntax and its help text.
std::vector<Strings> describe_gpu_options();

}  // namespace kfdctl
