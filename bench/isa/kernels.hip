// SPDX-License-Identifier: MIT
#include "algorithms.h"

KERNEL saxpy(float a, const float* x, float* y, u32 count) {
  const u32 i = global_id();
  if (i < count)
    y[i] += a * x[i];
}

KERNEL sgemm(const float* a, const float* b, float* c, u32 size) {
  SHARED float a_tile[kTile][kTile];
  SHARED float b_tile[kTile][kTile];
  const u32 x = local_id() % kTile;
  const u32 y = local_id() / kTile;
  const u32 column = group_id() % (size / kTile) * kTile + x;
  const u32 row = group_id() / (size / kTile) * kTile + y;
  float sum = 0;
  for (u32 first = 0; first < size; first += kTile) {
    a_tile[y][x] = a[row * size + first + x];
    b_tile[y][x] = b[(first + y) * size + column];
    barrier();
    for (u32 k = 0; k < kTile; ++k)
      sum += a_tile[y][k] * b_tile[k][x];
    barrier();
  }
  c[row * size + column] = sum;
}

KERNEL reduction(const float* in, float* sums, u32 count, u32 stride) {
  SHARED float partial[kWorkgroup];
  float sum = 0;
  for (u32 i = global_id(); i < count; i += stride)
    sum += in[i];
  partial[local_id()] = sum;
  for (u32 half = kWorkgroup / 2; half != 0; half /= 2) {
    barrier();
    if (local_id() < half)
      partial[local_id()] += partial[local_id() + half];
  }
  if (local_id() == 0)
    sums[group_id()] = partial[0];
}

KERNEL stencil(const float* in, float* out) {
  const u32 x = global_id() % kSide;
  const u32 y = global_id() / kSide;
  if (x - 1 < kSide - 2 && y - 1 < kSide - 2)
    out[y * kSide + x] = smoothed(in + y * kSide + x);
}

KERNEL nbody(const Body* bodies, Body* forces, u32 count) {
  forces[global_id()] = force_on(bodies[global_id()], bodies, count);
}

KERNEL histogram(const u8* in, u32* bins, u32 count, u32 stride) {
  SHARED u32 local[kBins];
  local[local_id()] = 0;
  barrier();
  for (u32 i = global_id(); i < count; i += stride)
    __atomic_fetch_add(&local[in[i]], 1, __ATOMIC_RELAXED);
  barrier();
  __atomic_fetch_add(&bins[local_id()], local[local_id()], __ATOMIC_RELAXED);
}

KERNEL hash(const u32* in, u32* out, u32 rounds) {
  out[global_id()] = hashed(in[global_id()], rounds);
}

KERNEL mandelbrot(u32* out, u32 limit) {
  out[global_id()] = escape_time(global_id() % kSide, global_id() / kSide, limit);
}
