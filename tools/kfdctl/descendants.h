// SPDX-License-Identifier: MIT
#pragma once

#include <sys/types.h>

#include <set>

namespace kfdctl {

using Pids = std::set<pid_t>;

// The descendants of this process, without the `spared` ones and theirs.
Pids find_descendants(const Pids& spared);

// Continues the processes too, since one that is stopped would not take the signal.
void signal_and_continue(const Pids& pids, int signal);

}  // namespace kfdctl
