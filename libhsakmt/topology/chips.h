// SPDX-License-Identifier: MIT
// What the thunk derives from the project's tables of chips (gpu_chips.h) and targets
// (gpu_targets.h).
#pragma once

#include <hsakmt/hsakmttypes.h>
#include <kfdkit/gpu_targets.h>

#include <cstdint>
#include <optional>
#include <string>

#include "common/gfx.h"

namespace hsakmt {

using kfdkit::Gfx;

// A GPU's gfx version, or 0 if neither the driver nor the table of chips knows it. `reported` is
// the driver's gfx_target_version, which is 0 before Linux 5.15.
Gfx identify_gfx(uint16_t device_id, Gfx reported);

// The AMDName of a GPU node. Programs show and match these names, so they are spelled as in AMD's
// libhsakmt, from which gpu_chips.h takes them.
std::string amd_name(uint16_t device_id, Gfx gfx);

// The layout of the memory into which a compute queue's waves are saved when it is preempted. Each
// compute die has a part of its own, which starts with the control stack. After the last die's part
// come the areas for a debugger, also one for each die. All sizes are in bytes.
struct SaveAreaLayout {
  uint32_t control_stack = 0;
  uint32_t per_die = 0;  // includes the control stack
  uint32_t debug = 0;
  uint32_t dies = 0;

  uint64_t total() const;
  bool operator==(const SaveAreaLayout&) const = default;
};

// Newer drivers report the sizes that they insist on, and those win over our own calculation. A
// reported size is 0 if the driver reports none.
SaveAreaLayout save_area_layout(const kfdkit_target& target, const HsaNodeProperties& node,
                                uint32_t reported_per_die, uint32_t reported_control_stack);
// For a target whose save area some drivers make too small, the layout that they insist on.
std::optional<SaveAreaLayout> undersized_save_area_layout(const kfdkit_target& target,
                                                          const HsaNodeProperties& node);

}  // namespace hsakmt
