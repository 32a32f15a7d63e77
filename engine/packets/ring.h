// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "engine/packets/packet_source.h"
#include "engine/queue/queue.h"

namespace kfdkit::engine {

// The ring of a PM4 or SDMA queue. The doorbell holds the write position, which wraps only on gfx8.
// The doorbell and the read pointer count dwords for PM4, and bytes for SDMA.
class Ring final : public PacketSource {
 public:
  explicit Ring(Queue& queue);

  Dwords fetch(size_t count) override;
  void release_packet() override;
  void finish_packet() override;

 private:
  void wait_for(uint64_t bytes);

  Queue& queue_;
  const bool pm4_;
  const uint32_t doorbell_unit_;  // In bytes, as are the positions.
  uint64_t position_ = 0;         // Of the current packet.
  uint64_t released_ = 0;         // What the read pointer says.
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
