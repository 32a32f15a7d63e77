// SPDX-License-Identifier: MIT
#pragma once

#include "engine/isa/interpreter/bind/step_writer.h"

namespace kfdkit::isa {

// Binds an access that the wave makes once, and not for each lane.
void bind_scalar_access(StepWriter& out, const ir::Access& node);

}  // namespace kfdkit::isa
