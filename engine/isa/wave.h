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

namespace kfdkit::isa {

using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;

inline constexpr unsigned kLanes = 64;
inline constexpr u64 kAllLanes = ~u64{0};
inline constexpr u32 kMaxLdsBytes = 64 << 10;

// One vector register. A 64-bit value has its low half in one row and its high half in the next.
struct alignas(64) Row {
  u32 lane[kLanes];
};

// Rows 0 to 255 are the VGPRs and 256 to 511 the AGPRs.
namespace row {
inline constexpr unsigned kFirstTemporary = 512;  // These carry values between steps.
inline constexpr unsigned kSpare = 544;           // Two, for a result on its way through EXEC.
inline constexpr unsigned kAddress = 546;         // Two, for the addresses of a memory access.
inline constexpr unsigned kZero = 548;            // Two, never written.
inline constexpr unsigned kCount = 550;
}  // namespace row

// Scalar registers 0 to 127 are the hardware's. Ours are pairs.
namespace sgpr {
inline constexpr unsigned kArchitected = 128;
inline constexpr unsigned kZero = 128;
inline constexpr unsigned kApertures = 130;    // Four, in the order of their operand codes.
inline constexpr unsigned kPrivateBase = 138;  // Of the wave, where no SGPR holds it.
inline constexpr unsigned kFirstTemporary = 140;
inline constexpr unsigned kCount = 172;
}  // namespace sgpr

// The MODE register. Code is lowered for one value of it.
struct Mode {
  static constexpr u32 kDx10Clamp = 1 << 8;
  static constexpr u32 kIeee = 1 << 9;
  static constexpr u32 kTrapsOnArithmetic = 0x7f << 12;
  static constexpr u32 kHalfSaturates = 1 << 23;
  static constexpr u32 kIndexing = 1 << 27;
  static constexpr u32 kSkipVector = 1 << 28;

  // `single` picks the setting for f32. The other one is for f16 and f64.
  unsigned rounding(bool single) const { return bits >> (single ? 0 : 2) & 3; }
  bool flushes_inputs(bool single) const { return (bits >> (single ? 4 : 6) & 1) == 0; }
  bool flushes_outputs(bool single) const { return (bits >> (single ? 5 : 7) & 1) == 0; }
  bool has(u32 flag) const { return (bits & flag) != 0; }

  u32 bits;
};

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

// All zeroes is a valid Wave, so that untouched registers cost no memory.
struct Wave {
  enum class State : uint8_t { kEnded, kReady, kPolling, kSleeping, kAtBarrier };

  static constexpr unsigned kRepeatsOfPolling = 32;

  template <class T>
  T read(unsigned index) const {
    T value;
    std::memcpy(&value, &sgprs[index], sizeof value);
    return value;
  }
  template <class T = u32>
  T read(const Scalar& scalar) const {
    return read<T>(scalar.index) | static_cast<T>(scalar.constant);
  }
  template <class T>
  void write(unsigned index, T value) {
    std::memcpy(&sgprs[index], &value, sizeof value);
  }
  u64 exec() const { return read<u64>(code::kExec); }
  u32 m0() const { return sgprs[code::kM0]; }
  // The STATUS register.
  u32 status() const {
    constexpr u32 kValid = 1 << 16;
    const bool no_vcc = read<u64>(code::kVcc) << (kLanes - unit->lanes) == 0;
    return scc | (exec() == 0) << 9 | no_vcc << 10 | (state == State::kAtBarrier) << 12 | kValid;
  }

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

  u32 sgprs[sgpr::kCount];
  u64 pc;  // While a block runs, the address after it.
  Mode mode;
  bool scc;
  State state;
  uint8_t index;    // In its workgroup.
  u64 sync_ticket;  // Not zero while it waits in global wave sync.
  ComputeUnit* unit;
  const Step* step;
  PendingAccess pending;
  unsigned repeats;    // Calls of may_be_waiting() in this turn.
  u64 last_blocks[4];  // Where some block accesses went last time, to guess where they go next.
  Row rows[row::kCount];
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
