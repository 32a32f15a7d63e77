// SPDX-License-Identifier: MIT
#pragma once

#include "common/unique_fd.h"
#include "engine/process/options.h"

namespace kfdkit::engine {

// The main function of a worker, the process that serves one client on one GPU. It enters the
// sandbox, starts a thread for each queue, and exits when no more queues can come. `fd` comes from
// Device::accept().
[[noreturn]] void serve_context(UniqueFd fd, const Options& options);

}  // namespace kfdkit::engine
