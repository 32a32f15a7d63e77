// SPDX-License-Identifier: MIT
//
// The elements of a formatted buffer, such as a HIP texture on linear memory. In memory, an element
// has one to four channels of 8, 16 or 32 bits. In registers, it has four components of 32 bits.
#pragma once

#include <array>
#include <optional>

#include "engine/isa/ops/buffer_descriptor.h"

namespace kfdkit::isa {

class ElementFormat {
 public:
  using Dwords = std::array<u32, 4>;

  // Reads the format from the last dword of a buffer descriptor. Returns nothing for one that is
  // reserved, or whose channels differ in width.
  static std::optional<ElementFormat> of(u32 word, DescriptorRules rules);

  u32 bytes() const { return channels_ * bits_ / 8; }  // Zero if no buffer is bound.

  Dwords unpack(const Dwords& element) const;
  Dwords pack(const Dwords& components) const;

 private:
  // The values of NUM_FORMAT. The odd ones are signed.
  enum Kind : u32 { kUnsignedNormal, kSignedNormal, kUnsigned = 4, kSigned, kFloat = 7 };
  // The values of DST_SEL, which says what each component holds. Zero means the constant 0.
  enum Selector : u32 { kOne = 1, kFirstChannel = 4 };

  ElementFormat(u32 word, u32 channels, u32 bits, u32 kind)
      : word_(word), channels_(channels), bits_(bits), kind_(kind) {}

  u32 selector(unsigned component) const { return word_ >> 3 * component & 7; }
  u32 mask() const { return ~0U >> (32 - bits_); }
  bool is_signed() const { return kind_ % 2 != 0; }
  i32 largest() const { return mask() >> is_signed(); }
  i32 smallest() const { return is_signed() ? -largest() - (kind_ != kSignedNormal) : 0; }
  float scale() const { return kind_ <= kSignedNormal ? largest() : 1; }

  u32 widen(u32 channel) const;
  u32 narrow(u32 component) const;

  u32 word_;
  u32 channels_;
  u32 bits_;  // Of each channel.
  u32 kind_;
};

}  // namespace kfdkit::isa
