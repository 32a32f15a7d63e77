// SPDX-License-Identifier: MIT
//
// Matrix multiply-add. Compiled once for each host path. It ignores EXEC.
//
// A and B lie alike in their registers: the lanes count through a column of A or a row of B, then
// the blocks, then groups of consecutive k, each group being the elements that one lane holds.
// In C and D the lanes count through a row first; element_of() has the rest.
#include "engine/isa/host/float_ops.h"
#include "engine/isa/host/host.h"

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

template <class T>
struct Plain {
  using Sum = T;
  static T element(const Row* rows, unsigned lane, unsigned) { return lane_value<T>(rows, lane); }
  static T accumulate(T a, T b, T c) { return fused(a, b, c); }
};

// The 16-bit formats have no denormals here.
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

struct Element {
  unsigned block, row;
};

// What the n-th run of kSize lanes holds in result register `index`.
template <unsigned kSize, bool kDouble>
Element element_of(unsigned index, unsigned n) {
  if constexpr (kDouble)
    return kSize == 4 ? Element{n % 4, n / 4} : Element{0, 4 * index + n};
  const unsigned row = (index / 4 * (kLanes / kSize) + n) * 4 + index % 4;  // Across all blocks.
  return {row / kSize, row % kSize};
}

// The lane whose part of B a lane uses.
unsigned lane_for_b(unsigned pattern, unsigned lane) {
  switch (pattern) {
    case 0:
      return lane;
    case 1:
    case 2:
      return lane % 32 + 32 * (pattern - 1);
    case 3:
      return (lane + 16) % kLanes;
    default:
      return lane % 16 + 16 * (pattern - 4);
  }
}

template <class Type, unsigned kSize>
[[gnu::flatten]] void multiply_add(Wave& wave, const Step& step, MatrixShape shape) {
  using Sum = typename Type::Sum;
  constexpr unsigned kRows = sizeof(Sum) / 4;
  const unsigned group_lanes = kSize * shape.blocks;
  const unsigned per_lane = shape.depth * group_lanes / kLanes;
  const unsigned shared_blocks = (1U << shape.cbsz) - 1;

  Sum a[kMaxPerLane][kLanes];
  Sum b[kMaxPerLane][kLanes];
  for (unsigned i = 0; i < per_lane; ++i) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      a[i][lane] = Type::element(&wave.rows[step.src[0]], lane, i);
      b[i][lane] = Type::element(&wave.rows[step.src[1]], lane_for_b(shape.blgp, lane), i);
    }
  }

  const unsigned result_rows = kSize * group_lanes / kLanes * kRows;
  Row c[32];  // A copy, since D may overlap it.
  for (unsigned i = 0; i < result_rows; ++i) {
    if (step.src[2] != MatrixUnit::kUniformC) {
      c[i] = wave.rows[step.src[2] + i];
      continue;
    }
    for (u32& lane : c[i].lane)
      lane = wave.read<u64>(step.scalar[0]) >> i % kRows * 32;
  }

  for (unsigned index = 0; index < result_rows / kRows; ++index) {
    for (unsigned first = 0; first < kLanes; first += kSize) {
      const auto [block, row] = element_of<kSize, kRows == 2>(index, first / kSize);
      const unsigned a_block = (block & ~shared_blocks) | step.scalar[1].constant;
      Sum sums[kSize];
      for (unsigned j = 0; j < kSize; ++j)
        sums[j] = lane_value<Sum>(&c[index * kRows], first + j);
      for (unsigned group = 0; group < kLanes; group += group_lanes) {
        for (unsigned i = 0; i < per_lane; ++i) {
          const Sum factor = a[i][group + a_block * kSize + row];
          const Sum* others = &b[i][group + block * kSize];
#pragma GCC unroll 1
          for (unsigned j = 0; j < kSize; ++j)
            sums[j] = Type::accumulate(factor, others[j], sums[j]);
        }
      }
      for (unsigned half = 0; half < kRows; ++half) {
        u32* result = &wave.rows[step.dst + index * kRows + half].lane[first];
        for (unsigned j = 0; j < kSize; ++j)
          result[j] = std::bit_cast<typename Format<Sum>::Bits>(sums[j]) >> half * 32;
      }
    }
  }
}

template <class Type>
void run(Wave& wave, const Step& step) {
  const auto shape = std::bit_cast<MatrixShape>(step.parameter);
  if (shape.size == 4)
    multiply_add<Type, 4>(wave, step, shape);
  else if (shape.size == 16)
    multiply_add<Type, 16>(wave, step, shape);
  else if constexpr (sizeof(typename Type::Sum) == 4)
    multiply_add<Type, 32>(wave, step, shape);
}

constexpr MatrixUnit kMatrixUnit = {run<Plain<float>>, run<Half<false>>, run<Half<true>>, run<Byte>,
                                    run<Plain<double>>};

}  // namespace

const MatrixUnit& matrix_unit() { return kMatrixUnit; }

}  // namespace kfdkit::isa::KFDKIT_PATH
