// SPDX-License-Identifier: MIT
//
// Writes paused waves to a queue's context-save area, in the layout that AMD's debugger library
// reads. gfx8, which that library does not know, gets the layout of gfx9.
#pragma once

#include <kfdkit/vgpu_engine.h>

#include "engine/isa/core.h"

namespace kfdkit::engine {

// What a queue has on the GPU.
struct Residents {
  isa::Dispatch dispatch;
  std::vector<isa::WorkgroupState> workgroups;
};

// Throws MemoryFault.
vgpu_queue_saved save_waves(const Residents& residents, const vgpu_queue_info& queue,
                            AddressSpace& memory);

}  // namespace kfdkit::engine
