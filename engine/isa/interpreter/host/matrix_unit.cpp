// SPDX-License-Identifier: MIT
//
// Matrix multiply-add, on the layout that ops/matrix.h describes. Compiled once for each host path.
#include "engine/isa/interpreter/host/handlers.h"
#include "engine/isa/interpreter/machine/wave.h"
#include "engine/isa/ops/floating_point.h"

namespace kfdkit::isa::KFDKIT_PATH {
namespace {

constexpr unsigned kMaxPerLane = 4;

template <class T>
T lane_value(const Row* rows, unsigned lane) {
  if constexpr (sizeof(T) == 8)
    return std::bit_cast<T>(u64{rows[1].lane[lane]} << 32 | rows[0].lane[lane]);
  else
    return std::bit_cast<T>(rows[0].lane[lane]);
}

// Each of the next three types reads one kind of element from registers, and adds up products.

template <class T>
struct Plain {
  using Sum = T;
  static T element(const Row* rows, unsigned lane, unsigned) { return lane_value<T>(rows, lane); }
  static T accumulate(T a, T b, T c) { return fused(a, b, c); }
};

// f16, or with kBrain bf16. The matrix unit takes their denormals as zero.
template <bool kBrain>
struct Half {
  using Sum = float;
  static float element(const Row* rows, unsigned lane, unsigned index) {
    const u32 bits = rows[index / 2].lane[lane] >> index % 2 * 16;
    return kBrain ? flush(from_raw<float>(bits << 16)) : widen_half(flush_half(bits));
  }
  static float accumulate(float a, float b, float c) { return flush(fused(a, b, flush(c))); }
};

struct Byte {
  using Sum = u32;
  static u32 element(const Row* rows, unsigned lane, unsigned index) {
    return bit_field<i32>(rows[0].lane[lane], 8 * index, 8);
  }
  static u32 accumulate(u32 a, u32 b, u32 c) { return a * b + c; }
};

template <class Elements, unsigned kSize>
[[gnu::flatten]] void multiply_matrices(Wave& wave, const Step& step,
                                        const ir::MatrixMultiplyAdd& node) {
  const MatrixShape shape = node.shape;
  const MatrixBroadcast broadcast = node.broadcast;
  using Sum = typename Elements::Sum;
  constexpr unsigned kRows = sizeof(Sum) / 4;
  const unsigned group_lanes = kSize * shape.blocks;
  const unsigned per_lane = shape.factors_per_lane();

  Sum a[kMaxPerLane][kLanes];
  Sum b[kMaxPerLane][kLanes];
  for (unsigned i = 0; i < per_lane; ++i) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      a[i][lane] = Elements::element(&wave.rows[step.src[0]], lane, i);
      b[i][lane] = Elements::element(&wave.rows[step.src[1]], broadcast.lane_for_b(lane), i);
    }
  }

  const unsigned result_rows = kSize * group_lanes / kLanes * kRows;
  Row c[32];  // A copy, since D may overlap it.
  for (unsigned i = 0; i < result_rows; ++i) {
    if (node.c.is_vector()) {
      c[i] = wave.rows[step.src[2] + i];
      continue;
    }
    for (u32& lane : c[i].lane)
      lane = wave.read<u64>(step.scalar[0]) >> i % kRows * 32;
  }

  for (unsigned index = 0; index < result_rows / kRows; ++index) {
    for (unsigned first = 0; first < kLanes; first += kSize) {
      const auto [block, row] = sum_position(kSize, kRows == 2, index, first / kSize);
      const unsigned a_block = broadcast.block_for_a(block);
      Sum sums[kSize];
      for (unsigned j = 0; j < kSize; ++j)
        sums[j] = lane_value<Sum>(&c[index * kRows], first + j);
      for (unsigned group = 0; group < kLanes; group += group_lanes) {
        for (unsigned i = 0; i < per_lane; ++i) {
          const Sum factor = a[i][group + a_block * kSize + row];
          const Sum* others = &b[i][group + block * kSize];
#pragma GCC unroll 1
          for (unsigned j = 0; j < kSize; ++j)
            sums[j] = Elements::accumulate(factor, others[j], sums[j]);
        }
      }
      for (unsigned half = 0; half < kRows; ++half) {
        u32* result = &wave.rows[step.dst + index * kRows + half].lane[first];
        for (unsigned j = 0; j < kSize; ++j)
          result[j] = std::bit_cast<typename FloatFormat<Sum>::Bits>(sums[j]) >> half * 32;
      }
    }
  }
}

template <class Elements>
void multiply_any_size(Wave& wave, const Step& step, const ir::MatrixMultiplyAdd& node) {
  if (node.shape.size == 4)
    multiply_matrices<Elements, 4>(wave, step, node);
  else if (node.shape.size == 16)
    multiply_matrices<Elements, 16>(wave, step, node);
  else if constexpr (sizeof(typename Elements::Sum) == 4)
    multiply_matrices<Elements, 32>(wave, step, node);
}

}  // namespace

void matrix_multiply_add(Wave& wave, const Step& step) {
  const auto& node = step.node<ir::MatrixMultiplyAdd>();
  switch (node.shape.element) {
    case MatrixElement::kF32:
      return multiply_any_size<Plain<float>>(wave, step, node);
    case MatrixElement::kF64:
      return multiply_any_size<Plain<double>>(wave, step, node);
    case MatrixElement::kF16:
      return multiply_any_size<Half<false>>(wave, step, node);
    case MatrixElement::kBf16:
      return multiply_any_size<Half<true>>(wave, step, node);
    case MatrixElement::kI8:
      return multiply_any_size<Byte>(wave, step, node);
  }
}

}  // namespace kfdkit::isa::KFDKIT_PATH
