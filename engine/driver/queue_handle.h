// SPDX-License-Identifier: MIT
#pragma once

#include <kfdkit/vgpu_engine.h>

#include <cstdint>
#include <exception>

#include "common/mapping.h"
#include "engine/memory/address_space.h"

namespace kfdkit::engine {

// The queue was destroyed or stopped. This is not an error: it only unwinds whatever was running.
class QueueGone : public std::exception {
 public:
  const char* what() const noexcept override { return "the queue is gone"; }
};

// The driver's side of one accepted queue. The code that runs queues reaches the driver only
// through this class, so tests can replace it. vgpu_engine.h describes each call. Any of them may
// throw QueueGone. Only the queue's own thread calls wait(), load() and unload().
class QueueHandle : public CodeRanges::Source {
 public:
  // These two read shared memory, with acquire ordering.
  virtual uint64_t doorbell() const = 0;
  virtual vgpu_queue_status status() const = 0;
  uint32_t code_generation() const final { return status().generation; }

  virtual vgpu_queue_info info() = 0;
  virtual Mapping map_window(uint64_t base, size_t size) = 0;
  // Returns true after the timeout. A timeout of zero means none.
  virtual bool wait(uint64_t doorbell, uint32_t generation, uint32_t timeout_ms) = 0;
  virtual void interrupt(uint32_t event_id) = 0;
  virtual void report_fault(const MemoryFault& fault) = 0;
  virtual void report_exception(uint32_t code) = 0;
  // Returns false if the driver has no memory for it, or the queue is gone. The queue
  // can go on without a report.
  virtual bool report_activity(const vgpu_queue_report& report) = 0;
  virtual vgpu_queue_allocation nearest_allocation(uint64_t address) = 0;
  // Returns false, and leaves `saved` alone, if the queue is suspended.
  virtual bool load(vgpu_queue_saved& saved) = 0;
  virtual void unload(const vgpu_queue_saved& saved) = 0;
  virtual void finish_buffer() = 0;
};

}  // namespace kfdkit::engine
