// SPDX-License-Identifier: MIT
//
// One machine instruction with its fields unpacked, in a form that is the same for every encoding.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace kfdkit::isa {

enum class Encoding : uint8_t {
  kSop2,
  kSopk,
  kSop1,
  kSopc,
  kSopp,
  kSmem,
  kVop2,
  kVop1,
  kVopc,
  kVop3,
  kVop3p,
  kVintrp,
  kDs,
  kFlat,
  kScratch,
  kGlobal,
  kMubuf,
  kMtbuf,
  kMimg,
  kExport,
};
using enum Encoding;
inline constexpr size_t kEncodings = static_cast<size_t>(Encoding::kExport) + 1;

struct Opcode {
  std::string name;          // As LLVM spells it. Empty if the number means nothing.
  std::string meaning;       // The name of the operation, where this target has another.
  bool has_literal = false;  // A constant always follows.
  bool has_carry = false;    // Its VOP3 form names a scalar result in place of abs and op_sel.
};

// Operand codes. Those below kFirstVgpr are the hardware's.
namespace code {
inline constexpr uint16_t kFlatScratch = 102;
inline constexpr uint16_t kVcc = 106;
inline constexpr uint16_t kM0 = 124;
inline constexpr uint16_t kNull = 125;  // From gfx10 on.
inline constexpr uint16_t kExec = 126;
inline constexpr uint16_t kZero = 128;  // Then 1 to 64, then -1 to -16.
inline constexpr uint16_t kSixtyFour = 192;
inline constexpr uint16_t kMinusSixteen = 208;
inline constexpr uint16_t kDpp8 = 233;
inline constexpr uint16_t kDpp8Inactive = 234;
inline constexpr uint16_t kSharedBase = 235;  // Then its limit, then the same for private memory.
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

// The code for one half of a 64-bit operand of a packed operation. A constant is 32 bits wide.
inline uint16_t dword_of_pair(uint16_t first, bool high) {
  if (!high || first < code::kZero || first >= code::kFirstVgpr)
    return first + high;
  return first > code::kSixtyFour && first <= code::kMinusSixteen ? code::kSixtyFour + 1
                                                                  : code::kZero;
}

// Some bits of a register.
struct Field {
  uint8_t shift = 0;
  uint8_t width = 32;
};

struct Operand {
  uint16_t code = code::kNone;
  bool neg = false;
  bool abs = false;      // In VOP3P, the bit that packed operations read as neg_hi.
  bool high = false;     // op_sel
  bool high_hi = false;  // op_sel_hi
  bool sext = false;     // SDWA
  Field field = {};      // SDWA

  bool is_vector() const { return code >= code::kFirstVgpr && code != code::kNone; }
};

// What becomes of the bits of a destination that lie outside its field.
enum class Unused : uint8_t { kZero, kSignExtend, kPreserve };

struct Dpp {
  uint32_t control = 0;
  uint8_t row_mask = 0xf;
  uint8_t bank_mask = 0xf;
  bool zero_fill = false;       // bound_ctrl
  bool reads_inactive = false;  // fi
  bool eight_lanes = false;     // DPP8: the control has three bits for each lane.
};

// Memory instructions keep their address in src[0], their data in src[1] and src[2], and their
// result in dst.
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

  uint8_t cbsz = 0;  // The broadcasts of a matrix instruction.
  uint8_t abid = 0;
  uint8_t blgp = 0;

  uint16_t base = code::kNone;     // A scalar address or a buffer descriptor.
  uint16_t soffset = code::kNone;  // A scalar offset.
  bool glc = false;
  bool offen = false;
  bool idxen = false;
  bool lds = false;
  bool gds = false;
  bool tfe = false;
};

struct Target;

// How many words the instruction has, as far as its first `words` tell. There must be one.
unsigned instruction_words(const Target& target, std::span<const uint32_t> words);

// Nothing, if `words` does not begin with a whole instruction of the target.
std::optional<Instruction> decode(const Target& target, std::span<const uint32_t> words);

}  // namespace kfdkit::isa
