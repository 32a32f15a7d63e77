// SPDX-License-Identifier: MIT
//
// The peers of the kernels in kernels.hip: the same work, as one would write it for a CPU.
#pragma once

#include "bench/isa/algorithms.h"

namespace kfdkit::native {

struct Peers {
  void (*saxpy)(float a, const float* x, float* y, u32 count);
  void (*sgemm)(const float* a, const float* b, float* c, u64 size);
  void (*reduction)(const float* in, float* sums, u32 count, u32 stride);
  void (*stencil)(const float* in, float* out);
  void (*nbody)(const Body* bodies, Body* forces, u32 count);
  void (*histogram)(const u8* in, u32* bins, u32 count);
  void (*hash)(const u32* in, u32* out, u32 count, u32 rounds);
  void (*mandelbrot)(u32* out, u32 count, u32 limit);
};

// native.cpp is compiled once for each of the shader core's host paths.
extern const Peers portable;
extern const Peers avx2;
extern const Peers avx512;

}  // namespace kfdkit::native
