// SPDX-License-Identifier: MIT
#pragma once

#include <sys/types.h>

#include <set>

namespace kfdctl {

using Pids = std::set<pid_t>;

// The descendants of this process, except the `spared` processes and their descendants.
Pids find_descendants(const Pids& spared);

// Sends `signal` and then SIGCONT, because a stopped process does not handle signals.
void signal_and_continue(const Pids& pids, int signal);

}  // namespace kfdctl
