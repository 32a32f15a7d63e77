// SPDX-License-Identifier: MIT
#pragma once

#include "engine/queue/queue.h"

namespace kfdkit::engine {

// Executes the packets of an SDMA queue, in the formats of gfx9 and gfx10. Ends by throwing.
[[noreturn]] void run_sdma_queue(Queue& queue, size_t max_threads);

}  // namespace kfdkit::engine
