// SPDX-License-Identifier: MIT
// Looks up facts about a GPU's instruction set in <kfdkit/gpu_targets.h>. A real GPU may be newer
// than that table, so every caller must handle an unknown target.
#pragma once

#include <kfdkit/gpu_targets.h>

#include <string_view>

#include "common/gfx.h"

namespace kfdctl {

using kfdkit::Gfx;

// Null for an unknown target.
inline const kfdkit_target* find_target(Gfx gfx) { return kfdkit_find_target(gfx.version); }

// False for an unknown target.
inline bool has_trait(Gfx gfx, kfdkit_target_trait trait) {
  const kfdkit_target* target = find_target(gfx);
  return target && kfdkit_target_has(target, trait);
}

// Whether code that was compiled for `processor`, such as "gfx90a" or "gfx10-3-generic", runs on
// `gpu`. The runtime compiles SPIR-V for whatever GPU it finds.
inline bool processor_fits(std::string_view processor, Gfx gpu) {
  const kfdkit_target* target = find_target(gpu);
  return processor == gpu.name() || processor == "amdgcnspirv" ||
         (target && target->generic && processor == target->generic);
}

}  // namespace kfdctl
