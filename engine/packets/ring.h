// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "engine/packets/fields.h"
#include "engine/packets/packet_source.h"
#include "engine/queue/queue.h"

namespace kfdkit::engine {

// The ring of a PM4 or SDMA queue, from the read position in the queue's progress on. The doorbell
// holds the write position. The doorbell and the read pointer count dwords for PM4, and bytes for
// SDMA. Whether they wrap at the end of the ring depends on the target.
class Ring final : public PacketSource {
 public:
  explicit Ring(Queue& queue);

  Dwords fetch(size_t count) override;
  void release_packet() override;
  void finish_packet() override;
  Dwords fetched() const override { return packet_; }
  std::string place() const override;

 private:
  bool pointers_wrap() const;
  void wait_for(uint64_t bytes);

  Queue& queue_;
  const bool pm4_;
  const uint32_t doorbell_unit_;  // In bytes.
  RingProgress& progress_;
  uint64_t released_;  // The position that was last written to the read pointer.
  uint64_t checked_doorbell_ = VGPU_DOORBELL_UNRUNG;
  std::vector<uint32_t> packet_;
};

// Waits until the masked dword at `address` compares with `reference` as `function` says.
void poll_dword(Queue& queue, uint64_t address, uint32_t mask, Comparison function,
                uint32_t reference);

// Writes the data that a packet carries. Aligned words and pairs of words are written atomically,
// since they may be doorbells, or be polled.
void write_dwords(AddressSpace& memory, uint64_t address, Dwords data);

}  // namespace kfdkit::engine
