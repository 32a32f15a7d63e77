// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <cstdint>

namespace kfdkit::isa::test::values {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;

constexpr u64 low_bits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }
constexpr u64 field(u64 value, unsigned first, unsigned count) {
  return value >> first & low_bits(count);
}
constexpr i64 signed_field(u64 value, unsigned first, unsigned count) {
  return count == 0 ? 0 : static_cast<i64>(value >> first << (64 - count)) >> (64 - count);
}
constexpr u64 with_field(u64 whole, unsigned first, unsigned count, u64 value) {
  return (whole & ~(low_bits(count) << first)) | (value & low_bits(count)) << first;
}

// Places in State::s, after s0 to s23.
enum Scalar : unsigned { kVcc = 24, kExec = 26, kM0 = 28, kScc, kMode, kFinished, kScalars };
inline constexpr unsigned kVgprs = 16;
inline constexpr unsigned kA0 = kVgprs;  // The place of the first AGPR in State::v.
inline constexpr unsigned kAgprs = 32;

// All that an instruction under test can read or change. It lies in the GPU's memory, from where
// the wave loads its registers and LDS before the instruction, and to where it stores them after.
struct State {
  using Bytes = std::array<u8, 4096>;

  std::array<u32, kScalars> s;  // s[kFinished] is 1 if the wave went on after the instruction.
  std::array<std::array<u32, 64>, kVgprs + kAgprs> v;
  Bytes lds, memory, scratch;
  u32 trap;       // The number of the trap that stopped the wave.
  u32 interrupt;  // The data of the interrupt that it sent.

  // These describe the run, and never change.
  u64 pc;  // Of the instruction.
  u64 memory_address;
  u64 lds_aperture;
  u32 lanes;
  u32 round;

  // Values of more than 32 bits take two registers. Shorter ones leave the rest of theirs alone.
  u64 scalar(unsigned first, unsigned bits = 32) const {
    return field(s[first] | (bits > 32 ? u64{s[first + 1]} << 32 : 0), 0, bits);
  }
  void set_scalar(unsigned first, unsigned bits, u64 value) {
    s[first] = with_field(s[first], 0, bits, value);
    if (bits > 32)
      s[first + 1] = value >> 32;
  }
  u64 vector(unsigned first, unsigned lane, unsigned bits = 32) const {
    return field(v[first][lane] | (bits > 32 ? u64{v[first + 1][lane]} << 32 : 0), 0, bits);
  }
  void set_vector(unsigned first, unsigned lane, unsigned bits, u64 value) {
    v[first][lane] = with_field(v[first][lane], 0, bits, value);
    if (bits > 32)
      v[first + 1][lane] = value >> 32;
  }

  // A lane mask is as wide as the wave.
  u64 mask(unsigned first) const { return scalar(first, lanes); }
  void set_mask(unsigned first, u64 value) { set_scalar(first, lanes, value); }
  bool active(unsigned lane) const { return (s[kExec + lane / 32] >> lane % 32 & 1) != 0; }
  template <class Visit>
  void for_active_lanes(const Visit& visit) const {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      if (active(lane))
        visit(lane);
    }
  }
};

}  // namespace kfdkit::isa::test::values
