// SPDX-License-Identifier: MIT
//
// What AQL and PM4 dispatches have in common.
#pragma once

#include <kfdkit/vgpu_engine.h>

#include "engine/base/bits.h"
#include "engine/schedule/grid.h"

namespace kfdkit::engine {

// A grid with the settings that belong to the queue's process.
inline Grid make_grid(const vgpu_queue_info& info) {
  Grid grid;
  grid.dispatch.lds_aperture = info.lds_aperture;
  grid.dispatch.scratch_aperture = info.scratch_aperture;
  grid.dispatch.scratch_base = info.scratch_base;
  return grid;
}

inline bool uses_scratch(const isa::Dispatch& dispatch) { return bit(dispatch.rsrc2, 0); }

// Takes the size of the scratch memory from a value of COMPUTE_TMPRING_SIZE.
inline void set_scratch(Grid& grid, uint32_t tmpring_size) {
  grid.scratch_waves = bits(tmpring_size, 11, 0);
  grid.dispatch.scratch_bytes_per_wave = bits(tmpring_size, 24, 12) * 1024;
}

}  // namespace kfdkit::engine
