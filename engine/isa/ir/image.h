// SPDX-License-Identifier: MIT
//
// The nodes that read the descriptors of images, samplers and formatted buffers. None of them
// touches memory: a sample becomes a FindTap, an Access and an AddTap for each of its taps. All
// their vector operands are temporaries, unless a comment says otherwise.
#pragma once

#include "engine/isa/ir/value.h"
#include "engine/isa/ops/sampler.h"

namespace kfdkit::isa::ir {

// Applies one of the conversions of ElementFormat to four dwords.
struct ConvertElement {
  enum class Conversion : uint8_t { kUnpack, kPack, kToHalves, kFromHalves };

  Conversion conversion;
  Value descriptor;  // Four SGPRs for a buffer, or eight for an image.
  DescriptorRules rules;
  Value result;
  Value source;
};

// Reads the address of an instruction that leaves it to the image's type how many registers that
// has. As with ReadIndexed, a register past the wave's last one gives v0.
struct ReadImageAddress {
  Value result;  // x, y, z or the layer, and the level.
  Value descriptor;
  uint16_t first;  // The operand code of a VGPR.
  ImageAddressForm form;
};

// Image::size_of_level().
struct ReadImageSize {
  Value result;
  Value descriptor;
  DescriptorRules rules;
  Value level;  // May be a VGPR.
};

struct Sampling {
  Value image;    // Eight SGPRs.
  Value sampler;  // Four SGPRs.
  DescriptorRules rules;
  Sampler::Use use;
};

// Sampler::find_tap().
struct FindTap {
  Sampling sampling;
  uint8_t number;
  Value tap;          // The result: the four dwords of a Texel, and the weight.
  Value coordinates;  // Three floats.
};

// Adds a tap to a sample: the element that was loaded for it, or else the border's colour.
struct AddTap {
  Sampling sampling;
  bool begins_sample;  // `result` and `sum` start from zero.
  Value result;        // Four components. A tap without weight leaves them as they are.
  Value sum;           // A TapSum, which only these nodes read and write.
  Value tap;
  Value element;
};

}  // namespace kfdkit::isa::ir
