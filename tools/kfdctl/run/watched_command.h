// SPDX-License-Identifier: MIT
#pragma once

#include <chrono>
#include <optional>

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

// Runs a command as a child, and acts as its proxy: signals to this process are forwarded to the
// command, and this process stops when the command stops. Returns the command's wait status. If
// `deadline` passes first, prints the state of their GPU queues, ends the command and all its
// descendants, and returns nothing.
//
// On return, all signals are blocked, and all inherited file descriptors but standard error are
// closed.
std::optional<int> watch_command(const Strings& command, const Strings& environment,
                                 std::optional<std::chrono::steady_clock::time_point> deadline);

}  // namespace kfdctl
