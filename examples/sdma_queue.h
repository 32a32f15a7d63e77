// SPDX-License-Identifier: MIT
//
// An SDMA queue of gfx9 or gfx10, for one thread. Its doorbell and both pointers have 64 bits,
// count bytes, and never wrap.
#pragma once

#include <atomic>
#include <chrono>
#include <initializer_list>
#include <thread>

#include "example.h"

namespace example {

class SdmaQueue {
 public:
  // The ring must be a whole mapped allocation, and its size a power of two.
  explicit SdmaQueue(uint32_t gpu) {
    CHECK(hsaKmtCreateQueue(gpu, HSA_QUEUE_SDMA, 100, HSA_QUEUE_PRIORITY_NORMAL, ring_.as(), kPage,
                            nullptr, &queue_));
  }
  ~SdmaQueue() { CHECK(hsaKmtDestroyQueue(queue_.QueueId)); }

  // Both take from 1 byte to 4 MiB. A count field holds the count minus one.
  void copy(uint64_t target, uint64_t source, uint32_t bytes) {
    submit({kCopy, bytes - 1, 0, low(source), high(source), low(target), high(target)});
  }
  void fill(uint64_t target, uint8_t value, uint32_t bytes) {
    submit({kFill, low(target), high(target), value * 0x01010101U, bytes - 1});
  }

  // Waits for all that was submitted.
  void finish() {
    submit({kFence, low(done_.mailbox()), high(done_.mailbox()), done_.id()});
    submit({kTrap, done_.id()});
    done_.wait();
  }

 private:
  enum Opcode : uint32_t { kCopy = 1, kFence = 5, kTrap = 6, kFill = 11 };

  void submit(std::initializer_list<uint32_t> packet) {
    wait_for_room(packet.size() * sizeof(uint32_t));
    for (const uint32_t dword : packet) {
      ring_.as()[written_ % kPage / sizeof dword] = dword;
      written_ += sizeof dword;
    }
    // First the packet, then the write pointer, and last the doorbell. The members that end in
    // `_aql` are the 64-bit ones, for every type of queue.
    std::atomic_ref(*queue_.Queue_write_ptr_aql).store(written_, std::memory_order_release);
    std::atomic_ref(*queue_.Queue_DoorBell_aql).store(written_, std::memory_order_release);
  }

  // The ring is never filled completely, because a GPU could not tell that from an empty one.
  void wait_for_room(size_t bytes) const {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(kPatienceMs);
    const std::atomic_ref read(*queue_.Queue_read_ptr_aql);
    while (written_ + bytes - read.load(std::memory_order_acquire) >= kPage) {
      require(Clock::now() < deadline, "the ring stays full; `kfdctl ps` tells why");
      std::this_thread::yield();
    }
  }

  const Page ring_;
  const Event done_;
  HsaQueueResource queue_ = {};
  uint64_t written_ = 0;
};

}  // namespace example
