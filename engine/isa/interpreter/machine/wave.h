// SPDX-License-Identifier: MIT
//
// The machine that steps run on: a wave, and the compute unit that its workgroup occupies.
#pragma once

#include <atomic>

#include "engine/isa/core.h"
#include "engine/isa/interpreter/machine/poll_watch.h"
#include "engine/isa/interpreter/machine/step.h"
#include "engine/isa/interpreter/machine/wave_sync.h"
#include "engine/isa/lower/register_allocation.h"

namespace kfdkit::isa {

// Counts the events after which a queue's code may have changed. A block of steps that was compared
// with memory in the current epoch can run without another comparison. Thread-safe.
class CodeEpoch {
 public:
  void advance() { number_.fetch_add(1, std::memory_order_relaxed); }
  u64 current() const { return number_.load(std::memory_order_relaxed); }

 private:
  std::atomic<u64> number_ = 1;
};

// What the waves of a workgroup share.
struct ComputeUnit {
  AddressSpace& memory;
  Chip& chip;
  CodeEpoch& code_epoch;
  WaveSync& sync;
  std::byte* lds;
  u32 lds_bytes = 0;
  unsigned lanes = kLanes;  // Of a wave. In a wave of 32 the upper half of EXEC stays zero.
  u64 scratch_base = 0;
  PollWatch polls = {};
  RegisterAllocation registers = {};
};

// Thrown by a handler. The interpreter makes it a ShaderError that names the instruction.
struct WaveError {
  ShaderError::Kind kind;
  const char* reason;
  u32 trap_id = 0;
};

// The vector memory access under way, kept so that a fault can name its lane.
struct PendingAccess {
  u64 lanes;
  u32 bytes;
  u64 block = 0;  // The address of lane 0 if the others follow it. Else they are in row::kAddress.
};

// A wave's state, and what the interpreter keeps beside it. All zeroes is a valid Wave.
struct Wave : WaveState {
  // After this many signs of waiting in one turn, a wave gives the thread to another.
  static constexpr unsigned kRepeatsOfPolling = 32;

  using WaveState::read;
  template <class T = u32>
  T read(const Scalar& scalar) const {
    return read<T>(scalar.index) | static_cast<T>(scalar.constant);
  }
  // Writes a lane mask to Step::sdst. In a wave of 32, a mask fills only one register.
  void write_mask(const Step& step, u64 mask) {
    if (step.lanes == kLanes)
      write(step.sdst, mask);
    else
      write<u32>(step.sdst, mask);
  }

  // Notes the value that a coherent load or an atomic has returned.
  void saw(u64 address, u32 value) {
    if (unit->polls.is_repeat(address, value))
      may_be_waiting();
  }
  // Notes that the wave has found a flag unchanged, or has read a clock. A wave that keeps doing so
  // makes room for other waves, so that their delays pass side by side as on a GPU.
  void may_be_waiting() {
    if (++repeats >= kRepeatsOfPolling)
      state = State::kPolling;
  }

  ComputeUnit* unit;
  const Step* step;  // The one that is running.
  PendingAccess pending;
  unsigned repeats;    // Calls of may_be_waiting() in this turn.
  u64 last_blocks[4];  // The last addresses of some block accesses, from which to prefetch.
};

}  // namespace kfdkit::isa
