// SPDX-License-Identifier: MIT
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/isa/decode/instruction.h"

namespace kfdkit::isa {

// Groups of opcodes that only some targets have.
enum Feature : uint32_t {
  kEveryTarget = 0,
  kGraphics = 1 << 0,  // Interpolation, export, and what else CDNA dropped.
  kMadMix = 1 << 1,
  kDeepLearning = 1 << 2,  // Dot products and fused mixed precision.
  kCdna2 = 1 << 3,         // Also: AGPRs as memory operands, and work-item ids packed in v0.
  kGfx8 = 1 << 4,
  kGfx9 = 1 << 5,
};

// Ways in which an instruction behaves differently from one target to another.
enum Trait : uint32_t {
  // Registers
  kWavesOf32 = 1 << 0,
  kNullRegister = 1 << 1,
  kApertureOperands = 1 << 2,
  kAllSgprs = 1 << 3,          // Every wave has all the SGPRs, whatever its kernel declares.
  kUnifiedVgprs = 1 << 4,      // The AGPRs are the upper part of a wave's VGPRs.
  kDoubleVgprBlocks = 1 << 5,  // VGPRs are allocated in twice the unit of the descriptor.

  // Arithmetic
  kDotFlushesHalves = 1 << 6,     // Dot products take f16 denormals as zero, whatever the mode.
  kMinMaxKeepDenormals = 1 << 7,  // Minimum, maximum and median never flush, whatever the mode.
  kSomeKeepHighHalf = 1 << 8,     // Some 16-bit results leave the rest of their register alone.
  kAllKeepHighHalf = 1 << 9,      // Every 16-bit result leaves the rest of its register alone.
  kCmpxWritesOnlyExec = 1 << 10,
  kPermutesWithin32 = 1 << 11,  // ds_permute and ds_bpermute treat a wave of 64 as two of 32.

  // Memory
  kSramEcc = 1 << 12,             // Loads write whole registers, so d16 clears the other half.
  kM0LimitsLds = 1 << 13,         // M0 is a bound on the addresses of DS instructions.
  kBufferSizeInBytes = 1 << 14,   // NUM_RECORDS counts bytes even with an index, unless swizzled.
  kBufferOobSelect = 1 << 15,     // A buffer descriptor has OOB_SELECT, and one FORMAT field.
  kFlatScratchOffset = 1 << 16,   // FLAT_SCRATCH holds an offset into the queue's scratch memory.
  kFlatScratchPointer = 1 << 17,  // FLAT_SCRATCH holds an address. gfx10 has neither trait.
};

// A piece of an opcode table. `names` lists consecutive opcodes, and a number in it skips ahead.
// Braces multiply a name, as in a shell. A final '+' is Opcode::has_literal, a '*' has_carry.
struct OpcodeList {
  uint32_t features;
  Encoding encoding;
  std::string_view names;
};

// The names of such a list, with empty ones where it skips.
std::vector<std::string> expand_names(std::string_view list);

std::span<const OpcodeList> gfx9_opcodes();  // And gfx8's.
std::span<const OpcodeList> gfx10_opcodes();

struct Target {
  std::string_view name;
  uint32_t version;  // gfx_target_version
  uint32_t features;
  uint32_t traits;
  std::array<std::vector<Opcode>, kEncodings> opcodes = {};

  unsigned generation() const { return version / 10000; }
  bool has(uint32_t wanted) const { return (features & wanted) == wanted; }
  bool has(Trait trait) const { return (traits & trait) != 0; }
  const Opcode* find(Encoding encoding, unsigned number) const;
};

std::span<const Target> targets();

// Throws std::invalid_argument if there is none.
const Target& find_target(uint32_t version);

}  // namespace kfdkit::isa
