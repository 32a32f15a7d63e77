// SPDX-License-Identifier: MIT
//
// Queues in the formats of gfx9 and gfx10. The packets are spelt out here a second time, apart from
// the engine's, so that the two check each other. One thread uses a queue at a time.
#pragma once

#include "tests/kfdtest/support/kfd.h"

namespace kfdkit::test {

class Queue {
 public:
  Queue(const Queue&) = delete;

  HSA_QUEUEID id() const { return resource_.QueueId; }
  const Buffer& ring() const { return ring_; }

  void update(uint32_t percentage, HSA_QUEUE_PRIORITY priority = HSA_QUEUE_PRIORITY_NORMAL);
  void suspend() { update(0); }
  void resume() { update(100); }

 protected:
  explicit Queue(Buffer ring) : ring_(std::move(ring)) {}
  ~Queue() { destroy(); }

  void create(const Gpu& gpu, HSA_QUEUE_TYPE type, HsaEvent* error_event = nullptr);
  void destroy();
  // Stores the write pointer, and then rings the doorbell. A 32-bit doorbell gets the write
  // pointer.
  void ring_doorbell(uint64_t write_pointer, uint64_t doorbell) const;

  const Buffer ring_;
  HsaQueueResource resource_ = {};

 private:
  bool created_ = false;
  bool wide_doorbell_ = true;
  size_t ring_bytes_ = 0;  // As the driver is told: a doubled ring counts twice.
};

// A PM4 or SDMA queue. Every packet is submitted at once.
class DwordQueue : public Queue {
 public:
  void submit(const std::vector<uint32_t>& packet);

 protected:
  DwordQueue(const Gpu& gpu, HSA_QUEUE_TYPE type, size_t ring_bytes);
  ~DwordQueue() { destroy(); }

  // Sleeps on event_ until the GPU has written sequence_ to fence_. False after a timeout.
  bool wait_for_fence(milliseconds limit) const;

  const Buffer fence_ = Buffer::host(kPage);
  const Event event_;
  uint32_t sequence_ = 0;

 private:
  void append(uint32_t dword);

  const bool pm4_;
  uint64_t written_ = 0;  // In dwords.
};

class SdmaQueue : public DwordQueue {
 public:
  explicit SdmaQueue(const Gpu& gpu, HSA_QUEUE_TYPE type = HSA_QUEUE_SDMA,
                     size_t ring_bytes = 4 * kPage)
      : DwordQueue(gpu, type, ring_bytes) {}

  void copy(Address target, Address source, size_t bytes);
  void fill(Address target, uint32_t value, size_t bytes);  // Whole dwords.
  void write(Address target, const std::vector<uint32_t>& data);
  void fence(Address target, uint32_t value);
  void poll(Address address, uint32_t value);
  void add(Address target, uint64_t value);
  void timestamp(Address target);
  void signal(const Event& event);

  // Waits for all that was submitted. False after a timeout.
  [[nodiscard]] bool finish(milliseconds limit = kPatience);
};

class Pm4Queue : public DwordQueue {
 public:
  enum Opcode : uint32_t {
    kNop = 0x10,
    kDispatchDirect = 0x15,
    kWriteData = 0x37,
    kWaitRegMem = 0x3c,
    kIndirectBuffer = 0x3f,
    kEventWrite = 0x46,
    kReleaseMem = 0x49,
    kAcquireMem = 0x58,
    kSetShReg = 0x76,
  };
  enum Release : uint32_t { kDword = 1, kQword, kClock };

  explicit Pm4Queue(const Gpu& gpu, size_t ring_bytes = kPage)
      : DwordQueue(gpu, HSA_QUEUE_COMPUTE, ring_bytes) {}

  static std::vector<uint32_t> packet(Opcode opcode, std::vector<uint32_t> body);
  static std::vector<uint32_t> write_packet(Address target, uint32_t value);
  static std::vector<uint32_t> indirect_packet(Address buffer, uint32_t dwords);

  void write(Address target, uint32_t value) { submit(write_packet(target, value)); }
  void poll(Address address, uint32_t value);
  // Waits for earlier dispatches, writes back the caches, and then stores.
  void release(Release what, Address target, uint64_t value, bool interrupt = false);
  void signal(const Event& event);

  [[nodiscard]] bool finish(milliseconds limit = kPatience);
};

}  // namespace kfdkit::test
