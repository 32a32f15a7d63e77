// SPDX-License-Identifier: MIT
#pragma once

#include "engine/process/options.h"

namespace kfdkit::engine {

// Attaches to the driver, and forks a worker process for each client on each GPU. This process
// reads nothing that a client wrote. Workers end with their client and outlast this process, so
// that restarting the engine destroys no work.
[[noreturn]] void supervise(const Options& options);

}  // namespace kfdkit::engine
