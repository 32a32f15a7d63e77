// SPDX-License-Identifier: MIT
//
// The elements of a formatted buffer, such as a HIP texture on linear memory. The descriptor says
// what they hold. Each of these takes a buffer step's scalar[0] and parameter, and throws WaveError
// for a format whose channels differ in width.
#pragma once

#include "engine/isa/wave.h"

namespace kfdkit::isa {

u32 element_bytes(const Wave& wave, const Step& step);

// The element in the rows at src[0] to four components at dst.
void unpack_element(Wave& wave, const Step& step);
// The components in src to an element in the four rows at dst.
void pack_element(Wave& wave, const Step& step);

}  // namespace kfdkit::isa
