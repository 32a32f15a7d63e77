// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>

#include "engine/packets/aql_format.h"
#include "engine/packets/pm4.h"
#include "engine/queue/queue_error.h"

namespace kfdkit::engine {

// Executes the packets of an AQL queue. Each is complete before the next starts, and keeps its
// slot until then, because a kernel may read its own packet.
class AqlProcessor {
 public:
  AqlProcessor(Queue& queue, Scheduler& scheduler)
      : queue_(queue),
        memory_(queue.memory()),
        scheduler_(scheduler),
        progress_(queue.progress().aql),
        pm4_(queue, scheduler) {}

  // Ends by throwing, and leaves the read index at the packet that failed.
  [[noreturn]] void run();

  // Tells the runtime through the queue's inactive signal. False if the queue has none.
  bool report(Cause cause);
  std::string describe_packet() const;
  // The name of the kernel that the current packet dispatches, or an empty string.
  std::string kernel_name() const;

 private:
  uint64_t slot_address() const;
  aql::QueueTail read_queue_tail();
  aql::Packet next_packet();
  void begin_packet(const aql::Packet& packet);
  bool is_raw_pm4(const aql::Packet& packet) const;
  void execute(const aql::Packet& packet);

  Activity waiting_for(uint64_t signal);
  void wait_for_all(const aql::BarrierPacket& packet);
  void wait_for_any(const aql::BarrierPacket& packet);
  void wait_for_value(const aql::BarrierValuePacket& packet);
  void run_pm4(const aql::IndirectPm4Packet& packet);

  void dispatch(const aql::DispatchPacket& packet);
  aql::QueueTail obtain_scratch(Grid& grid, uint32_t bytes_per_lane);
  void return_scratch();
  void wait_for_runtime();

  Queue& queue_;
  AddressSpace& memory_;
  Scheduler& scheduler_;
  AqlProgress& progress_;
  Pm4Processor pm4_;
  uint64_t read_index_ = 0;
  // From the packet's fetch until its completion is signalled, which is after the read index moves.
  std::optional<aql::Packet> current_;
  uint64_t current_index_ = 0;
  bool holds_single_use_scratch_ = false;
};

}  // namespace kfdkit::engine
