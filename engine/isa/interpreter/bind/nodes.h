// SPDX-License-Identifier: MIT
//
// One function for each kind of IR node, which writes the steps that carry it out.
#pragma once

#include "engine/isa/interpreter/bind/step_writer.h"

namespace kfdkit::isa {

// arithmetic.cpp
void bind(StepWriter& out, const ir::Compute& node);
void bind(StepWriter& out, const ir::MatrixMultiplyAdd& node);
// Compilers spell a 64-bit addition as two instructions. If these two nodes are such a pair, this
// writes one step for both and returns true.
bool bind_as_64_bit_addition(StepWriter& out, const ir::Node& first, const ir::Node& second);

// memory.cpp
void bind(StepWriter& out, const ir::Access& node);
void bind(StepWriter& out, const ir::Fence& node);

// image.cpp
void bind(StepWriter& out, const ir::ConvertElement& node);
void bind(StepWriter& out, const ir::ReadImageAddress& node);
void bind(StepWriter& out, const ir::ReadImageSize& node);
void bind(StepWriter& out, const ir::FindTap& node);
void bind(StepWriter& out, const ir::AddTap& node);

// moves.cpp
void bind(StepWriter& out, const ir::Shuffle& node);
void bind(StepWriter& out, const ir::Gather& node);
void bind(StepWriter& out, const ir::Scatter& node);
void bind(StepWriter& out, const ir::ReadLane& node);
void bind(StepWriter& out, const ir::WriteLane& node);
void bind(StepWriter& out, const ir::ReadIndexed& node);
void bind(StepWriter& out, const ir::WriteIndexed& node);
void bind(StepWriter& out, const ir::CopyAllLanes& node);

// control.cpp
void bind(StepWriter& out, const ir::ReadState& node);
void bind(StepWriter& out, const ir::WriteMode& node);
void bind(StepWriter& out, const ir::Branch& node);
void bind(StepWriter& out, const ir::Suspend& node);
void bind(StepWriter& out, const ir::Trap& node);
void bind(StepWriter& out, const ir::SendInterrupt& node);
void bind(StepWriter& out, const ir::InvalidateCode& node);
void bind(StepWriter& out, const ir::GlobalSync& node);

}  // namespace kfdkit::isa
