// SPDX-License-Identifier: MIT
//
// The address of an image instruction is a list of registers: any gradients, then the coordinates
// that the type of image has, and then any mip level. This file says which register holds what.
#pragma once

#include <array>
#include <optional>

#include "engine/isa/lanes.h"

namespace kfdkit::isa {

// The values of an instruction's DIM, and of the low three bits of a descriptor's TYPE.
enum class ImageType : uint8_t {
  k1D,
  k2D,
  k3D,
  kCube,
  k1DArray,
  k2DArray,
  kMultisample,
  kMultisampleArray,
};

constexpr bool has_layers(ImageType type) {
  return type == ImageType::k1DArray || type == ImageType::k2DArray;
}
// Without the layers.
constexpr unsigned dimensions_of(ImageType type) {
  return type == ImageType::k3D ? 3 : type == ImageType::k1D || type == ImageType::k1DArray ? 1 : 2;
}

// What an instruction says about its address.
struct ImageAddressForm {
  enum class Gradients : uint8_t { kNone, kDwords, kHalves };

  Gradients gradients = Gradients::kNone;
  bool has_level = false;
  bool has_layer = true;    // If the image has layers. Otherwise the first is meant.
  bool has_halves = false;  // The coordinates and the level have 16 bits each.
};

// A dword or half a dword, in the register at this place of the list.
struct ImageAddressPart {
  unsigned place;
  unsigned shift;
  unsigned bits;
};

// Where x, y, z or the layer, and the level are. One that is absent counts as zero.
inline std::array<std::optional<ImageAddressPart>, 4> image_address_parts(ImageType type,
                                                                          ImageAddressForm form) {
  using enum ImageAddressForm::Gradients;
  const unsigned dimensions = dimensions_of(type);
  // There are two gradients, and each begins in a register of its own.
  const unsigned gradient = form.gradients == kDwords   ? dimensions
                            : form.gradients == kHalves ? (dimensions + 1) / 2
                                                        : 0;
  const bool is_present[] = {
      true, dimensions > 1, dimensions > 2 || (has_layers(type) && form.has_layer), form.has_level};
  const unsigned bits = form.has_halves ? 16 : 32;

  std::array<std::optional<ImageAddressPart>, 4> parts;
  unsigned next_bit = 2 * gradient * 32;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!is_present[i])
      continue;
    parts[i] = {next_bit / 32, next_bit % 32, bits};
    next_bit += bits;
  }
  return parts;
}

}  // namespace kfdkit::isa
