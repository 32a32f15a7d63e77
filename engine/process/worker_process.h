// SPDX-License-Identifier: MIT
#pragma once

#include "common/unique_fd.h"
#include "engine/process/options.h"

namespace kfdkit::engine {

// Confines this process, gives each queue of one client on one GPU a thread, and exits when no
// more can come. Takes over a descriptor from Device::accept().
[[noreturn]] void serve_context(UniqueFd fd, const Options& options);

}  // namespace kfdkit::engine
