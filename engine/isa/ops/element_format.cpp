// SPDX-License-Identifier: MIT
#include "engine/isa/ops/element_format.h"

#include <algorithm>
#include <cmath>

#include "engine/isa/ops/conversion.h"

namespace kfdkit::isa {
namespace {

// The transfer function of IEC 61966-2-1.
float srgb_to_linear(double encoded) {
  return encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
}

}  // namespace

// A value of DATA_FORMAT, and the kinds of number that it can hold.
struct ElementFormat::Shape {
  u32 data_format;
  Widths widths;
  u32 kinds;  // A bit for each Kind but kSrgb.
  // With one FORMAT field, the kinds are numbered in order from here, and sRGB lies apart.
  u32 first_format;
  u32 srgb_format = 0;
};

// AMD's names for the packed formats, such as 2_10_10_10, begin with the last channel.
const std::array<ElementFormat::Shape, 16> ElementFormat::kShapes = [] {
  constexpr u32 kFixed = (2 << kSigned) - 1;
  constexpr u32 kAny = kFixed | 1 << kFloat;
  constexpr u32 kWide = 1 << kUnsigned | 1 << kSigned | 1 << kFloat;
  constexpr u32 kColour = 1 << kUnsignedNormal;
  return std::array<Shape, 16>{{
      {1, {8}, kFixed, 1, 128},
      {2, {16}, kAny, 7},
      {3, {8, 8}, kFixed, 14, 129},
      {4, {32}, kWide, 20},
      {5, {16, 16}, kAny, 23},
      {8, {2, 10, 10, 10}, kFixed, 44},
      {9, {10, 10, 10, 2}, kFixed, 50},
      {10, {8, 8, 8, 8}, kFixed, 56, 130},
      {11, {32, 32}, kWide, 62},
      {12, {16, 16, 16, 16}, kAny, 65},
      {13, {32, 32, 32}, kWide, 72},
      {14, {32, 32, 32, 32}, kWide, 75},
      {16, {5, 6, 5}, kColour, 133},
      {17, {5, 5, 5, 1}, kColour, 134},
      {18, {1, 5, 5, 5}, kColour, 135},
      {19, {4, 4, 4, 4}, kColour, 136},
  }};
}();

// Where a channel lies in its element, and how its number is coded.
struct ElementFormat::Channel {
  u32 first_bit = 0;
  u32 bits = 0;  // Zero if there is no such channel.
  u32 kind = 0;

  u32 mask() const { return ~0U >> (32 - bits); }
  bool is_signed() const {
    return kind == kSignedNormal || kind == kSignedScaled || kind == kSigned;
  }
  i32 largest() const { return mask() >> is_signed(); }
  i32 smallest() const { return is_signed() ? -largest() - (kind != kSignedNormal) : 0; }
  float scale() const { return kind == kUnsignedScaled || kind == kSignedScaled ? 1 : largest(); }

  u32 widen(u32 stored) const {
    if (bits == 32)
      return stored;
    if (kind == kFloat)
      return std::bit_cast<u32>(portable::widen_half(stored));
    if (kind == kSrgb)
      return std::bit_cast<u32>(srgb_to_linear(stored / double{scale()}));
    const i32 value = static_cast<i32>(stored) > largest() ? stored | ~mask() : stored;
    if (kind >= kUnsigned)
      return value;
    return std::bit_cast<u32>(std::max(value, smallest()) / scale());
  }

  // For sRGB this is right only for 0 and 1, which is all that a border colour needs.
  u32 narrow(u32 component) const {
    const auto real = std::bit_cast<float>(component);
    if (bits == 32)
      return component;
    if (kind == kFloat)
      return portable::narrow_to_half(real);
    if (kind == kUnsigned)
      return std::min(component, mask());
    if (kind == kSigned)
      return std::clamp<i32>(component, smallest(), largest());
    return std::isnan(real) ? 0
                            : std::lrint(std::clamp<float>(real * scale(), smallest(), largest()));
  }
};

ElementFormat ElementFormat::of_buffer(const u32* words, DescriptorRules rules) {
  const u32 format = words[3] >> 12 & 0x7f;
  return rules.has_unified_format ? of_one_field(words[3], format)
                                  : of_two_fields(words[3], format >> 3, format & 7);
}

ElementFormat ElementFormat::of_image(const u32* words, DescriptorRules rules) {
  return rules.has_unified_format
             ? of_one_field(words[3], words[1] >> 20 & 0x1ff)
             : of_two_fields(words[3], words[1] >> 20 & 0x3f, words[1] >> 26 & 0xf);
}

ElementFormat ElementFormat::of_two_fields(u32 selectors, u32 data_format, u32 kind) {
  if (data_format == 0)
    return {0, {}, 0};
  const auto* shape = std::ranges::find(kShapes, data_format, &Shape::data_format);
  if (shape == kShapes.end())
    throw UnsupportedDescriptor{"this format", "DATA_FORMAT", data_format};
  if (kind == kSrgb ? shape->srgb_format == 0 : (shape->kinds >> kind & 1) == 0)
    throw UnsupportedDescriptor{"this format", "NUM_FORMAT", kind};
  return {selectors, shape->widths, kind};
}

ElementFormat ElementFormat::of_one_field(u32 selectors, u32 format) {
  if (format == 0)
    return {0, {}, 0};
  for (const Shape& shape : kShapes) {
    if (format == shape.srgb_format)
      return {selectors, shape.widths, kSrgb};
    u32 next = shape.first_format;
    for (u32 kinds = shape.kinds; kinds != 0 && next <= format; kinds &= kinds - 1) {
      if (next++ == format)
        return {selectors, shape.widths, static_cast<u32>(std::countr_zero(kinds))};
    }
  }
  throw UnsupportedDescriptor{"this format", "FORMAT", format};
}

u32 ElementFormat::bytes() const { return (widths_[0] + widths_[1] + widths_[2] + widths_[3]) / 8; }

bool ElementFormat::is_integer() const { return kind_ == kUnsigned || kind_ == kSigned; }

u32 ElementFormat::one() const { return is_integer() ? 1 : std::bit_cast<u32>(1.0F); }

ElementFormat::Channel ElementFormat::channel_of(unsigned component) const {
  if (selector(component) < kFirstChannel)
    return {};
  const u32 number = selector(component) - kFirstChannel;
  const bool is_linear_alpha = kind_ == kSrgb && number == 3;
  Channel channel = {.bits = widths_[number], .kind = is_linear_alpha ? kUnsignedNormal : kind_};
  for (unsigned i = 0; i < number; ++i)
    channel.first_bit += widths_[i];
  return channel;
}

ElementFormat::Dwords ElementFormat::unpack(const Dwords& element) const {
  Dwords components = {};
  for (unsigned i = 0; i < components.size(); ++i) {
    const Channel channel = channel_of(i);
    if (channel.bits != 0)
      components[i] =
          channel.widen(element[channel.first_bit / 32] >> channel.first_bit % 32 & channel.mask());
    else if (selector(i) == kOne)
      components[i] = one();
  }
  return components;
}

ElementFormat::Dwords ElementFormat::pack(const Dwords& components) const {
  Dwords element = {};
  u32 stored = 0;  // By selector. If several components select one channel, the first is stored.
  for (unsigned i = 0; i < components.size(); ++i) {
    const Channel channel = channel_of(i);
    if (channel.bits == 0 || (stored >> selector(i) & 1) != 0)
      continue;
    element[channel.first_bit / 32] |= (channel.narrow(components[i]) & channel.mask())
                                       << channel.first_bit % 32;
    stored |= 1U << selector(i);
  }
  return element;
}

ElementFormat::Dwords ElementFormat::pack_for_store(const Dwords& components) const {
  if (kind_ == kSrgb)
    throw UnsupportedDescriptor{"a store to an sRGB image", "NUM_FORMAT", kSrgb};
  return pack(components);
}

// Integers saturate. A channel of f32 is truncated, and any other is rounded to nearest.
ElementFormat::Dwords ElementFormat::to_halves(const Dwords& components) const {
  const Channel half = {.bits = 16, .kind = is_integer() ? kind_ : kFloat};
  const bool truncates = kind_ == kFloat && widths_[0] == 32;
  Dwords halves;
  std::ranges::transform(components, halves.begin(), [&](u32 component) {
    return truncates ? portable::half_towards_zero(std::bit_cast<float>(component))
                     : half.narrow(component) & half.mask();
  });
  return halves;
}

ElementFormat::Dwords ElementFormat::from_halves(const Dwords& halves) const {
  const Channel half = {.bits = 16, .kind = is_integer() ? kind_ : kFloat};
  Dwords components;
  std::ranges::transform(halves, components.begin(),
                         [&](u32 bits) { return half.widen(bits & half.mask()); });
  return components;
}

}  // namespace kfdkit::isa
