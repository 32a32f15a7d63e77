// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <cstdint>

#include "engine/isa/core.h"

namespace kfdkit::engine {

// What a dispatch packet asks the shader core to run. The values come from the client, and are not
// trusted.
struct Grid {
  isa::Dispatch dispatch;
  std::array<uint64_t, 3> size = {};  // In work-items, counted from workgroup 0.
  isa::Dim3 first_workgroup = {};
  uint32_t scratch_waves = 0;  // How many waves the scratch memory has room for.
};

}  // namespace kfdkit::engine
