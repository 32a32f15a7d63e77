// SPDX-License-Identifier: MIT
#include "engine/isa/ops/sampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kfdkit::isa {
namespace {

// The texture unit works with positions that have so many bits after the point.
constexpr unsigned kSubtexelBits = 8;
constexpr i64 kSubtexels = 1 << kSubtexelBits;

// A NaN counts as zero. A float beyond the limit is an even integer, as the limit is, so it lies at
// the same place in an image that repeats.
double finite_coordinate(float coordinate) {
  constexpr double kLimit = 0x1p32;
  return std::isnan(coordinate) ? 0 : std::clamp<double>(coordinate, -kLimit, kLimit);
}

void refuse_unsupported_sampler(const u32* words, DescriptorRules rules) {
  const u32 magnifying = words[2] >> 20 & 3;
  const u32 minifying = words[2] >> 22 & 3;
  const u32 skips_degamma = rules.images == ImageGeneration::kGfx10  ? words[0] >> 31
                            : rules.images == ImageGeneration::kGfx9 ? words[3] >> 12 & 1
                                                                     : 0;
  const std::pair<bool, UnsupportedDescriptor> refusals[] = {
      {magnifying > 1, {"anisotropic filtering", "XY_MAG_FILTER", magnifying}},
      {minifying != magnifying,
       {"a filter that depends on the level of detail", "XY_MIN_FILTER", minifying}},
      {(words[2] >> 24 & 3) == 3, {"this filter", "Z_FILTER", 3}},
      {(words[0] >> 29 & 3) != 0,
       {"a minimum or maximum filter", "FILTER_MODE", words[0] >> 29 & 3}},
      {(words[0] >> 19 & 1) != 0, {"this rounding of coordinates", "MC_COORD_TRUNC", 1}},
      {(words[0] >> 20 & 1) != 0, {"overriding the image's sRGB", "FORCE_DEGAMMA", 1}},
      {skips_degamma != 0, {"overriding the image's sRGB", "SKIP_DEGAMMA", 1}},
      {words[3] >> 30 == 3, {"a table of border colours", "BORDER_COLOR_TYPE", 3}},
  };
  for (const auto& [applies, refusal] : refusals) {
    if (applies)
      throw UnsupportedDescriptor(refusal);
  }
}

}  // namespace

Sampler::Sampler(const u32* words, DescriptorRules rules, const Image& image, Use use)
    : image_(image),
      border_(static_cast<Border>(words[3] >> 30)),
      is_normalized_(!use.is_unnormalized && (words[0] >> 15 & 1) == 0),
      truncates_((words[0] >> 27 & 1) != 0),
      is_gather_(use.is_gather) {
  if (image.size[0] == 0)
    return;
  refuse_unsupported_sampler(words, rules);
  const unsigned dimensions = dimensions_of(image.type);
  if (is_gather_ && dimensions != 2)
    throw UnsupportedDescriptor{"gathering from such an image", "the number of dimensions",
                                dimensions};

  const bool xy_is_linear = is_gather_ || (words[2] >> 20 & 1) != 0;
  const u32 z_filter = words[2] >> 24 & 3;  // The same as for x and y, nearest, or linear.
  for (unsigned i = 0; i < dimensions; ++i) {
    const u32 mode = words[0] >> 3 * i & 7;
    Axis& axis = axes_[i];
    axis = {.size = image.size[i],
            .edge = static_cast<Edge>(mode / 2),
            .mirrors = mode % 2 != 0,
            .is_linear = i == 2 && z_filter != 0 ? z_filter == 2 : xy_is_linear};
    if (axis.edge == Edge::kRepeat && !is_normalized_)  // Only normalised coordinates can repeat.
      axis.edge = Edge::kLastTexel;
    if (axis.is_linear && !is_gather_ && image.format.is_integer())
      throw UnsupportedDescriptor{"linear filtering of integers",
                                  i == 2 ? "Z_FILTER" : "XY_MAG_FILTER", i == 2 ? z_filter : 1};
  }
}

bool Sampler::uses_tap(unsigned number) const {
  for (unsigned i = 0; i < axes_.size(); ++i) {
    if ((number >> i & 1) != 0 && !axes_[i].is_linear)
      return false;
  }
  return image_.size[0] != 0;
}

u32 Sampler::Axis::resolve(i64 index) const {
  const i64 count = size;
  if (edge == Edge::kRepeat) {
    const i64 period = mirrors ? 2 * count : count;
    const i64 phase = (index % period + period) % period;
    return phase < count ? phase : period - 1 - phase;
  }
  if (mirrors && index < 0)
    index = ~index;
  if (edge == Edge::kLastTexel || (edge == Edge::kHalfBorder && !is_linear))
    return std::clamp<i64>(index, 0, count - 1);
  return index >= 0 && index < count ? index : Tap::kNowhere;
}

Sampler::Neighbours Sampler::neighbours(const Axis& axis, float coordinate) const {
  const double size = axis.size;
  double position = finite_coordinate(coordinate) * (is_normalized_ ? size : 1);
  if (axis.edge == Edge::kHalfBorder)  // So the border never has more than half of the weight.
    position = std::clamp(position, axis.mirrors ? -size : 0, size);
  position *= kSubtexels;

  if (!axis.is_linear) {
    const auto rounded = static_cast<i64>(std::floor(truncates_ ? position : position + 0.5));
    return {{axis.resolve(rounded >> kSubtexelBits), Tap::kNowhere}, 0};
  }
  const i64 from_centre = std::llrint(position) - kSubtexels / 2;
  const i64 lower = from_centre >> kSubtexelBits;
  const std::array indices = {axis.resolve(lower), axis.resolve(lower + 1)};
  const i64 fraction = indices[0] == indices[1] ? 0 : from_centre - lower * kSubtexels;
  return {indices, static_cast<float>(fraction) / kSubtexels};
}

Tap Sampler::find_tap(const std::array<float, 3>& coordinates, unsigned number) const {
  Tap tap = {.texel = {}, .weight = 1};
  bool is_in_border = false;
  for (unsigned i = 0; i < dimensions_of(image_.type); ++i) {
    const Neighbours around = neighbours(axes_[i], coordinates[i]);
    const unsigned upper = number >> i & 1;
    tap.texel[i] = around.indices[upper];
    is_in_border |= tap.texel[i] == Tap::kNowhere;
    if (!is_gather_)
      tap.weight *= upper != 0 ? around.upper_weight : 1 - around.upper_weight;
  }
  if (has_layers(image_.type))
    tap.texel[2] =
        std::clamp<i64>(std::llrint(finite_coordinate(coordinates[2])), 0, image_.size[2] - 1);
  if (is_in_border || tap.weight == 0)
    tap.texel[0] = Tap::kNowhere;
  return tap;
}

// The colour passes through the image's format, so an image without alpha has an opaque border.
ElementFormat::Dwords Sampler::border_colour() const {
  const ElementFormat& format = image_.format;
  const u32 colour = border_ == Border::kOpaqueWhite ? format.one() : 0;
  const u32 alpha = border_ == Border::kTransparentBlack ? 0 : format.one();
  return format.unpack(format.pack({colour, colour, colour, alpha}));
}

ElementFormat::Dwords TapSum::add(const ElementFormat::Dwords& components, float weight) {
  if (weight == 1)
    return components;
  ElementFormat::Dwords rounded;
  for (size_t i = 0; i < exact.size(); ++i) {
    exact[i] += double{weight} * std::bit_cast<float>(components[i]);
    rounded[i] = std::bit_cast<u32>(static_cast<float>(exact[i]));
  }
  return rounded;
}

}  // namespace kfdkit::isa
