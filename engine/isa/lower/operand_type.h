// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>

namespace kfdkit::isa {

// How an instruction takes one of its operands. The type decides how many registers the operand
// has, what a constant means, and which modifiers and conversions apply.
enum class OperandType : uint8_t {
  kNone,
  kB32,  // An integer, or just bits.
  kB64,
  kI64,  // Like kB64, but a literal is sign-extended.
  kF32,
  kF64,
  kMask,  // A bit for each lane, in SGPRs: the result of a comparison, a carry or a selector.

  // These take half of a register. Operations work on 32 bits, so lowering converts.
  kF16,     // To and from f32.
  kU16,     // Zero-extended.
  kI16,     // Sign-extended.
  kRawF16,  // Not converted: the operation works on the bits of the f16.

  kPackedF16,  // Two f16, which are not converted either.
};

constexpr unsigned dwords_of(OperandType type) {
  using enum OperandType;
  return type == kB64 || type == kI64 || type == kF64 ? 2 : 1;
}

}  // namespace kfdkit::isa
