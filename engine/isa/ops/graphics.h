// SPDX-License-Identifier: MIT
//
// Lane functions that the hardware has for graphics, and that compute kernels may use as well.
#pragma once

#include "engine/isa/ops/floating_point.h"

namespace kfdkit::isa::KFDKIT_PATH {

// The "legacy" multiplications follow Direct3D 9: zero times anything, even a NaN, is zero.
inline float legacy_multiply(float a, float b) { return a == 0 || b == 0 ? 0 : multiply(a, b); }
inline float legacy_unfused(float a, float b, float c) {
  return add(flush(legacy_multiply(a, b)), c);
}
inline float legacy_fused(float a, float b, float c) {
  return a == 0 || b == 0 ? add(0.0F, c) : fused(a, b, c);
}

// v_mullit_f32 computes the exponent of specular lighting, where the lowest float means no light.
inline float lighting_multiply(float a, float b, float guard) {
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  return b > kLowest && guard > 0 ? legacy_multiply(a, b) : kLowest;
}

// The face of a cube map that the vector (x, y, z) points at, and the coordinates on that face.
struct CubeFace {
  float id, s, t, major;
};
inline CubeFace cube_face(float x, float y, float z) {
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y))
    return z < 0 ? CubeFace{5, -x, -y, 2 * z} : CubeFace{4, x, -y, 2 * z};
  if (std::abs(y) >= std::abs(x))
    return y < 0 ? CubeFace{3, x, -z, 2 * y} : CubeFace{2, x, z, 2 * y};
  return x < 0 ? CubeFace{1, z, -y, 2 * x} : CubeFace{0, -z, -y, 2 * x};
}
template <float CubeFace::*kPart>
float cube(float x, float y, float z) {
  return cube_face(x, y, z).*kPart;
}

}  // namespace kfdkit::isa::KFDKIT_PATH
