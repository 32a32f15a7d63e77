// SPDX-License-Identifier: MIT
#pragma once

#include <optional>

#include "engine/packets/pm4_format.h"
#include "engine/packets/ring.h"
#include "engine/schedule/scheduler.h"

namespace kfdkit::engine {

// Executes PM4 compute packets, in the formats of the queue's target. They come from a PM4 queue's
// ring, or from an AQL queue's vendor packets. Each is complete before the next starts.
class Pm4Processor {
 public:
  Pm4Processor(Queue& queue, Scheduler& scheduler)
      : queue_(queue), scheduler_(scheduler), progress_(queue.progress().pm4) {}

  // Serves a PM4 queue. Ends by throwing.
  [[noreturn]] void run_ring();
  // Runs the buffer that a whole INDIRECT_BUFFER packet names, and any buffers that it names.
  void run_indirect(Dwords packet);
  // Runs the packets that fill a slot of an AQL ring.
  void run_slot(Dwords packets);

  // The current packet of a PM4 queue.
  std::string describe_packet() const;
  // The packet that runs in an indirect buffer or an AQL slot, or an empty string if none does.
  // `origin` is the place of the ring's packet that has led there.
  std::string describe_inner_packet(std::string_view origin) const;

  static bool is_indirect_buffer(uint32_t header);

 private:
  void check_resumed(Dwords packet);
  void run_packet(Dwords packet);
  void finish_indirect();
  void execute(Dwords packet);
  void execute(const pm4_format::WriteData& packet);
  void execute(const pm4_format::WaitRegMem& packet);
  void execute(const pm4_format::ReleaseMem& packet);
  void execute(const pm4_format::SetShReg& packet);
  void execute(const pm4_format::DispatchDirect& packet);

  Queue& queue_;
  Scheduler& scheduler_;
  Pm4Progress& progress_;
  std::optional<Ring> ring_;     // Only a PM4 queue has one.
  std::vector<uint32_t> inner_;  // The current packet of an indirect buffer or an AQL slot.
};

}  // namespace kfdkit::engine
