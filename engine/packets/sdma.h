// SPDX-License-Identifier: MIT
#pragma once

#include "engine/packets/packet_source.h"
#include "engine/queue/queue.h"

namespace kfdkit::engine {

// Executes the packets of an SDMA queue, in the formats of its target. Ends by throwing.
[[noreturn]] void run_sdma_packets(Queue& queue, PacketSource&& source, size_t max_threads);

}  // namespace kfdkit::engine
