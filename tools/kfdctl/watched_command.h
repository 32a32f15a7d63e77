// SPDX-License-Identifier: MIT
#pragma once

#include <chrono>
#include <optional>

#include "tools/kfdctl/process.h"

namespace kfdctl {

// Runs a command as a child, and stands in for it: signals to this process go to the command, and
// this process stops when the command does. Returns its wait status, or nothing if `deadline`
// passed, in which case it and all its descendants have been ended.
//
// This process is left with all signals blocked, and of what it inherited only standard error open.
std::optional<int> watch_command(const Strings& command, const Strings& environment,
                                 std::optional<std::chrono::steady_clock::time_point> deadline);

}  // namespace kfdctl
