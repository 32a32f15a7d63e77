// SPDX-License-Identifier: MIT
//
// A case is one instruction with a reference: a function that changes a State as the instruction
// should. References follow the pseudocode of AMD's ISA manuals and use the host's arithmetic; any
// other source is named. They share no code with the core, and must never be fitted to its output.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "tests/unit/isa/gpu.h"
#include "tests/unit/isa/values/numbers.h"

namespace kfdkit::isa::test::values {

// The cases keep their sources in registers 0, 2 and 4, and their result in register 8.
inline constexpr unsigned kResult = 8;

// How floating-point results in the active lanes of v8 may differ from the reference's. The payload
// and sign of a NaN may always differ, since the manuals mostly leave them open.
struct Leeway {
  Type type;  // Without it, every bit must match.
  unsigned first_bit = 0;
  unsigned count = 1;  // Of packed results.
  unsigned ulps = 0;
  double absolute = 0;
};

struct Case {
  // The first instruction is the one under test. Lines after it only show which way a branch went.
  std::string code;
  // Sets the operands, in a State that is otherwise random.
  std::function<void(State&, Random&)> prepare = {};
  // Empty for an instruction that has no value, and so must change nothing.
  std::function<void(State&)> reference = {};
  Leeway leeway = {};
  unsigned rounds = 8;
};

// A scalar instruction sees one set of operands in a round, and not 64.
inline constexpr unsigned kScalarRounds = 48;

// The cases for one target and wave size.
struct Cases {
  const Target& target;
  unsigned lanes;
  std::vector<Case> list = {};

  unsigned generation() const { return generation_of(target); }
  // Those of `names` that the target has. Braces multiply a name, as in a shell.
  std::vector<std::string> present(std::string_view names) const;
  bool has(Encoding encoding, std::string_view name) const;
  void add(Case each);  // Unless the target lacks the instruction.

  // The assembler's name for the lane mask at a place in State::s.
  std::string mask(unsigned first) const;
};

// Such as v4 or s[8:9].
std::string registers(char file, unsigned first, unsigned bits);

// The descriptor of a buffer of bytes.
using Descriptor = std::array<u32, 4>;
Descriptor raw_buffer(const Target& target, u64 address, u32 size);

// The families, one to a file.
void add_compare_cases(Cases& cases);
void add_control_cases(Cases& cases);
void add_conversion_cases(Cases& cases);
void add_cross_lane_cases(Cases& cases);
void add_float_cases(Cases& cases);
void add_image_cases(Cases& cases);
void add_integer_cases(Cases& cases);
void add_matrix_cases(Cases& cases);
void add_memory_cases(Cases& cases);
void add_mixed_precision_cases(Cases& cases);
void add_move_cases(Cases& cases);
void add_scalar_cases(Cases& cases);
void add_scalar_memory_cases(Cases& cases);

}  // namespace kfdkit::isa::test::values
