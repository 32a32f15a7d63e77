// SPDX-License-Identifier: MIT
//
// Builds image and sampler descriptors. The places of their fields are from AMD's ISA manuals and
// ROCr, and on purpose share nothing with the core.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace kfdkit::isa::test {

// A format's numbers before gfx10, and from then on.
struct FormatNumbers {
  uint32_t data_format;
  uint32_t num_format;
  uint32_t format;
};
inline constexpr FormatNumbers kR32Uint = {4, 4, 20};
inline constexpr FormatNumbers kR32Float = {4, 7, 22};
inline constexpr FormatNumbers kRg32Uint = {11, 4, 62};
inline constexpr FormatNumbers kRgba32Uint = {14, 4, 75};
inline constexpr FormatNumbers kRgba32Float = {14, 7, 77};

struct ImageSpec {
  enum Type : uint32_t { k1D = 8, k2D, k3D, kCube, k1DArray, k2DArray, kMultisample };

  Type type = k2D;
  FormatNumbers format = kR32Uint;
  uint32_t width = 1;
  uint32_t height = 1;
  uint32_t slices = 1;  // The depth, or the layers of the whole array.
  uint32_t pitch = 64;  // In elements. gfx10 works it out for an image with slices.
  uint32_t first_layer = 0;
  uint32_t selectors = 07654;  // One octal digit for each component, the first one last.
  uint32_t swizzle_mode = 0;

  std::array<uint32_t, 8> words(unsigned generation, uint64_t address) const {
    std::array<uint32_t, 8> all = {static_cast<uint32_t>(address >> 8),
                                   static_cast<uint32_t>(address >> 40), (height - 1) << 14,
                                   type << 28 | swizzle_mode << 20 | selectors};
    const uint32_t last = slices - 1;
    if (generation >= 10) {
      all[1] |= format.format << 20 | (width - 1) << 30;
      all[2] |= (width - 1) >> 2 | 1U << 31;
      all[4] = type <= k2D ? pitch - 1 : last | first_layer << 16;
    } else {
      all[1] |= format.data_format << 20 | format.num_format << 26;
      all[2] |= width - 1;
      all[4] = last | (pitch - 1) << 13;
      all[5] = first_layer | (generation == 8 && type >= k1DArray ? last << 13 : 0);
    }
    return all;
  }

  // What an instruction must say about the type, in the assembler's syntax.
  std::string modifier(unsigned generation) const {
    constexpr const char* kNames[] = {"1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA"};
    if (generation >= 10)
      return std::string(" dim:SQ_RSRC_IMG_") + kNames[type - k1D];
    return type >= kCube ? " da" : "";
  }
};

struct SamplerSpec {
  enum Mode : uint32_t {
    kRepeat,
    kMirror,
    kEdge,
    kMirrorOnceEdge,
    kHalfBorder,
    kMirrorOnceHalfBorder,
    kBorder,
    kMirrorOnceBorder,
  };

  Mode mode = kEdge;
  bool is_linear = false;
  bool is_normalized = false;
  uint32_t border = 0;  // Transparent black, opaque black, or opaque white.

  std::array<uint32_t, 4> words() const {
    return {mode * 0111 | (is_normalized ? 0 : 1U << 15), 4095 << 12, is_linear ? 5U << 20 : 0,
            border << 30};
  }
};

}  // namespace kfdkit::isa::test
