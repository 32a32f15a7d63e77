// SPDX-License-Identifier: MIT
//
// The machine that lowered code runs on. An instruction becomes a few steps, each a host function
// with its operands. Lowering checks every register number, so steps index without checking.
//
// Steps run inside AddressSpace::guarded(): none may hold an object with a destructor, or a lock,
// while it touches GPU memory.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "engine/isa/core.h"
#include "engine/isa/decode/instruction.h"
#include "engine/isa/poll_watch.h"
#include "engine/isa/registers.h"
#include "engine/isa/wave_state.h"

namespace kfdkit::isa {

using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;

inline constexpr u64 kAllLanes = ~u64{0};
inline constexpr u32 kMaxLdsBytes = 64 << 10;

static_assert(sgpr::kVcc == code::kVcc && sgpr::kM0 == code::kM0 && sgpr::kExec == code::kExec);

struct Wave;
struct Step;
struct Transfer;
class CodeCache;
class WaveSync;

using Handler = void (*)(Wave&, const Step&);

// A scalar register, or a constant: sgpr::kZero with the value beside it.
struct Scalar {
  unsigned index = sgpr::kZero;
  u64 constant = 0;
};

struct Step {
  Handler run = nullptr;
  unsigned dst = 0;  // Rows.
  std::array<unsigned, 4> src = {};
  unsigned sdst = 0;        // A scalar register.
  unsigned word = 0;        // Where in its block the instruction begins.
  u32 parameter = 0;        // Its meaning is up to the handler.
  unsigned lanes = kLanes;  // Of the wave.
  u64 forced = 0;           // Lanes that are written whatever EXEC says.
  std::array<Scalar, 2> scalar = {};
  const Transfer* transfer = nullptr;
};

// What the waves of a workgroup share.
struct ComputeUnit {
  AddressSpace& memory;
  Chip& chip;
  CodeCache& code;
  WaveSync& sync;
  std::byte* lds;
  u32 lds_bytes = 0;
  unsigned lanes = kLanes;  // Of a wave. In a wave of 32 the upper half of EXEC stays zero.
  u64 scratch_base = 0;
  PollWatch polls = {};
  RegisterAllocation registers = {};
};

// Thrown by a step, or by lowering. The catcher adds the instruction and its address.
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
  static constexpr unsigned kRepeatsOfPolling = 32;

  using WaveState::read;
  template <class T = u32>
  T read(const Scalar& scalar) const {
    return read<T>(scalar.index) | static_cast<T>(scalar.constant);
  }
  // The STATUS register.
  u32 status() const { return WaveState::status(unit->lanes); }

  // A load that bypasses the caches, or an atomic, has returned `value`.
  void saw(u64 address, u32 value) {
    if (unit->polls.is_repeat(address, value))
      may_be_waiting();
  }
  // It has found a flag unchanged, or read a clock. One that keeps doing so makes room for other
  // waves, so that their delays run side by side as on a GPU.
  void may_be_waiting() {
    if (++repeats >= kRepeatsOfPolling)
      state = State::kPolling;
  }

  ComputeUnit* unit;
  const Step* step;
  PendingAccess pending;
  unsigned repeats;    // Calls of may_be_waiting() in this turn.
  u64 last_blocks[4];  // Where some block accesses went last time, to guess where they go next.
};

template <class Body>
[[gnu::always_inline]] inline void for_each_lane(u64 lanes, Body body) {
  for (; lanes != 0; lanes &= lanes - 1)
    body(static_cast<unsigned>(std::countr_zero(lanes)));
}

// The same with a shortcut for a whole wave, for a small body that is worth having twice.
template <class Body>
[[gnu::always_inline]] inline void for_each_lane_unrolled(u64 lanes, Body body) {
  if (lanes != kAllLanes)
    return for_each_lane(lanes, body);
#pragma GCC unroll 4
  for (size_t lane = 0; lane < kLanes; ++lane)
    body(lane);
}

// The lane whose value stands for the wave's.
inline unsigned first_lane(u64 lanes) { return lanes != 0 ? std::countr_zero(lanes) : 0; }

}  // namespace kfdkit::isa
