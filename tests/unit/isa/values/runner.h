// SPDX-License-Identifier: MIT
#pragma once

#include <set>

#include "tests/unit/isa/values/cases.h"

namespace kfdkit::isa::test::values {

// An opcode gets into a set only by being decoded from the start of a case that ran, and whose
// whole State matched the reference's in every round.
struct Outcome {
  std::set<std::string> with_value;     // The reference changed the State.
  std::set<std::string> without_value;  // The case has no reference, and nothing changed.
  std::vector<std::string> failures;
};

// Assembles the cases in one batch, and adds what running them shows to `outcome`. The rounds of a
// case take turns on the host paths, and run with all, some, one and none of the lanes active.
void run_cases(const Cases& cases, Outcome& outcome);

}  // namespace kfdkit::isa::test::values
