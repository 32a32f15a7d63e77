// SPDX-License-Identifier: MIT
//
// The elements of an image or of a formatted buffer. In memory, an element has one to four channels
// of up to 32 bits, the first in its lowest bits. In registers, it has four components of 32 bits.
#pragma once

#include <array>

#include "engine/isa/ops/buffer_descriptor.h"

namespace kfdkit::isa {

// Thrown for a descriptor that asks for something that is not implemented.
struct UnsupportedDescriptor {
  const char* feature;
  const char* field;  // As AMD's manuals name it.
  u32 value;
};

class ElementFormat {
 public:
  using Dwords = std::array<u32, 4>;

  // These read the format from a descriptor. They throw UnsupportedDescriptor.
  static ElementFormat of_buffer(const u32* words, DescriptorRules rules);
  static ElementFormat of_image(const u32* words, DescriptorRules rules);

  u32 bytes() const;  // Zero if nothing is bound.
  bool is_integer() const;
  u32 one() const;  // The number 1 as a component: an integer or a float.

  Dwords unpack(const Dwords& element) const;
  Dwords pack(const Dwords& components) const;
  // What pack() does, for a store. Throws UnsupportedDescriptor if the format is read-only.
  Dwords pack_for_store(const Dwords& components) const;
  // Between components of 32 bits and those of a d16 instruction, each in the low half of a dword.
  Dwords to_halves(const Dwords& components) const;
  Dwords from_halves(const Dwords& halves) const;

 private:
  // The values of NUM_FORMAT.
  enum Kind : u32 {
    kUnsignedNormal,
    kSignedNormal,
    kUnsignedScaled,
    kSignedScaled,
    kUnsigned,
    kSigned,
    kFloat = 7,
    kSrgb = 9,
  };
  // The values of DST_SEL, which says what each component holds. Zero means the constant 0.
  enum Selector : u32 { kOne = 1, kFirstChannel = 4 };
  using Widths = std::array<uint8_t, 4>;  // The bits of each channel, or zero if it is absent.
  struct Shape;
  struct Channel;

  static const std::array<Shape, 16> kShapes;

  ElementFormat(u32 selectors, Widths widths, u32 kind)
      : selectors_(selectors), widths_(widths), kind_(kind) {}
  static ElementFormat of_two_fields(u32 selectors, u32 data_format, u32 kind);
  static ElementFormat of_one_field(u32 selectors, u32 format);

  u32 selector(unsigned component) const { return selectors_ >> 3 * component & 7; }
  Channel channel_of(unsigned component) const;

  u32 selectors_;
  Widths widths_;
  u32 kind_;
};

}  // namespace kfdkit::isa
