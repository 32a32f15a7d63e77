// SPDX-License-Identifier: MIT
//
// Drops the privileges of the engine's processes. Each function throws if it fails.
#pragma once

namespace kfdkit::engine {

// For the supervisor, once it has opened the device. It keeps the privileges that its workers need
// to join the cgroups and adopt the nice values of their clients.
void limit_supervisor();

// Leaves a worker no capability, and no system call that reaches beyond its own descriptors.
// Call it while there is one thread.
void confine_worker();

}  // namespace kfdkit::engine
