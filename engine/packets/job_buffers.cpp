// SPDX-License-Identifier: MIT
#include "engine/packets/job_buffers.h"

#include "engine/queue/queue_error.h"

namespace kfdkit::engine {

Dwords JobBuffers::fetch(size_t count) {
  const size_t done = packet_.size();
  if (count <= done)
    return packet_;
  wait_for_buffer();

  const uint64_t address = queue_.info().ring_address + offset_;
  if (offset_ + count * sizeof(uint32_t) > queue_.info().ring_bytes)
    throw QueueError(cause::kPacket, "the SDMA packet at {:#x} runs past its buffer", address);
  packet_.resize(count);
  queue_.memory().read(address + done * sizeof(uint32_t), &packet_[done],
                       (count - done) * sizeof(uint32_t));
  return packet_;
}

void JobBuffers::finish_packet() {
  offset_ += packet_.size() * sizeof(uint32_t);
  packet_.clear();
  if (offset_ == queue_.info().ring_bytes) {
    offset_ = 0;
    queue_.finish_buffer();
  }
}

std::string JobBuffers::place() const {
  return fmt::format("offset {:#x} of the buffer at {:#x}", offset_, queue_.info().ring_address);
}

// A queue with no buffer is suspended. But the driver writes the state before the generation, so
// the queue can look active while its settings still name no buffer.
void JobBuffers::wait_for_buffer() {
  for (uint64_t doorbell = queue_.doorbell(); queue_.info().ring_address == 0;
       doorbell = queue_.doorbell())
    queue_.wait_for_doorbell(doorbell);
}

}  // namespace kfdkit::engine
