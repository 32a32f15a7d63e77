// SPDX-License-Identifier: MIT
//
// How many workgroups a GPU holds at a time. The engine admits no more than a real GPU would, for
// two reasons. A kernel that needs too many resident workgroups hangs here as it does on a card.
// And the resident waves always fit the save area, which is as large as the GPU's registers and
// LDS.
#pragma once

#include <kfdkit/gpu_targets.h>

#include "engine/isa/core.h"

namespace kfdkit::engine {

inline uint32_t wave_lanes(const isa::Dispatch& dispatch) { return dispatch.wave32 ? 32 : 64; }

// Returns the number of waves in a workgroup. Throws QueueError if the workgroup has too many
// work-items or too much LDS.
uint32_t check_workgroup(const isa::Dispatch& dispatch, const kfdkit_target& target);

// How many workgroups of the dispatch fit `cus` compute units. Throws QueueError if none does.
uint32_t count_resident_workgroups(const isa::Dispatch& dispatch, const kfdkit_target& target,
                                   uint32_t cus);

}  // namespace kfdkit::engine
