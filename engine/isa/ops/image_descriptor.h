// SPDX-License-Identifier: MIT
//
// An image descriptor is eight SGPRs that give an image's address, type, size, layout and format.
//
// An image with a linear layout lies in memory as on a GPU. A tiled one does not: here its rows
// follow each other too, which always fits in the memory that the true layout takes.
#pragma once

#include <array>
#include <optional>

#include "engine/isa/ops/element_format.h"
#include "engine/isa/ops/image_address.h"

namespace kfdkit::isa {

// The place of an element in an image: x, y, z or the layer, and the mip level.
using Texel = std::array<u32, 4>;

struct Image {
  // Throws UnsupportedDescriptor.
  static Image read(const u32* words, DescriptorRules rules);
  static ImageType type_in(const u32* words);

  // Returns nothing for a texel outside the image. It ignores coordinates that the type lacks.
  std::optional<u64> address_of(const Texel& texel) const;
  // What image_get_resinfo gives: the size of a level, and then the number of levels.
  ElementFormat::Dwords size_of_level(u32 level) const;

  ElementFormat format;
  ImageType type = ImageType::k1D;
  std::array<u32, 3> size = {};  // Width, height, and depth or layers. Zero if nothing is bound.
  u64 base = 0;
  u32 pitch = 0;  // Elements from one row to the next.
};

}  // namespace kfdkit::isa
