// SPDX-License-Identifier: MIT
//
// How far a queue has got. This is the engine's counterpart of a real GPU's memory queue descriptor
// (MQD): the driver keeps it while the queue is unloaded, and the waves are in the save area.
//
// The packet processors work directly on this structure, and keep it exact at every preemption
// point. A queue that is loaded again fetches its current packet once more, and uses these fields
// to skip what that packet has already done. An AQL queue finds the packet at its read pointer. The
// others resume at the position that the driver kept here.
#pragma once

#include <kfdkit/vgpu_engine.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "engine/isa/core.h"

namespace kfdkit::engine {

// The most threads that run one queue's workgroups.
inline constexpr size_t kMaxThreadsPerQueue = 256;

// A copy of the packet that some progress belongs to. The client can overwrite the packet while the
// queue is unloaded, and another packet must not run with that progress.
struct StartedPacket {
  void remember(std::span<const uint32_t> packet) {
    std::memcpy(dwords.data(), packet.data(), std::min(packet.size_bytes(), sizeof dwords));
  }
  // `packet` may be only the start of a packet. Its header fixes the length, so that is not kept.
  bool matches(std::span<const uint32_t> packet) const;
  // Throws QueueError unless it matches. Call it before the packet has any effect.
  void require_same(std::span<const uint32_t> packet) const;

  std::array<uint32_t, 16> dwords = {};  // No packet that has progress uses more.
};

// For a PM4 or SDMA ring. Both count bytes since the queue was created, and never wrap. The read
// pointer that the client sees is derived from them: it may wrap, and the client can overwrite it.
struct RingProgress {
  uint64_t packet_start = 0;
  uint64_t packet_end = 0;  // As far as the current packet has been fetched.
};

// An AQL queue's read index is not here: it stays in the client's amd_queue_t, as with firmware.
struct AqlProgress {
  // What the queue has asked of the runtime through its inactive signal, and now waits for.
  enum ScratchWait : uint32_t { kNone, kForAllocation, kForRelease };

  uint64_t rung_until = 0;       // One more than the highest doorbell value seen.
  uint64_t start_time = 0;       // Of the current packet if it is profiled, or else 0.
  uint32_t signals_at_zero = 0;  // A bit for each signal that a barrier-AND has seen at zero.
  uint32_t scratch_wait = kNone;
  StartedPacket packet;
};

struct Pm4Progress {
  struct IndirectBuffer {
    uint64_t start = 0;
    // The part that has not run, the current packet included.
    uint64_t address = 0;
    uint64_t dwords = 0;
  };

  std::array<uint32_t, 0x80> registers = {};  // COMPUTE_*, from COMPUTE_DISPATCH_INITIATOR on.
  std::array<IndirectBuffer, 2> buffers = {};
  uint32_t depth = 0;             // How many of `buffers` are in use.
  uint32_t slot_dwords_done = 0;  // Of an AQL slot that holds raw PM4 packets.
  StartedPacket dispatch;         // The DISPATCH_DIRECT that started the grid.
};

// Consecutive workgroups, numbered in the order in which they are dispatched.
struct WorkgroupRange {
  bool empty() const { return next == end; }

  uint64_t next = 0;
  uint64_t end = 0;
};

// How many bytes of the save area are in use.
struct SavedSizes {
  uint32_t control_stack = 0;
  uint32_t wave_state = 0;
};

// A preempted grid. A workgroup has finished unless it is in the save area, in `unstarted`, or at
// or after `next_workgroup`. Unlike the rest, this part is written only when the queue is unloaded.
struct GridProgress {
  uint32_t preempted = 0;  // If zero, the other fields mean nothing.
  // When the grid began. A new CU mask does not change how many of a running grid's workgroups can
  // be resident.
  uint32_t enabled_cus = 0;
  uint64_t entry = 0;  // With `workgroups`, shows that the dispatch is still the same.
  uint64_t workgroups = 0;
  uint64_t next_workgroup = 0;
  SavedSizes sizes;
  // What each thread had claimed and not yet started. Unused entries are empty.
  std::array<WorkgroupRange, kMaxThreadsPerQueue> unstarted = {};
};

struct QueueProgress {
  // Raise this with every change of these structures, or of the records in the save area.
  static constexpr uint32_t kVersion = 3;

  // Throws QueueError unless `saved` is that of a new queue, or has usable values of this version.
  static QueueProgress decode(const vgpu_queue_saved& saved);
  vgpu_queue_saved encode() const;

  uint32_t version = kVersion;
  uint32_t failed = 0;  // An error has stopped the queue for good.
  RingProgress ring;
  AqlProgress aql;
  Pm4Progress pm4;
  uint64_t sdma_parts_done = 0;  // Of the current copy or fill, which runs in parts.
  StartedPacket sdma_packet;     // That copy or fill.
  GridProgress grid;
  isa::GwsState gws;
};

}  // namespace kfdkit::engine
