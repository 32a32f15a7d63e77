// SPDX-License-Identifier: MIT
//
// The front end of the shader core, as back ends use it: from an address in GPU memory to IR.
#pragma once

#include "engine/isa/ir/block.h"
#include "engine/isa/lower/builder.h"
#include "engine/isa/lower/register_allocation.h"

namespace kfdkit::isa {

struct LoweredBlock {
  ir::Block ir;
  RegisterSet registers;  // Those that its instructions name.
};

// Fetches, decodes and lowers instructions, up to the first that ends a block. Their registers are
// checked against `allocation` here, so that the check costs nothing while the block runs.
//
// A block also ends before a ds_write that follows a ds_read. A back end can then let the other
// waves of the workgroup make that read before the value is overwritten.
//
// If the first instruction cannot be fetched or lowered, this throws ShaderError. If a later one
// cannot, the block ends before it, so that the error is raised only when a wave gets there.
LoweredBlock lower_block(AddressSpace& memory, u64 address, const LoweringContext& context,
                         const RegisterAllocation& allocation);

}  // namespace kfdkit::isa
