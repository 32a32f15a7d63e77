// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "engine/packets/packet_source.h"
#include "engine/queue/queue.h"

namespace kfdkit::engine {

// The packets that a client submits through a render node. The driver shows one buffer at a time.
class JobBuffers final : public PacketSource {
 public:
  explicit JobBuffers(Queue& queue) : queue_(queue) {}

  Dwords fetch(size_t count) override;
  void release_packet() override {}  // A job has no read pointer.
  void finish_packet() override;

 private:
  void wait_for_buffer();

  Queue& queue_;
  size_t offset_ = 0;  // Of the current packet, in bytes.
  std::vector<uint32_t> packet_;
};

}  // namespace kfdkit::engine
