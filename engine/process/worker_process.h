// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>

#include "common/unique_fd.h"

namespace kfdkit::engine {

// Confines this process, gives each queue of one client on one GPU a thread, and exits when the
// client has.
[[noreturn]] void serve_context(UniqueFd context, size_t max_threads);

}  // namespace kfdkit::engine
