// SPDX-License-Identifier: MIT
//
// Plain C++ with no intrinsics, but with each loop ordered so that the compiler vectorises it.
// Where one element needs a loop of its own, a block of elements goes through that loop together.
// Every count is a multiple of kBlock.
//
// Nothing here may emit a function with external linkage, or the linker could pick a copy with
// instructions that the host lacks. So no library header is included, and the peers are flattened.
#include "bench/isa/native.h"

namespace kfdkit::native {
namespace {

constexpr u64 kBlock = 64;

[[gnu::flatten]] void saxpy(float a, const float* x, float* y, u32 count) {
  for (u64 i = 0; i < count; ++i)
    y[i] += a * x[i];
}

// The order is i-k-j, so that the innermost loop walks along rows of B and C. A block of C's row
// stays in registers meanwhile.
[[gnu::flatten]] void sgemm(const float* a, const float* b, float* c, u64 size) {
  for (u64 first = 0; first < size; first += kBlock) {
    for (u64 i = 0; i < size; ++i) {
      float sums[kBlock] = {};
      for (u64 k = 0; k < size; ++k) {
#pragma omp simd
        for (u64 j = 0; j < kBlock; ++j)
          sums[j] += a[i * size + k] * b[k * size + first + j];
      }
      for (u64 j = 0; j < kBlock; ++j)
        c[i * size + first + j] = sums[j];
    }
  }
}

[[gnu::flatten]] void reduction(const float* in, float* sums, u32 count, u32 stride) {
  for (u64 first = 0; first < count; first += kWorkgroup) {
    float sum = 0;
    // The pragma allows the additions to be reordered, as the kernel's are.
#pragma omp simd reduction(+ : sum)
    for (u64 i = 0; i < kWorkgroup; ++i)
      sum += in[first + i];
    sums[first % stride / kWorkgroup] += sum;
  }
}

[[gnu::flatten]] void stencil(const float* in, float* out) {
  for (u64 y = 1; y < kSide - 1; ++y) {
    for (u64 x = 1; x < kSide - 1; ++x)
      out[y * kSide + x] = smoothed(in + y * kSide + x);
  }
}

[[gnu::flatten]] void nbody(const Body* bodies, Body* forces, u32 count) {
  for (u64 first = 0; first < count; first += kBlock) {
    double place[3][kBlock];
    double force[3][kBlock] = {};
    for (u64 i = 0; i < kBlock; ++i) {
      place[0][i] = bodies[first + i].x;
      place[1][i] = bodies[first + i].y;
      place[2][i] = bodies[first + i].z;
    }
    for (u64 other = 0; other < count; ++other) {
      for (u64 i = 0; i < kBlock; ++i) {
        const Body pull = force_on({place[0][i], place[1][i], place[2][i], 0}, bodies + other, 1);
        force[0][i] += pull.x;
        force[1][i] += pull.y;
        force[2][i] += pull.z;
      }
    }
    for (u64 i = 0; i < kBlock; ++i)
      forces[first + i] = {force[0][i], force[1][i], force[2][i], 0};
  }
}

// This one stays scalar, because two elements may fall into the same bin.
[[gnu::flatten]] void histogram(const u8* in, u32* bins, u32 count) {
  for (u64 i = 0; i < count; ++i)
    ++bins[in[i]];
}

[[gnu::flatten]] void hash(const u32* in, u32* out, u32 count, u32 rounds) {
  for (u64 first = 0; first < count; first += kBlock) {
    u32 values[kBlock];
    for (u64 i = 0; i < kBlock; ++i)
      values[i] = in[first + i];
    for (u32 round = 0; round < rounds; ++round) {
      for (u32& value : values)
        value = hash_round(value, round);
    }
    for (u64 i = 0; i < kBlock; ++i)
      out[first + i] = values[i];
  }
}

// escape_time() for a block of points, which goes on until the last of them has escaped. A point
// that has escaped never returns: its coordinates grow until they are infinite or NaN.
[[gnu::flatten]] void mandelbrot(u32* out, u32 count, u32 limit) {
  for (u32 first = 0; first < count; first += kBlock) {
    const float imaginary = imaginary_part(first / kSide);
    float real[kBlock];
    float x[kBlock] = {};
    float y[kBlock] = {};
    u32 steps[kBlock] = {};
    for (u32 i = 0; i < kBlock; ++i)
      real[i] = real_part(first % kSide + i);
    u32 any_inside = 1;
    for (u32 step = 0; step < limit && any_inside != 0; ++step) {
      any_inside = 0;
      for (u64 i = 0; i < kBlock; ++i) {
        const u32 inside = x[i] * x[i] + y[i] * y[i] <= 4;
        const float next = x[i] * x[i] - y[i] * y[i] + real[i];
        y[i] = 2 * x[i] * y[i] + imaginary;
        x[i] = next;
        steps[i] += inside;
        any_inside |= inside;
      }
    }
    for (u64 i = 0; i < kBlock; ++i)
      out[first + i] = steps[i];
  }
}

}  // namespace

const Peers KFDKIT_PATH = {saxpy, sgemm, reduction, stencil, nbody, histogram, hash, mandelbrot};

}  // namespace kfdkit::native
