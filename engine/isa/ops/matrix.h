// SPDX-License-Identifier: MIT
//
// The shapes of matrix (MFMA) instructions, and where their elements lie in a wave's registers.
//
// An instruction computes D = A * B + C for several independent blocks. A and B lie alike in their
// registers: the lanes count through a column of A or a row of B, then through the blocks, and then
// through groups of consecutive k. One lane holds all the elements of such a group. In C and D the
// lanes count through a row first, and sum_position() gives the rest.
#pragma once

#include "engine/isa/lanes.h"

namespace kfdkit::isa {

// The type of the elements of A and B. C and D are i32 for kI8, f64 for kF64, and else f32.
enum class MatrixElement : uint8_t { kF32, kF64, kF16, kBf16, kI8 };

// Modifiers that make several blocks use the same part of A or B.
struct MatrixBroadcast {
  uint8_t cbsz = 0;  // Each group of 2^cbsz blocks shares one block of A,
  uint8_t abid = 0;  // namely the one with this number in the group.
  uint8_t blgp = 0;  // See lane_for_b().

  // The block whose part of A the given block uses.
  constexpr unsigned block_for_a(unsigned block) const { return block >> cbsz << cbsz | abid; }

  // The lane whose part of B the given lane uses.
  constexpr unsigned lane_for_b(unsigned lane) const {
    switch (blgp) {
      case 0:
        return lane;
      case 1:
      case 2:
        return lane % 32 + 32 * (blgp - 1);
      case 3:
        return (lane + 16) % kLanes;
      default:
        return lane % 16 + 16 * (blgp - 4);
    }
  }
};

// Each of `blocks` blocks multiplies a size x depth matrix by a depth x size matrix.
struct MatrixShape {
  MatrixElement element;
  uint8_t size;
  uint8_t depth;
  uint8_t blocks;

  constexpr unsigned sum_dwords() const { return element == MatrixElement::kF64 ? 2 : 1; }
  constexpr unsigned result_registers() const {
    return size * size * blocks / kLanes * sum_dwords();
  }
  // How many elements of A, or of B, each lane holds, and in how many registers.
  constexpr unsigned factors_per_lane() const { return size * depth * blocks / kLanes; }
  constexpr unsigned factor_registers() const {
    constexpr unsigned kElementBytes[] = {4, 8, 2, 2, 1};
    return factors_per_lane() * kElementBytes[static_cast<size_t>(element)] / 4;
  }

  constexpr bool allows(MatrixBroadcast broadcast) const {
    const bool broadcasts = broadcast.cbsz != 0 || broadcast.blgp != 0;
    return 1U << broadcast.cbsz <= blocks && broadcast.abid >> broadcast.cbsz == 0 &&
           broadcast.blgp < 8 && !(element == MatrixElement::kF64 && broadcasts);
  }
};

struct SumPosition {
  unsigned block;
  unsigned row;
};

// The row of C or D that the n-th group of `size` lanes holds in its element number `index`.
constexpr SumPosition sum_position(unsigned size, bool is_f64, unsigned index, unsigned n) {
  if (is_f64)
    return size == 4 ? SumPosition{n % 4, n / 4} : SumPosition{0, 4 * index + n};
  const unsigned row = (index / 4 * (kLanes / size) + n) * 4 + index % 4;  // Across all blocks.
  return {row / size, row % size};
}

}  // namespace kfdkit::isa
