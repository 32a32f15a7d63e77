// SPDX-License-Identifier: MIT
#pragma once

#include <kfdkit/gpu_targets.h>
#include <kfdkit/vgpu_engine.h>

#include <stdexcept>

#include "common/gfx.h"

namespace kfdkit::engine {

// The queue's row of the table of targets. Its `emulation` is never null: this throws instead.
inline const kfdkit_target& target_of(const vgpu_queue_info& queue) {
  const kfdkit_target* target = kfdkit_find_target(queue.gfx_target_version);
  if (!target || !target->emulation)
    throw std::invalid_argument("the engine cannot emulate " +
                                Gfx{queue.gfx_target_version}.name());
  return *target;
}

inline bool has_isa_trait(const kfdkit_target& target, uint64_t trait) {
  return (target.emulation->isa_traits & trait) != 0;
}

inline bool has_packet_trait(const kfdkit_target& target, kfdkit_packet_trait trait) {
  return (target.emulation->packet_traits & trait) != 0;
}

}  // namespace kfdkit::engine
