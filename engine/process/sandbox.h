// SPDX-License-Identifier: MIT
//
// The rights that the engine's processes keep. Each call throws if it cannot take effect.
#pragma once

#include <sys/types.h>

namespace kfdkit::engine {

// For the supervisor, once it has the device. It keeps what its workers need to change cgroup.
void limit_supervisor();

// Makes the memory and CPU time of this process count for the client's cgroup of version 2. Does
// nothing if the client has exited, or on a system without that version.
void join_cgroup_of(pid_t client);

// Leaves a worker no capability, and no system call that reaches beyond its own descriptors.
// Call it while there is one thread.
void confine_worker();

}  // namespace kfdkit::engine
