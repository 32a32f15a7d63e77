// SPDX-License-Identifier: MIT
#pragma once

#include <string_view>

#include "engine/isa/host/host.h"

namespace kfdkit::isa {

// One read-modify-write operation. Its operand is in src[1], and any second one in src[2].
struct Atomic {
  std::string_view memory_name;  // What follows "atomic_". Empty if only LDS has it.
  std::string_view lds_name;     // What follows "ds_", without "rtn". Empty if LDS lacks it.
  Transfer transfer;
  bool compares = false;  // Memory instructions keep the two operands the other way round.
  bool has_second_operand = compares;
  const Transfer* flushing = nullptr;  // For LDS, in a mode without f32 denormals.
};

std::span<const Atomic> atomics();

}  // namespace kfdkit::isa
