// SPDX-License-Identifier: MIT
#pragma once

#include "engine/isa/interpreter/machine/wave.h"

namespace kfdkit::isa {

struct LocatedTexels {
  u64 lanes;  // The active ones whose texel is in the image.
  u32 bytes;  // Of an element. It may be zero if there is no such lane.
};

// Puts the addresses of an access with an ir::ImageAddress into row::kAddress. The step has the
// texels in src[0] and the descriptor in scalar[0]. Throws UnsupportedDescriptor.
LocatedTexels locate_texels(Wave& wave, const Step& step);

}  // namespace kfdkit::isa
