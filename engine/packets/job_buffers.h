// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "engine/packets/packet_source.h"
#include "engine/queue/queue.h"

namespace kfdkit::engine {

// The packets that a client submits through a render node. The driver shows one buffer at a time.
class JobBuffers final : public PacketSource {
 public:
  explicit JobBuffers(Queue& queue) : queue_(queue), offset_(queue.progress().ring.packet_start) {}

  Dwords fetch(size_t count) override;
  void release_packet() override {}  // A job has no read pointer.
  void finish_packet() override;
  Dwords fetched() const override { return packet_; }
  std::string place() const override;

 private:
  void wait_for_buffer();

  Queue& queue_;
  uint64_t& offset_;  // Of the current packet in its buffer, in bytes.
  std::vector<uint32_t> packet_;
};

}  // namespace kfdkit::engine
