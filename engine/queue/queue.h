// SPDX-License-Identifier: MIT
//
// A queue has a thread of its own, so its packet processor is written as straight code that blocks.
// Every wait goes through this class and passes checkpoints. A checkpoint is where the queue stands
// still while it is suspended, and where QueueGone is thrown, which is how a processor ends.
#pragma once

#include "engine/driver/link.h"
#include "engine/isa/core.h"
#include "engine/queue/backoff.h"
#include "engine/queue/save_area.h"

namespace kfdkit::engine {

class Queue final : public isa::Chip {
 public:
  explicit Queue(Link& link);

  // For any thread. info() changes only in checkpoint(), which is never called while helpers run.
  const vgpu_queue_info& info() const { return info_; }
  // For fetching packets. Throws MemoryFault if the ring would have to be executable, and is not.
  uint64_t ring_address() const {
    if (info_.flags & VGPU_QUEUE_INFO_RING_DENIED) [[unlikely]]
      throw MemoryFault(info_.ring_address, MemoryFault::Access::kExecute);
    return info_.ring_address;
  }
  bool is_gfx8() const { return (info_.flags & VGPU_QUEUE_INFO_GFX8) != 0; }
  AddressSpace& memory() { return memory_; }
  bool needs_checkpoint() const;
  // Gives the calling thread the share of the CPU that the queue's priority asks for.
  void apply_priority() const;
  // The real-time counter, for packets. Waves read it through clock().
  uint64_t timestamp() const;

  void interrupt(uint32_t event_id) override { link_.interrupt(event_id); }
  uint32_t doorbell_index() const override { return info_.doorbell_index; }
  uint64_t clock() const override;
  uint64_t shader_clock() const override;
  bool has_gws() const override { return (info_.flags & VGPU_QUEUE_INFO_GWS) != 0; }

  // The rest is for the queue's own thread.
  // `residents` gives the waves that are paused meanwhile, in case the client asks for them.
  void checkpoint(const std::function<Residents()>& residents = {});
  // Reads the doorbell and then passes a checkpoint, so that what was rung after a change of
  // settings runs under the new ones.
  uint64_t doorbell();
  // Returns when the doorbell may no longer hold `seen`. Uses no CPU after at most a brief spin.
  void wait_for_doorbell(uint64_t seen);
  [[noreturn]] void wait_until_gone();
  // For a queue of jobs. info() has the next buffer, if there is one, after the next checkpoint.
  void finish_buffer() { link_.finish_buffer(); }

  // For conditions on memory, whose changes nobody announces.
  template <class Condition>
  void poll_until(Condition condition) {
    for (Backoff backoff; !condition(); backoff.pause())
      checkpoint();
    checkpoint();
  }

 private:
  Link& link_;
  vgpu_queue_info info_;
  uint32_t saved_generation_ = 0;
  AddressSpace memory_;
};

}  // namespace kfdkit::engine
