// SPDX-License-Identifier: MIT
//
// Everything that a wave carries from one instruction to the next. Back ends run on this type, and
// Workgroup::save() and Workgroup::load() pass it in and out, so there is no second form of it.
//
// Both register files end in slots that belong to the back end. They hold constants, and values
// that live for a single instruction. They are not part of a saved wave, and load() ignores them.
// The exception is sgpr::kHiddenFlatScratch.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "engine/isa/lanes.h"

namespace kfdkit::isa {

inline constexpr unsigned kMaxWorkItems = 1024;            // In one workgroup.
inline constexpr unsigned kMaxWaves = kMaxWorkItems / 32;  // In one workgroup.

// One vector register. A 64-bit value has its low half in one row and its high half in the next.
// A wave of 32 uses the first 32 lanes.
struct alignas(64) Row {
  uint32_t lane[kLanes];
};

// Indices into WaveState::rows. The VGPRs begin at 0.
namespace row {
inline constexpr unsigned kFirstAgpr = 256;
inline constexpr unsigned kFirstTemporary = 512;  // These carry values between steps.
inline constexpr unsigned kSpare = 544;           // Two, for a result on its way through EXEC.
inline constexpr unsigned kAddress = 546;         // Two, for the addresses of a memory access.
inline constexpr unsigned kZero = 548;            // Two, never written.
inline constexpr unsigned kOperands =
    550;  // Six, for uniform operands that are needed in every lane.
inline constexpr unsigned kCount = 556;
}  // namespace row

// Indices into WaveState::sgprs. Below kArchitected, an index is the register's operand code.
// The slots from there on come in pairs.
namespace sgpr {
inline constexpr unsigned kVcc = 106;
inline constexpr unsigned kTtmp0 = 108;  // The first of the 16 trap temporaries.
inline constexpr unsigned kM0 = 124;
inline constexpr unsigned kExec = 126;
inline constexpr unsigned kArchitected = 128;
inline constexpr unsigned kZero = 128;
inline constexpr unsigned kApertures = 130;  // Four, in the order of their operand codes.
// The address of the wave's scratch memory. This is FLAT_SCRATCH on targets where no SGPR holds it.
inline constexpr unsigned kHiddenFlatScratch = 138;
inline constexpr unsigned kFirstTemporary = 140;
inline constexpr unsigned kCount = 174;
}  // namespace sgpr

// The trap temporaries that a wave is launched with, where AMD's debugger library looks for them.
// The others start as zero.
namespace ttmp {
inline constexpr unsigned kPacketSlot = sgpr::kTtmp0 + 6;
inline constexpr unsigned kWorkgroupId = sgpr::kTtmp0 + 8;  // Three: x, y and z.
inline constexpr unsigned kWaveIndex = sgpr::kTtmp0 + 11;   // In bits 5:0.
}  // namespace ttmp

// The MODE register. Code is lowered for one value of it.
struct Mode {
  static constexpr uint32_t kDx10Clamp = 1 << 8;
  static constexpr uint32_t kIeee = 1 << 9;
  static constexpr uint32_t kTrapsOnArithmetic = 0x7f << 12;
  static constexpr uint32_t kHalfSaturates = 1 << 23;
  static constexpr uint32_t kIndexing = 1 << 27;
  static constexpr uint32_t kSkipVector = 1 << 28;

  // `single` picks the setting for f32. The other setting is for f16 and f64.
  unsigned rounding(bool single) const { return bits >> (single ? 0 : 2) & 3; }
  bool flushes_inputs(bool single) const { return (bits >> (single ? 4 : 6) & 1) == 0; }
  bool flushes_outputs(bool single) const { return (bits >> (single ? 5 : 7) & 1) == 0; }
  bool has(uint32_t flag) const { return (bits & flag) != 0; }

  uint32_t bits;
};

// Bits of the STATUS register.
namespace status {
inline constexpr uint32_t kScc = 1 << 0;
inline constexpr uint32_t kExecZero = 1 << 9;
inline constexpr uint32_t kVccZero = 1 << 10;
inline constexpr uint32_t kInBarrier = 1 << 12;
inline constexpr uint32_t kHalt = 1 << 13;
inline constexpr uint32_t kValid = 1 << 16;
}  // namespace status

// All zeroes is a valid WaveState, so that untouched registers cost no memory.
struct WaveState {
  // kPolling and kSleeping are hints for scheduling. Such a wave may be run like a ready one.
  enum class State : uint8_t { kEnded, kReady, kPolling, kSleeping, kAtBarrier };

  template <class T>
  T read(unsigned index) const {
    T value;
    std::memcpy(&value, &sgprs[index], sizeof value);
    return value;
  }
  template <class T>
  void write(unsigned index, T value) {
    std::memcpy(&sgprs[index], &value, sizeof value);
  }
  uint64_t exec() const { return read<uint64_t>(sgpr::kExec); }
  uint32_t m0() const { return sgprs[sgpr::kM0]; }

  // The STATUS register of a wave with this many lanes.
  uint32_t status(unsigned lanes) const {
    const bool no_vcc = read<uint64_t>(sgpr::kVcc) << (kLanes - lanes) == 0;
    return status::kValid | scc * status::kScc | (exec() == 0) * status::kExecZero |
           no_vcc * status::kVccZero | (state == State::kAtBarrier) * status::kInBarrier |
           halted * status::kHalt;
  }
  // Takes over the bits of STATUS that do not follow from other registers.
  void set_status(uint32_t bits) {
    scc = (bits & status::kScc) != 0;
    state = (bits & status::kInBarrier) != 0 ? State::kAtBarrier : State::kReady;
    halted = (bits & status::kHalt) != 0;
  }

  uint32_t sgprs[sgpr::kCount];
  uint64_t pc;  // Of the next instruction. While a block runs, the address after the block.
  Mode mode;
  uint32_t trap_status;  // TRAPSTS. No exception sets it yet, so it only keeps what was loaded.
  bool scc;
  State state;
  bool halted;    // The wave stays resident and holds up barriers, but does not run.
  uint8_t index;  // The wave's place in its workgroup.
  // Not zero while the wave waits in global wave sync, with its PC at the waiting instruction.
  uint64_t sync_ticket;
  // Where the AGPRs are the upper VGPRs under a second name, a saved wave has them as AGPRs.
  Row rows[row::kCount];
};

static_assert(std::is_trivial_v<WaveState>);

}  // namespace kfdkit::isa
