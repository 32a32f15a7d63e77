// SPDX-License-Identifier: MIT
#pragma once

#include <memory>
#include <string>

#include "engine/packets/copier.h"
#include "engine/packets/packet_source.h"
#include "engine/packets/sdma_format.h"
#include "engine/queue/queue.h"

namespace kfdkit::engine {

// Executes the packets of an SDMA queue, in the formats of its target.
class SdmaProcessor {
 public:
  SdmaProcessor(Queue& queue, std::unique_ptr<PacketSource> source, size_t max_threads)
      : queue_(queue),
        memory_(queue.memory()),
        source_(std::move(source)),
        copier_(queue, max_threads > 1) {}

  // Ends by throwing.
  [[noreturn]] void run();
  std::string describe_packet() const;

 private:
  const kfdkit_sdma_format& format() const { return queue_.target().emulation->sdma; }
  void run_packet();
  void check_resumed(Dwords packet);
  void begin_parts(Dwords packet);
  template <class Part>
  void in_parts(uint64_t size, Part part);
  void copy(uint64_t target, uint64_t source, uint64_t size);
  template <class Fill>
  void fill(uint64_t target, uint64_t size, Fill fill_part);

  void execute(const sdma::Nop&) {}
  void execute(const sdma::CacheControl&) {}  // The host's caches are coherent.
  void execute(const sdma::CopyLinear& packet);
  void execute(const sdma::CopyRectangle& packet);
  void execute(const sdma::WriteLinear& packet);
  void execute(const sdma::Fence& packet);
  void execute(const sdma::Trap& packet);
  void execute(const sdma::Poll& packet);
  void execute(const sdma::Atomic& packet);
  void execute(const sdma::Fill& packet);
  void execute(const sdma::Timestamp& packet);

  Queue& queue_;
  AddressSpace& memory_;
  const std::unique_ptr<PacketSource> source_;
  Copier copier_;
  uint64_t parts_reached_ = 0;  // In the current packet, skipped ones included.
};

}  // namespace kfdkit::engine
