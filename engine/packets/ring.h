// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "engine/packets/fields.h"
#include "engine/queue/queue.h"

namespace kfdkit::engine {

// Reads packets of varying length from a PM4 or SDMA ring. The doorbell holds the write position,
// which wraps only on gfx8.
class Ring {
 public:
  // `doorbell_unit` is the number of bytes that the doorbell counts as one.
  Ring(Queue& queue, uint32_t doorbell_unit) : queue_(queue), doorbell_unit_(doorbell_unit) {}

  // Waits until the current packet's first `count` dwords are submitted, and returns a copy that
  // lasts until the next call. No dword is read twice, so the client cannot change a packet's
  // header after its length is known.
  Dwords fetch(size_t count);
  // Steps over what was fetched, and returns the new position in bytes.
  uint64_t finish_packet();

 private:
  void wait_for(uint64_t bytes);

  Queue& queue_;
  const uint32_t doorbell_unit_;
  uint64_t position_ = 0;
  std::vector<uint32_t> packet_;
};

// Waits until the masked dword at `address` stands in the relation `function` to `reference`.
// PM4 and SDMA number the relations alike.
void poll_dword(Queue& queue, uint64_t address, uint32_t mask, uint32_t function,
                uint32_t reference);

// Writes the data that a packet carries. Aligned words and pairs of words are written whole, since
// they may be doorbells, or be polled.
void write_dwords(AddressSpace& memory, uint64_t address, Dwords data);

}  // namespace kfdkit::engine
