// SPDX-License-Identifier: MIT
#pragma once

#include "engine/process/options.h"

namespace kfdkit::engine {

// The main function of the supervisor, the engine's first process. It attaches to the driver, and
// forks a worker process for each client on each GPU. It reads nothing that a client wrote. Workers
// end with their client and outlive the supervisor, so that restarting the engine destroys no work.
[[noreturn]] void supervise(const Options& options);

}  // namespace kfdkit::engine
