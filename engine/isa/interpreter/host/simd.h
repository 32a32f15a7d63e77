// SPDX-License-Identifier: MIT
//
// Helpers for the host's vector instructions. A chunk is as many lanes of a row as one host vector
// holds. No other file of the interpreter depends on the host path.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#else
#include <emmintrin.h>
#endif

#include <utility>

#include "engine/isa/interpreter/machine/wave.h"
#include "engine/isa/ops/host_path.h"

// The portable path is the least used, so its code is kept small.
#ifdef __AVX2__
#define KFDKIT_UNROLL_HALF_ROW _Pragma("GCC unroll 4")
#else
#define KFDKIT_UNROLL_HALF_ROW _Pragma("GCC unroll 1")
#endif

namespace kfdkit::isa::KFDKIT_PATH {

#if defined(__AVX512F__)
inline constexpr unsigned kChunk = 16;
#elif defined(__AVX2__)
inline constexpr unsigned kChunk = 8;
#else
inline constexpr unsigned kChunk = 4;
#endif
inline constexpr u32 kWholeChunk = (1U << kChunk) - 1;

using Chunk = u32 __attribute__((vector_size(4 * kChunk)));
using Truth = i32 __attribute__((vector_size(4 * kChunk)));  // All ones or zero in each lane.

template <class T = Chunk>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

inline Chunk splat(u32 value) { return Chunk{} + value; }

// The chunk whose lane i is f(i).
template <class F>
[[gnu::always_inline]] inline Chunk make_chunk(F f) {
  return [&]<unsigned... kLane>(std::integer_sequence<unsigned, kLane...>) {
    return Chunk{f(kLane)...};
  }
  (std::make_integer_sequence<unsigned, kChunk>());
}

inline Chunk lane_numbers() {
  return make_chunk([](u32 lane) { return lane; });
}

// Lane i of the result is lane pick(i) of a and b, laid end to end.
template <unsigned (*kPick)(unsigned)>
Chunk shuffle(Chunk a, Chunk b) {
  return [&]<unsigned... kLane>(std::integer_sequence<unsigned, kLane...>) {
    return __builtin_shufflevector(a, b, kPick(kLane)...);
  }
  (std::make_integer_sequence<unsigned, kChunk>());
}

// The sign bit of each lane.
inline u32 to_bits(Truth truth) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask(reinterpret_cast<__m512i>(truth));
#elif defined(__AVX2__)
  return _mm256_movemask_ps(reinterpret_cast<__m256>(truth));
#else
  return _mm_movemask_ps(reinterpret_cast<__m128>(truth));
#endif
}

inline Truth from_bits(u32 bits) {
#if defined(__AVX512F__)
  return reinterpret_cast<Truth>(_mm512_movm_epi32(bits));
#else
  const Chunk each = make_chunk([](u32 lane) { return 1U << lane; });
  return (splat(bits) & each) == each;
#endif
}

inline bool is_zero(Chunk chunk) {
#if defined(__AVX512F__)
  const auto bits = reinterpret_cast<__m512i>(chunk);
  return _mm512_test_epi32_mask(bits, bits) == 0;
#else
  return to_bits(chunk == 0) == kWholeChunk;
#endif
}

// Patterns for shuffle(). front and back interleave two chunks, and even and odd separate them
// again.
constexpr unsigned even(unsigned lane) { return 2 * lane; }
constexpr unsigned odd(unsigned lane) { return 2 * lane + 1; }
constexpr unsigned front(unsigned lane) { return lane / 2 + lane % 2 * kChunk; }
constexpr unsigned back(unsigned lane) { return front(lane) + kChunk / 2; }

// These four work within each 128 bits. That is cheaper, but leaves the interleaved pairs out of
// order.
constexpr unsigned near_even(unsigned lane) {
  return lane / 4 * 4 + lane % 2 * 2 + lane / 2 % 2 * kChunk;
}
constexpr unsigned near_odd(unsigned lane) { return near_even(lane) + 1; }
constexpr unsigned near_front(unsigned lane) {
  return lane / 4 * 4 + lane / 2 % 2 + lane % 2 * kChunk;
}
constexpr unsigned near_back(unsigned lane) { return near_front(lane) + 2; }

// Calls body(first lane) for each chunk of a row.
template <class Body>
[[gnu::always_inline]] inline void for_each_chunk(Body body) {
#pragma GCC unroll 16
  for (unsigned at = 0; at < kLanes; at += kChunk)
    body(at);
}

// Calls body(first lane) for each chunk that the step's wave uses: half a row, in a wave of 32.
template <class Body>
[[gnu::always_inline]] inline void for_each_chunk(const Step& step, Body body) {
  const unsigned lanes = step.lanes;
  for (unsigned half = 0; half < lanes; half += 32) {
    KFDKIT_UNROLL_HALF_ROW
    for (unsigned at = 0; at < 32; at += kChunk)
      body(size_t{half} + at);
  }
}

// The lanes for which test(first lane of a chunk) holds.
template <class Test>
[[gnu::always_inline]] inline u64 lanes_where(Test test) {
  u64 lanes = 0;
  for_each_chunk([&](unsigned at) { lanes |= u64{to_bits(test(at))} << at; });
  return lanes;
}

// Copies the given lanes of some rows.
[[gnu::noinline]] inline void merge(Row* to, const Row* from, unsigned rows, u64 lanes) {
  for (const Row* end = from + rows; from != end; ++from, ++to) {
    if (lanes == kAllLanes) {
      for_each_chunk([&](unsigned at) { store(to->lane + at, load(from->lane + at)); });
      continue;
    }
    for_each_chunk([&](unsigned at) {
      store(to->lane + at, from_bits(lanes >> at) ? load(from->lane + at) : load(to->lane + at));
    });
  }
}

}  // namespace kfdkit::isa::KFDKIT_PATH
