// SPDX-License-Identifier: MIT
#include "engine/isa/host/buffer_format.h"

#include <algorithm>

#include "engine/isa/host/float_ops.h"
#include "engine/isa/host/host.h"

namespace kfdkit::isa {
namespace {

class ElementFormat {
 public:
  static constexpr unsigned kComponents = 4;

  ElementFormat(const Wave& wave, const Step& step) : word_(wave.sgprs[step.scalar[0].index + 3]) {
    const bool gfx10 = (step.parameter & kBufferNamesCheck) != 0;
    const u32 joint = word_ >> 12 & 0x7f;
    if ((gfx10 ? joint : joint >> 3) == 0)  // An unbound buffer has no channels.
      return;
    for (const Shape& shape : kShapes) {
      const u32 place = joint - shape.first_on_gfx10;
      const u32 lowest = shape.bits == 32 ? kUnsigned : kUnsignedNormal;
      const u32 highest = shape.bits == 8 ? kSigned : kFloat;
      // gfx10 numbers the kinds of each shape without gaps.
      const u32 kind = !gfx10 ? joint & 7 : lowest + place + (lowest + place > kSigned);
      if ((gfx10 ? joint >= shape.first_on_gfx10 : joint >> 3 == shape.on_gfx9) && kind >= lowest &&
          kind <= highest && kind != kSigned + 1) {
        channels_ = shape.channels;
        bits_ = shape.bits;
        kind_ = kind;
        return;
      }
    }
    throw WaveError{ShaderError::Kind::kIllegalInstruction, "the buffer's format is not supported"};
  }

  u32 bytes() const { return channels_ * bits_ / 8; }

  u32 component(const Row* element, unsigned lane, unsigned index) const {
    if (selector(index) == kOne && channels_ != 0)
      return kind_ == kUnsigned || kind_ == kSigned ? 1 : std::bit_cast<u32>(1.0F);
    const u32 channel = selector(index) - kFirstChannel;
    if (channel >= channels_)
      return 0;
    return widen(element[channel * bits_ / 32].lane[lane] >> channel * bits_ % 32 & mask());
  }

  void add_component(Row* element, unsigned lane, unsigned index, u32 value) const {
    const u32 channel = selector(index) - kFirstChannel;
    // Loads may show a channel in several components. The first of them is stored.
    for (unsigned earlier = 0; earlier < index; ++earlier) {
      if (selector(earlier) == selector(index))
        return;
    }
    if (channel < channels_)
      element[channel * bits_ / 32].lane[lane] |= (narrow(value) & mask()) << channel * bits_ % 32;
  }

 private:
  // Those of an odd number are signed.
  enum Kind : u32 { kUnsignedNormal, kSignedNormal, kUnsigned = 4, kSigned, kFloat = 7 };
  enum Selector : u32 { kOne = 1, kFirstChannel = 4 };

  struct Shape {
    u32 channels, bits, on_gfx9, first_on_gfx10;
  };
  static constexpr Shape kShapes[] = {
      {1, 8, 1, 1},   {1, 16, 2, 7},   {2, 8, 3, 14},   {1, 32, 4, 20},  {2, 16, 5, 23},
      {4, 8, 10, 56}, {2, 32, 11, 62}, {4, 16, 12, 65}, {3, 32, 13, 72}, {4, 32, 14, 75}};

  u32 selector(unsigned index) const { return word_ >> 3 * index & 7; }
  u32 mask() const { return ~0U >> (32 - bits_); }
  bool is_signed() const { return kind_ % 2 != 0; }
  i32 largest() const { return mask() >> is_signed(); }
  i32 smallest() const { return is_signed() ? -largest() - (kind_ != kSignedNormal) : 0; }
  float scale() const { return kind_ <= kSignedNormal ? largest() : 1; }

  u32 widen(u32 raw) const {
    if (bits_ == 32)
      return raw;
    if (kind_ == kFloat)
      return std::bit_cast<u32>(portable::widen_half(raw));
    const i32 value = static_cast<i32>(raw) > largest() ? raw | ~mask() : raw;
    if (kind_ >= kUnsigned)
      return value;
    return std::bit_cast<u32>(std::max(value, smallest()) / scale());
  }

  u32 narrow(u32 value) const {
    const auto real = std::bit_cast<float>(value);
    if (bits_ == 32)
      return value;
    if (kind_ == kFloat)
      return portable::narrow_to_half(real);
    if (kind_ == kUnsigned)
      return std::min(value, mask());
    if (kind_ == kSigned)
      return std::clamp<i32>(value, smallest(), largest());
    return std::isnan(real) ? 0
                            : std::lrint(std::clamp<float>(real * scale(), smallest(), largest()));
  }

  const u32 word_;
  u32 channels_ = 0;
  u32 bits_ = 0;
  u32 kind_ = 0;
};

}  // namespace

u32 element_bytes(const Wave& wave, const Step& step) { return ElementFormat(wave, step).bytes(); }

void unpack_element(Wave& wave, const Step& step) {
  const ElementFormat format(wave, step);
  for_each_lane(wave.exec(), [&](unsigned lane) {
    for (unsigned i = 0; i < ElementFormat::kComponents; ++i)
      wave.rows[step.dst + i].lane[lane] = format.component(&wave.rows[step.src[0]], lane, i);
  });
}

void pack_element(Wave& wave, const Step& step) {
  const ElementFormat format(wave, step);
  std::fill_n(&wave.rows[step.dst], ElementFormat::kComponents, Row{});
  for_each_lane(wave.exec(), [&](unsigned lane) {
    for (unsigned i = 0; i < ElementFormat::kComponents; ++i)
      format.add_component(&wave.rows[step.dst], lane, i, wave.rows[step.src[i]].lane[lane]);
  });
}

}  // namespace kfdkit::isa
