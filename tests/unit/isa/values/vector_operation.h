// SPDX-License-Identifier: MIT
//
// Makes the cases of a vector instruction from the operation that it applies to each lane.
#pragma once

#include "tests/unit/isa/values/cases.h"

namespace kfdkit::isa::test::values {

// Where the sources are, if not each in a register that the instruction names.
enum class Form {
  kPlain,
  kAccumulates,     // The last is the destination.
  kConstantFactor,  // The second is a literal.
  kConstantAddend,  // The third is a literal.
  kReadsVcc,        // A fourth, the lane's bit of VCC, chooses Traits::if_vcc.
};

struct Traits {
  Form form = Form::kPlain;
  Operation flag = {};    // The lane's bit of a second result, such as a carry.
  Operation if_vcc = {};  // See Form::kReadsVcc.
  Floats floats = Floats::kAny;
  bool (*admit)(Operands&) = nullptr;  // May adjust random operands, or ask for others.
  bool clamps = false;                 // The instruction has the modifier `clamp`.
  bool flushes = false;                // MODE allows no denormals.
  unsigned ulps = 0;
  double absolute = 0;
};

// Adds a case for each encoding. A source or result of type bool is a lane mask. In the long
// encoding, floating-point sources also get a second case with `neg` and `abs`. Most
// instructions get three more, with an SGPR, an inline constant and a literal as the first source.
// Those with 16-bit operands also get one with these in the high halves of their registers.
void add_vector(Cases& cases, std::string_view names, const Operation& operation,
                const Traits& traits = {});

// For instructions that apply `operation` to both halves of their operands: cases with the default
// and with crossed op_sel, op_sel_hi, neg_lo and neg_hi.
void add_packed(Cases& cases, std::string_view names, const Operation& operation);

}  // namespace kfdkit::isa::test::values
