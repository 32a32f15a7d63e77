// SPDX-License-Identifier: MIT
#pragma once

#include <string>

#include "tests/unit/isa/values/numbers.h"

namespace kfdkit::isa::test::values {

struct Atomic {
  std::string in_memory;  // The end of its mnemonics after "atomic_", if it has any.
  std::string in_lds;     // Its LDS mnemonics, where "{}" marks the place of "_rtn".
  // From the value in memory and the data, to the new value. Two data are in the order of the LDS
  // instruction's registers; the others have them the other way round.
  Operation operation;
};

const std::vector<Atomic>& atomics();

// Random operands for one, with which the sources agree on its result.
Operands draw_for(const Atomic& atomic, Random& random);

}  // namespace kfdkit::isa::test::values
