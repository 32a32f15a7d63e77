// SPDX-License-Identifier: MIT
//
// One machine instruction with its fields unpacked, in a form that is the same for every encoding.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "engine/isa/decode/opcode.h"

namespace kfdkit::isa {

// Operand codes: the numbers by which instructions name registers and constants. The codes of the
// AGPRs and kNone are ours, and the others are the hardware's.
namespace code {
inline constexpr uint16_t kFlatScratch = 102;
inline constexpr uint16_t kVcc = 106;
inline constexpr uint16_t kM0 = 124;
inline constexpr uint16_t kNull = 125;  // On targets with KFDKIT_ISA_NULL_REGISTER.
inline constexpr uint16_t kExec = 126;
inline constexpr uint16_t kZero = 128;  // The integers 1 to 64 follow, and then -1 to -16.
inline constexpr uint16_t kSixtyFour = 192;
inline constexpr uint16_t kMinusSixteen = 208;
inline constexpr uint16_t kDpp8 = 233;
inline constexpr uint16_t kDpp8Inactive = 234;
inline constexpr uint16_t kSharedBase = 235;  // The bounds of the LDS and private apertures.
inline constexpr uint16_t kPrivateLimit = 238;
inline constexpr uint16_t kFirstFloat = 240;
inline constexpr uint16_t kLastFloat = 248;
inline constexpr uint16_t kSdwa = 249;
inline constexpr uint16_t kDpp = 250;
inline constexpr uint16_t kVccZero = 251;
inline constexpr uint16_t kExecZero = 252;
inline constexpr uint16_t kScc = 253;
inline constexpr uint16_t kLiteral = 255;
inline constexpr uint16_t kFirstVgpr = 256;
inline constexpr uint16_t kFirstAgpr = 512;
inline constexpr uint16_t kNone = 1023;
}  // namespace code

// The code for the low or high dword of a 64-bit operand of a packed f32 instruction. A constant
// fills only the low dword, and the high one is its sign if it is an integer, or else zero.
inline uint16_t dword_of_pair(uint16_t first, bool high) {
  if (!high || first < code::kZero || first >= code::kFirstVgpr)
    return first + high;
  return first > code::kSixtyFour && first <= code::kMinusSixteen ? code::kSixtyFour + 1
                                                                  : code::kZero;
}

// A run of bits within a dword.
struct Field {
  uint8_t shift = 0;
  uint8_t width = 32;
};

struct Operand {
  uint16_t code = code::kNone;
  bool neg = false;
  bool abs = false;      // In VOP3P, the bit that packed operations read as neg_hi.
  bool high = false;     // op_sel: take the upper half.
  bool high_hi = false;  // op_sel_hi: the same, for the upper half of a packed instruction.
  Field field = {};      // Sub-dword addressing (SDWA): the byte or word to take,
  bool sext = false;     // and whether to sign-extend it.

  bool is_vector() const { return code >= code::kFirstVgpr && code != code::kNone; }
};

// What SDWA does with the bits of the destination that lie outside its field.
enum class Unused : uint8_t { kZero, kSignExtend, kPreserve };

// Data-parallel primitives (DPP): each lane takes its first source from another lane.
struct Dpp {
  uint32_t control = 0;
  uint8_t row_mask = 0xf;
  uint8_t bank_mask = 0xf;
  bool zero_fill = false;       // bound_ctrl
  bool reads_inactive = false;  // fi
  bool eight_lanes = false;     // DPP8: the control has three bits for each lane.
};

// The fields that only image instructions have.
struct ImageOperands {
  uint16_t sampler = code::kNone;
  uint8_t dmask = 0;
  std::optional<uint8_t> dim;  // The type of image, in families whose instructions give it.
  bool da = false;             // In the others: the address includes a layer.
  bool unorm = false;
  bool r128 = false;
  bool a16 = false;
  bool d16 = false;
  bool lwe = false;
  // The address begins in src[0]. It goes on in the next VGPRs, unless it lists their numbers.
  uint8_t listed = 0;
  std::array<uint8_t, 12> list = {};
};

// The fields have the names that AMD's manuals give them. A memory instruction has its address in
// src[0], its data in src[1] and src[2], and its result in dst.
struct Instruction {
  const Opcode* opcode = nullptr;
  Encoding encoding = {};
  uint8_t words = 1;

  Operand dst;
  std::array<Operand, 3> src;
  uint16_t carry = code::kVcc;  // Where a comparison or a carry goes.
  uint32_t literal = 0;
  int32_t immediate = 0;  // simm16, or a memory offset.

  bool clamp = false;
  uint8_t omod = 0;
  bool sdwa = false;
  Unused unused = Unused::kZero;
  std::optional<Dpp> dpp;

  uint8_t cbsz = 0;  // These three are the broadcast modifiers of a matrix instruction.
  uint8_t abid = 0;
  uint8_t blgp = 0;

  uint16_t base = code::kNone;     // A scalar address or a descriptor.
  uint16_t soffset = code::kNone;  // A scalar offset.
  bool glc = false;
  bool offen = false;
  bool idxen = false;
  bool lds = false;
  bool gds = false;
  bool tfe = false;
  ImageOperands image;
};

}  // namespace kfdkit::isa
