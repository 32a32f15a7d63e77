// SPDX-License-Identifier: MIT
#include "engine/isa/ops/element_format.h"

#include <algorithm>

#include "engine/isa/ops/floating_point.h"

namespace kfdkit::isa {

std::optional<ElementFormat> ElementFormat::of(u32 word, DescriptorRules rules) {
  struct Shape {
    u32 channels;
    u32 bits;
    u32 data_format;
    u32 first_unified_format;
  };
  static constexpr Shape kShapes[] = {
      {1, 8, 1, 1},   {1, 16, 2, 7},   {2, 8, 3, 14},   {1, 32, 4, 20},  {2, 16, 5, 23},
      {4, 8, 10, 56}, {2, 32, 11, 62}, {4, 16, 12, 65}, {3, 32, 13, 72}, {4, 32, 14, 75}};

  const bool unified = rules.has_unified_format;
  const u32 format = word >> 12 & 0x7f;  // FORMAT, or DATA_FORMAT above NUM_FORMAT.
  if ((unified ? format : format >> 3) == 0)
    return ElementFormat(word, 0, 0, 0);
  for (const Shape& shape : kShapes) {
    const u32 lowest = shape.bits == 32 ? kUnsigned : kUnsignedNormal;
    const u32 highest = shape.bits == 8 ? kSigned : kFloat;
    // Unified formats number the kinds of each shape without the gap before kFloat.
    const u32 place = lowest + format - shape.first_unified_format;
    const u32 kind = unified ? place + (place > kSigned) : format & 7;
    const bool has_shape =
        unified ? format >= shape.first_unified_format : format >> 3 == shape.data_format;
    if (has_shape && kind >= lowest && kind <= highest && kind != kSigned + 1)
      return ElementFormat(word, shape.channels, shape.bits, kind);
  }
  return std::nullopt;
}

ElementFormat::Dwords ElementFormat::unpack(const Dwords& element) const {
  Dwords components = {};
  for (unsigned i = 0; i < components.size(); ++i) {
    const u32 channel = selector(i) - kFirstChannel;
    if (selector(i) == kOne && channels_ != 0)
      components[i] = kind_ == kUnsigned || kind_ == kSigned ? 1 : std::bit_cast<u32>(1.0F);
    else if (channel < channels_)
      components[i] = widen(element[channel * bits_ / 32] >> channel * bits_ % 32 & mask());
  }
  return components;
}

ElementFormat::Dwords ElementFormat::pack(const Dwords& components) const {
  Dwords element = {};
  u32 stored_channels = 0;  // If several components select one channel, the first is stored.
  for (unsigned i = 0; i < components.size(); ++i) {
    const u32 channel = selector(i) - kFirstChannel;
    if (channel >= channels_ || (stored_channels >> channel & 1) != 0)
      continue;
    element[channel * bits_ / 32] |= (narrow(components[i]) & mask()) << channel * bits_ % 32;
    stored_channels |= 1U << channel;
  }
  return element;
}

u32 ElementFormat::widen(u32 channel) const {
  if (bits_ == 32)
    return channel;
  if (kind_ == kFloat)
    return std::bit_cast<u32>(portable::widen_half(channel));
  const i32 value = static_cast<i32>(channel) > largest() ? channel | ~mask() : channel;
  if (kind_ >= kUnsigned)
    return value;
  return std::bit_cast<u32>(std::max(value, smallest()) / scale());
}

u32 ElementFormat::narrow(u32 component) const {
  const auto real = std::bit_cast<float>(component);
  if (bits_ == 32)
    return component;
  if (kind_ == kFloat)
    return portable::narrow_to_half(real);
  if (kind_ == kUnsigned)
    return std::min(component, mask());
  if (kind_ == kSigned)
    return std::clamp<i32>(component, smallest(), largest());
  return std::isnan(real) ? 0
                          : std::lrint(std::clamp<float>(real * scale(), smallest(), largest()));
}

}  // namespace kfdkit::isa
