// SPDX-License-Identifier: MIT
//
// A sampler descriptor is four SGPRs that say how an image is read at floating-point coordinates. A
// sample is a weighted sum of up to eight texels, its taps: two neighbours along each axis.
#pragma once

#include <array>

#include "engine/isa/ops/image_descriptor.h"

namespace kfdkit::isa {

// Bit n of a tap's number chooses the upper of the two neighbours along axis n.
inline constexpr unsigned kMaxTaps = 8;

struct Tap {
  // The x of a tap that reads no texel, because it is in the border or has no weight.
  static constexpr u32 kNowhere = ~0U;

  Texel texel = {kNowhere};
  float weight = 0;
};

class Sampler {
 public:
  // What an instruction adds to the descriptor.
  struct Use {
    bool is_unnormalized = false;  // Coordinates count texels, whatever the descriptor says.
    bool is_gather = false;  // The taps are the four of a linear filter, and each has the weight 1.
  };

  // Throws UnsupportedDescriptor.
  Sampler(const u32* words, DescriptorRules rules, const Image& image, Use use);

  // Whether this tap has a weight at any coordinates.
  bool uses_tap(unsigned number) const;
  // `coordinates` are x, y, and z or the layer.
  Tap find_tap(const std::array<float, 3>& coordinates, unsigned number) const;
  ElementFormat::Dwords border_colour() const;

 private:
  // The values of CLAMP_X, CLAMP_Y and CLAMP_Z, less their lowest bit, which asks for mirroring.
  enum class Edge : uint8_t { kRepeat, kLastTexel, kHalfBorder, kBorder };
  // The values of BORDER_COLOR_TYPE.
  enum class Border : uint8_t { kTransparentBlack, kOpaqueBlack, kOpaqueWhite, kFromTable };

  struct Axis {
    u32 size = 1;
    Edge edge = Edge::kLastTexel;
    bool mirrors = false;
    bool is_linear = false;

    // Brings an index into the image, or gives Tap::kNowhere for one in the border.
    u32 resolve(i64 index) const;
  };
  // The two texels around a coordinate.
  struct Neighbours {
    std::array<u32, 2> indices;
    float upper_weight;
  };

  Neighbours neighbours(const Axis& axis, float coordinate) const;

  Image image_;
  std::array<Axis, 3> axes_;
  Border border_;
  bool is_normalized_;
  bool truncates_;
  bool is_gather_;
};

// The running sum of a sample's taps.
struct TapSum {
  // Adds a tap with a weight other than zero. One with the weight 1 is the whole sample, and comes
  // through bit for bit, as integers must.
  ElementFormat::Dwords add(const ElementFormat::Dwords& components, float weight);

  std::array<double, 4> exact = {};
};

}  // namespace kfdkit::isa
