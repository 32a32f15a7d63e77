// SPDX-License-Identifier: MIT
#pragma once

#include "engine/isa/interpreter/bind/step_writer.h"
#include "engine/isa/ir/block.h"

namespace kfdkit::isa {

// Turns IR into steps: binds each node to a handler, and each value to its place in a Wave.
Steps bind_block(const ir::Block& block, const HostHandlers& host);

}  // namespace kfdkit::isa
