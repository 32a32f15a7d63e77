// SPDX-License-Identifier: MIT
#pragma once

#include "engine/isa/ir/node.h"

namespace kfdkit::isa::ir {

// Checks the types of a node for a wave of so many lanes: each value has the right kind and size,
// and lies within its register file. Lowering verifies every node that it makes, so back ends can
// index registers without checks of their own.
//
// Throws std::logic_error, because only a bug in lowering can break these rules.
void verify(const Node& node, unsigned lanes);

}  // namespace kfdkit::isa::ir
