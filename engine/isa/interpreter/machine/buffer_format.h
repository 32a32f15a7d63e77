// SPDX-License-Identifier: MIT
#pragma once

#include "engine/isa/interpreter/machine/wave.h"
#include "engine/isa/ops/element_format.h"

namespace kfdkit::isa {

// The format in the buffer descriptor that begins at this SGPR. Throws WaveError.
[[gnu::always_inline]] inline ElementFormat element_format(const Wave& wave, unsigned descriptor,
                                                           DescriptorRules rules) {
  const std::optional<ElementFormat> format = ElementFormat::of(wave.sgprs[descriptor + 3], rules);
  if (!format)
    throw WaveError{ShaderError::Kind::kIllegalInstruction, "the buffer's format is not supported"};
  return *format;
}

}  // namespace kfdkit::isa
