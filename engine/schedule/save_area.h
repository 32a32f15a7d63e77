// SPDX-License-Identifier: MIT
//
// Moves a grid's resident waves to the queue's context-save area and back, in the layout that AMD's
// debugger library (amd-dbgapi) reads and edits.
#pragma once

#include <kfdkit/vgpu_engine.h>

#include <functional>
#include <span>

#include "engine/queue/progress.h"
#include "engine/schedule/grid.h"

namespace kfdkit::engine {

// All three throw MemoryFault if the area is not mapped.

// Returns how much of the area the waves take.
SavedSizes write_waves(std::span<const isa::WorkgroupState> workgroups, const Grid& grid,
                       const vgpu_queue_info& queue, AddressSpace& memory);

// Writes the first four words of the area's header, which say where the waves are.
void write_save_area_header(SavedSizes sizes, const vgpu_queue_info& queue, AddressSpace& memory);

// Calls `visit` for each saved workgroup, with a state that lasts only for that call and whose
// placement has no size. The client may have changed the area: this throws QueueError if its
// structure is broken, and leaves it to the caller to check the placement and the registers.
void read_waves(SavedSizes sizes, const Grid& grid, const vgpu_queue_info& queue,
                AddressSpace& memory, const std::function<void(const isa::WorkgroupState&)>& visit);

}  // namespace kfdkit::engine
