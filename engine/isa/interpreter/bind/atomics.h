// SPDX-License-Identifier: MIT
#pragma once

#include "engine/isa/interpreter/machine/step.h"

namespace kfdkit::isa {

// The transfer that applies `op` to memory. It must be an operation of unit::kAtomic.
const Transfer& atomic_transfer(Op op);

}  // namespace kfdkit::isa
