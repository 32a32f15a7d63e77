// SPDX-License-Identifier: MIT
//
// What the kernels and their native peers compute for one element.
#pragma once

#include "../../tests/unit/isa/device.h"

constexpr u32 kWorkgroup = 256;
constexpr u32 kTile = 16;
constexpr u32 kBins = 256;
constexpr u32 kSide = 1024;  // The stencil and the Mandelbrot set cover a square of this side.

struct Body {
  double x, y, z, mass;
};

DEVICE inline float smoothed(const float* centre) {
  return 0.5F * centre[0] + 0.125F * (centre[-1] + centre[1] + *(centre - kSide) + centre[kSide]);
}

DEVICE inline Body force_on(Body body, const Body* bodies, u32 count) {
  Body force = {};
  for (u32 i = 0; i < count; ++i) {
    const double x = bodies[i].x - body.x;
    const double y = bodies[i].y - body.y;
    const double z = bodies[i].z - body.z;
    const double square = x * x + y * y + z * z + 0.01;
    const double pull = bodies[i].mass / (square * __builtin_sqrt(square));
    force = {force.x + x * pull, force.y + y * pull, force.z + z * pull, 0};
  }
  return force;
}

DEVICE inline u32 hash_round(u32 x, u32 round) {
  x = (x ^ x >> 16) * 0x9e3779b1;
  return (x << 13 | x >> 19) + round;
}

DEVICE inline u32 hashed(u32 x, u32 rounds) {
  for (u32 round = 0; round < rounds; ++round)
    x = hash_round(x, round);
  return x;
}

DEVICE inline float real_part(u32 column) { return column * (3.0F / kSide) - 2; }
DEVICE inline float imaginary_part(u32 row) { return row * (3.0F / kSide) - 1.5F; }

DEVICE inline u32 escape_time(u32 column, u32 row, u32 limit) {
  const float real = real_part(column);
  const float imaginary = imaginary_part(row);
  u32 steps = 0;
  for (float x = 0, y = 0; steps < limit && x * x + y * y <= 4; ++steps) {
    const float next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  return steps;
}
