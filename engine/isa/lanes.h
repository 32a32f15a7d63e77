// SPDX-License-Identifier: MIT
//
// The basic types of the shader core, and helpers for lane masks. A lane mask has one bit for each
// work-item of a wave, as the EXEC and VCC registers do.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace kfdkit::isa {

using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;

inline constexpr unsigned kLanes = 64;  // The most that a wave can have.
inline constexpr u64 kAllLanes = ~u64{0};

constexpr bool has_lane(u64 lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

// The lowest lane in the mask, or lane 0 if the mask is empty, as v_readfirstlane_b32 chooses.
inline unsigned first_lane(u64 lanes) { return lanes != 0 ? std::countr_zero(lanes) : 0; }

template <class Body>
[[gnu::always_inline]] inline void for_each_lane(u64 lanes, Body body) {
  for (; lanes != 0; lanes &= lanes - 1)
    body(static_cast<unsigned>(std::countr_zero(lanes)));
}

// for_each_lane() with an unrolled loop for a full mask. It compiles `body` several times, so use
// it only for small bodies.
template <class Body>
[[gnu::always_inline]] inline void for_each_lane_unrolled(u64 lanes, Body body) {
  if (lanes != kAllLanes)
    return for_each_lane(lanes, body);
#pragma GCC unroll 4
  for (size_t lane = 0; lane < kLanes; ++lane)
    body(lane);
}

}  // namespace kfdkit::isa
