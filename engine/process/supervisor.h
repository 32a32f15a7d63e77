// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>

namespace kfdkit::engine {

// Attaches to the driver, and forks a worker process for each client on each GPU. This process
// reads nothing that a client wrote. Workers end with their client, or with this process.
[[noreturn]] void supervise(size_t max_threads);

}  // namespace kfdkit::engine
