// SPDX-License-Identifier: MIT
//
// The operands and results of IR nodes.
//
// The IR is not in SSA form. Nodes read and write the wave's registers directly, and pass values to
// each other through temporaries. A temporary lives only until the end of the machine instruction
// that it belongs to, so between two instructions all state is in the wave's registers.
#pragma once

#include "engine/isa/lanes.h"

namespace kfdkit::isa::ir {

inline constexpr unsigned kSgprCount = 128;  // With VCC, M0, EXEC and the other special ones.
inline constexpr unsigned kVgprCount = 512;  // The 256 VGPRs, and then the 256 AGPRs.
// How many dwords of temporaries one instruction may use.
inline constexpr unsigned kScalarTemporaries = 32;
inline constexpr unsigned kVectorTemporaries = 32;

// The 64-bit registers of a wave that lie outside its SGPRs, numbered by their first dword.
enum class HiddenRegister : uint8_t {
  // A flat address between the base and the limit of an aperture reaches LDS or private memory.
  kLdsBase = 0,
  kLdsLimit = 2,
  kPrivateBase = 4,
  kPrivateLimit = 6,
  kFlatScratch = 8,  // The wave's private memory, on targets where no SGPR holds its address.
};
inline constexpr unsigned kHiddenDwords = 10;

struct Value {
  enum class Kind : uint8_t {
    kNone,
    // These are uniform: all lanes see the same value.
    kConstant,
    kSgpr,
    kHidden,
    kScalarTemporary,
    // These have a value for each lane. A write to a VGPR changes only the active lanes. After a
    // write to a temporary, its inactive lanes are undefined, so a back end may compute them too.
    kVgpr,
    kVectorTemporary,
    kScc,  // One bit, which only the flags and LaneBit arguments of the scalar unit use.
  };

  bool exists() const { return kind != Kind::kNone; }
  bool is_uniform() const { return kind >= Kind::kConstant && kind <= Kind::kScalarTemporary; }
  bool is_vector() const { return kind == Kind::kVgpr || kind == Kind::kVectorTemporary; }
  bool is_zero() const { return kind == Kind::kConstant && bits == 0; }

  // `count` of the value's dwords, from dword `first` on.
  Value slice(unsigned first, unsigned count = 1) const {
    Value part = *this;
    part.dwords = count;
    if (kind == Kind::kConstant)
      part.bits = bits >> 32 * first & ~u64{0} >> (64 - 32 * count);
    else
      part.index += first;
    return part;
  }

  bool operator==(const Value&) const = default;

  Kind kind = Kind::kNone;
  uint8_t dwords = 0;  // A value of several dwords lies in consecutive registers, low dword first.
  uint16_t index = 0;  // The number of the first register or temporary.
  u64 bits = 0;        // Of a constant.
};

inline Value registers(Value::Kind kind, unsigned first, unsigned dwords) {
  return {kind, static_cast<uint8_t>(dwords), static_cast<uint16_t>(first)};
}
inline Value sgpr(unsigned first, unsigned dwords = 1) {
  return registers(Value::Kind::kSgpr, first, dwords);
}
inline Value hidden(HiddenRegister which) {
  return registers(Value::Kind::kHidden, static_cast<unsigned>(which), 2);
}
inline Value constant(u64 bits, unsigned dwords = 1) {
  return Value{.kind = Value::Kind::kConstant, .bits = bits}.slice(0, dwords);
}
inline Value scc() { return {Value::Kind::kScc}; }

}  // namespace kfdkit::isa::ir
