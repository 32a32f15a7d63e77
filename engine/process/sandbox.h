// SPDX-License-Identifier: MIT
//
// The rights that the engine's processes keep. Each call throws if it cannot take effect.
#pragma once

namespace kfdkit::engine {

// For the supervisor, once it has the device. It keeps what its workers need to take the cgroups
// and the nice values of their clients.
void limit_supervisor();

// Leaves a worker no capability, and no system call that reaches beyond its own descriptors.
// Call it while there is one thread.
void confine_worker();

}  // namespace kfdkit::engine
