// SPDX-License-Identifier: MIT
//
// A queue has a thread of its own, so its packet processor is written as straight code that blocks.
// Every wait goes through this class and passes preemption points. At a preemption point the queue
// picks up new settings from the driver, and one of three things can interrupt it:
//
//  - While the driver holds the queue briefly, the thread sleeps there and keeps its state.
//  - When the driver wants the queue unloaded, QueueUnloaded is thrown. This object is destroyed
//    along with the processor, and only progress() and the save area remain.
//  - When the queue is destroyed, QueueGone is thrown.
#pragma once

#include <optional>

#include "common/doorbell.h"
#include "engine/driver/queue_handle.h"
#include "engine/driver/target.h"
#include "engine/isa/core.h"
#include "engine/queue/backoff.h"
#include "engine/queue/monitor.h"
#include "engine/queue/progress.h"

namespace kfdkit::engine {

// Like QueueGone, this is not an error.
class QueueUnloaded : public std::exception {
 public:
  const char* what() const noexcept override { return "the queue is being unloaded"; }
};

class Queue final : public isa::Chip {
 public:
  // Throws std::invalid_argument if the engine cannot emulate the queue's target.
  Queue(QueueHandle& handle, Monitor& monitor);

  // Any thread may call the members up to has_gws(). info() changes only at a preemption point,
  // and the queue's thread never passes one while its helper threads run.
  const vgpu_queue_info& info() const { return info_; }
  const kfdkit_target& target() const { return *target_; }
  // For fetching packets. Throws MemoryFault if the ring would have to be executable, and is not.
  uint64_t ring_address() const {
    if (info_.flags & VGPU_QUEUE_INFO_RING_DENIED) [[unlikely]]
      throw MemoryFault(info_.ring_address, MemoryFault::Access::kExecute);
    return info_.ring_address;
  }
  AddressSpace& memory() { return memory_; }
  // Whether preemption_point() has anything to do.
  bool needs_preemption_point() const;
  // Both give the calling thread the queue's nice value. The first also updates the memory windows.
  void apply_settings();
  void apply_priority() const;
  // The real-time counter, for packets. Waves read it through clock().
  uint64_t timestamp() const;

  void interrupt(uint32_t event_id) override { handle_.interrupt(event_id); }
  uint32_t doorbell_index() const override { return info_.doorbell_index; }
  uint64_t clock() const override;
  uint64_t shader_clock() const override;
  bool has_gws() const override { return (info_.flags & VGPU_QUEUE_INFO_GWS) != 0; }

  // The rest is for the queue's own thread.
  QueueProgress& progress() { return progress_; }
  Monitor& monitor() { return monitor_; }
  void begin_packet() const { monitor_.begin_packet(info_); }
  void preemption_point();
  // Reads the doorbell and then passes a preemption point. In that order, a packet that was
  // submitted after a change of settings always runs under the new settings.
  uint64_t doorbell();
  // Returns when the doorbell may no longer hold `seen`. Spins briefly, and then sleeps. Warns if
  // the client seems to be waiting for packets that it has not submitted correctly.
  void wait_for_doorbell(uint64_t seen, bool for_rest_of_packet = false);
  // Warns if this value of the doorbell cannot be right.
  void check_doorbell(uint64_t doorbell);
  // For a queue that has failed. Runs nothing, and ends by throwing QueueGone or QueueUnloaded.
  [[noreturn]] void idle();
  // For a queue of jobs: the current buffer has run. After the next preemption point, info() has
  // the next buffer if there is one.
  void finish_buffer() { handle_.finish_buffer(); }

  // Waits for a condition on memory. It has to poll, because a store raises no event.
  //
  // The client may have met the condition after it suspended the queue, so a preemption point
  // follows. If the queue is unloaded there, the condition is tested again after the next load.
  //
  // If the wait is long, describe() is asked from time to time for the Activity to report.
  template <class Condition, class Describe>
  void poll_until(Condition condition, Describe describe) {
    ReportTimer timer;
    for (Backoff backoff; !condition(); backoff.pause()) {
      preemption_point();
      if (timer.is_due())
        report(describe());
    }
    monitor_.clear_report();
    preemption_point();
  }

  // Reports what the current packet is doing.
  void report(Activity activity) {
    activity.text = monitor_.with_packet(std::move(activity.text));
    monitor_.report(std::move(activity));
  }

 private:
  std::optional<QueuePointers> read_pointers(uint64_t doorbell, bool asleep);

  QueueHandle& handle_;
  Monitor& monitor_;
  vgpu_queue_info info_;
  const kfdkit_target* target_;
  AddressSpace memory_;
  QueueProgress progress_;
};

}  // namespace kfdkit::engine
