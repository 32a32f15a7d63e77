// SPDX-License-Identifier: MIT
//
// How many registers each wave of a dispatch gets. Lowering, occupancy and the save area all take
// their numbers from here, so a wave is saved and loaded with the same registers.
#pragma once

#include <kfdkit/gpu_targets.h>

#include <algorithm>

#include "engine/base/bits.h"
#include "engine/isa/core.h"

namespace kfdkit::isa {

struct RegisterCounts {
  uint32_t agprs() const { return vgprs - first_agpr; }

  uint32_t vgprs_per_block;  // In each block that COMPUTE_PGM_RSRC1 counts.
  uint32_t vgprs;            // With the AGPRs, and rounded up as the target allocates them.
  uint32_t first_agpr;       // The VGPR that is also a0. Equal to `vgprs` if there are no AGPRs.
  uint32_t declared_sgprs;   // With VCC, FLAT_SCRATCH and XNACK_MASK.
};

// `target` must be one that is emulated.
inline RegisterCounts count_registers(const Dispatch& dispatch, const kfdkit_target& target) {
  const uint64_t traits = target.emulation->isa_traits;
  const bool unified = (traits & KFDKIT_ISA_UNIFIED_VGPRS) != 0;
  const uint32_t block = target.emulation->vgpr_block * (dispatch.wave32 ? 2 : 1);
  const uint32_t granule = (traits & KFDKIT_ISA_DOUBLE_VGPR_BLOCKS) != 0 ? 2 * block : block;
  const uint32_t declared = (bits(dispatch.rsrc1, 5, 0) + 1) * block;
  // The ACCUM_OFFSET field of COMPUTE_PGM_RSRC3. It may lie beyond the declared VGPRs.
  const uint32_t accum_offset = unified ? (bits(dispatch.rsrc3, 5, 0) + 1) * 4 : 0;
  const uint32_t vgprs = kfdkit_round_up(std::max(declared, accum_offset), granule);
  return {.vgprs_per_block = block,
          .vgprs = vgprs,
          .first_agpr = unified ? accum_offset : vgprs,
          .declared_sgprs = (bits(dispatch.rsrc1, 9, 6) + 1) * 8};
}

}  // namespace kfdkit::isa
