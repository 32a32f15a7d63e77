// SPDX-License-Identifier: MIT
//
// The ways in which a vector instruction reaches LDS, memory or scratch.
#pragma once

#include "tests/unit/isa/values/cases.h"

namespace kfdkit::isa::test::values {

struct Addressing {
  std::string family;   // The start of its mnemonics, such as "global".
  std::string vector;   // The operand that differs between lanes, in v[0:1].
  std::string scalars;  // What follows the data in the assembler's syntax.
  State::Bytes State::*space;
  // Sets registers so that a lane reaches `offset` in the space.
  std::function<void(State&, unsigned lane, u32 offset)> aim;
  u32 limit = UINT32_MAX;  // From this offset on, loads give 0 and stores are dropped.

  // With an empty `result` or `data`, the instruction has no such operand.
  std::string code(const std::string& name, const std::string& result,
                   const std::string& data) const;

  // Where a lane accesses `size` bytes. The lanes never overlap, and in some rounds are adjacent.
  u32 offset_of(const State& state, unsigned lane, unsigned size) const;
  void aim_lanes(State& state, unsigned size) const;

  // At most 8 bytes.
  u64 read(const State& state, unsigned lane, u32 offset, unsigned size) const;
  void write(State& state, unsigned lane, u32 offset, unsigned size, u64 value) const;
};

Addressing lds_addressing(u32 immediate);
// With this as the last word of the descriptor, or else that of a raw buffer.
Addressing buffer_addressing(const Cases& cases, u32 format_word = 0);
std::vector<Addressing> all_addressings(const Cases& cases);

}  // namespace kfdkit::isa::test::values
