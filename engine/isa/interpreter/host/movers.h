// SPDX-License-Identifier: MIT
//
// Loads and stores between rows and memory. They go a chunk at a time: as a block where the lanes
// of a chunk are all active and adjacent in memory, else lane by lane. An inactive lane's memory is
// never touched, and an aligned access of up to 8 bytes is not split, unless lanes overlap.
#pragma once

#include "engine/isa/interpreter/host/simd.h"

namespace kfdkit::isa::KFDKIT_PATH {

// One host access, which the compiler may neither split nor repeat.
template <class T>
T load_once(const std::byte* from) {
  using Unaligned [[gnu::aligned(1), gnu::may_alias]] = T;
  return *reinterpret_cast<const volatile Unaligned*>(from);
}
template <class T>
void store_once(std::byte* to, T value) {
  using Unaligned [[gnu::aligned(1), gnu::may_alias]] = T;
  *reinterpret_cast<volatile Unaligned*>(to) = value;
}

// The transfers that load and store kBytes for each lane.
template <unsigned kBytes>
struct Mover {
  static constexpr unsigned kRows = (kBytes + 3) / 4;
  static constexpr bool kHasBlocks = std::has_single_bit(kBytes);
  using Narrow =
      std::conditional_t<kBytes == 1, uint8_t, std::conditional_t<kBytes == 2, uint16_t, uint32_t>>;
  using Narrows [[gnu::vector_size(sizeof(Narrow) * kChunk)]] = Narrow;
  using Words = std::array<u32, kRows>;
  using Chunks = std::array<Chunk, kRows>;

  static Words read(const std::byte* from) {
    Words words;
#pragma GCC unroll 2
    for (unsigned i = 0; i + 1 < kRows; i += 2) {
      const u64 pair = load_once<u64>(from + 4 * i);
      words[i] = pair;
      words[i + 1] = pair >> 32;
    }
    if constexpr (kRows % 2 != 0)
      words[kRows - 1] = load_once<Narrow>(from + 4 * (kRows - 1));
    return words;
  }

  static void write(std::byte* to, const Row* rows, unsigned lane) {
#pragma GCC unroll 2
    for (unsigned i = 0; i + 1 < kRows; i += 2)
      store_once(to + 4 * i, u64{rows[i + 1].lane[lane]} << 32 | rows[i].lane[lane]);
    if constexpr (kRows % 2 != 0)
      store_once<Narrow>(to + 4 * (kRows - 1), rows[kRows - 1].lane[lane]);
  }

  // In memory, the dwords of a lane are adjacent. In registers, each lies in another row. This
  // converts one order into the other, with a round of shuffles for each doubling of the size.
  template <bool kToRows>
  static Chunks transpose(Chunks chunks) {
#pragma GCC unroll 2
    for (unsigned round = 1; round < kRows; round *= 2) {
      const Chunks old = chunks;
#pragma GCC unroll 2
      for (unsigned i = 0; i < kRows / 2; ++i) {
        if constexpr (kToRows) {
          chunks[i] = shuffle<even>(old[2 * i], old[2 * i + 1]);
          chunks[i + kRows / 2] = shuffle<odd>(old[2 * i], old[2 * i + 1]);
        } else {
          chunks[2 * i] = shuffle<front>(old[i], old[i + kRows / 2]);
          chunks[2 * i + 1] = shuffle<back>(old[i], old[i + kRows / 2]);
        }
      }
    }
    return chunks;
  }

  template <class Body>
  static void for_each_row(Body body) {
#pragma GCC unroll 4
    for (unsigned i = 0; i < kRows; ++i)
      body(i);
  }

  static bool has_stride(Chunk offsets, u32 first, u32 stride) {
    return to_bits(offsets == first + lane_numbers() * stride) == kWholeChunk &&
           first < -(stride * kChunk);
  }

  static void load_chunk(Row* rows, size_t at, const std::byte* from) {
    if constexpr (kBytes < 4) {
      store(rows[0].lane + at, __builtin_convertvector(load_once<Narrows>(from), Chunk));
    } else {
      Chunks chunks;
      for_each_row([&](size_t i) { chunks[i] = load_once<Chunk>(from + i * sizeof(Chunk)); });
      chunks = transpose<true>(chunks);
      for_each_row([&](size_t i) { store(rows[i].lane + at, chunks[i]); });
    }
  }

  static void store_chunk(const Row* rows, size_t at, std::byte* to) {
    if constexpr (kBytes < 4) {
      store_once(to, __builtin_convertvector(load(rows[0].lane + at), Narrows));
    } else {
      Chunks chunks;
      for_each_row([&](size_t i) { chunks[i] = load(rows[i].lane + at); });
      chunks = transpose<false>(chunks);
      for_each_row([&](size_t i) { store_once(to + i * sizeof(Chunk), chunks[i]); });
    }
  }

  [[gnu::flatten]] static void load_block(Wave& wave, const Step& step, std::byte* block) {
    Row* const rows = &wave.rows[step.dst];
    for_each_chunk(step, [&](size_t at) { load_chunk(rows, at, block + at * kBytes); });
  }

  [[gnu::flatten]] static void store_block(Wave& wave, const Step& step, std::byte* block) {
    const Row* const rows = &wave.rows[step.src[1]];
    for_each_chunk(step, [&](size_t at) { store_chunk(rows, at, block + at * kBytes); });
  }

  // The offsets may be in one of the rows that are loaded.
  [[gnu::flatten]] static void load_lanes(Wave& wave, const Step& step, const Reach& reach) {
    Row* const rows = &wave.rows[step.dst + reach.part];
    const std::byte* const base = reach.base;
    const u32* const raw = reach.offsets.lane;
    const u32 displacement = reach.displacement;
    const u64 lanes = reach.lanes;
    const auto load_lane = [&](unsigned lane) {
      const Words words = read(base + (raw[lane] + displacement));
      for_each_row([&](unsigned i) { rows[i].lane[lane] = words[i]; });
    };

    for (unsigned at = 0; at < kLanes; at += kChunk) {
      const u64 active = lanes >> at & kWholeChunk;
      const Chunk offsets = load(raw + at) + displacement;
      const u32 first = raw[at] + displacement;
      if (active != kWholeChunk) {
        for_each_lane(active << at, load_lane);
      } else if (kHasBlocks && has_stride(offsets, first, kBytes)) {
        load_chunk(rows, at, base + first);
      } else if (kBytes > 4 && has_stride(offsets, first, 4)) {  // Neighbours overlap.
        for_each_row(
            [&](size_t i) { store(rows[i].lane + at, load_once<Chunk>(base + first + 4 * i)); });
      } else if (to_bits(offsets == first) == kWholeChunk) {
        const Words words = read(base + first);
        for_each_row([&](unsigned i) { store(rows[i].lane + at, splat(words[i])); });
      } else {
#pragma GCC unroll 4
        for (unsigned lane = 0; lane < kChunk; ++lane)
          load_lane(at + lane);
      }
    }
  }

  [[gnu::flatten]] static void store_lanes(Wave& wave, const Step& step, const Reach& reach) {
    const Row* const rows = &wave.rows[step.src[1] + reach.part];
    std::byte* const base = reach.base;
    const u32* const raw = reach.offsets.lane;
    const u32 displacement = reach.displacement;
    const u64 lanes = reach.lanes;

    for (unsigned at = 0; at < kLanes; at += kChunk) {
      const u64 active = lanes >> at & kWholeChunk;
      const u32 first = raw[at] + displacement;
      if (kHasBlocks && active == kWholeChunk &&
          has_stride(load(raw + at) + displacement, first, kBytes)) {
        store_chunk(rows, at, base + first);
      } else {
        for_each_lane(active << at,
                      [&](unsigned lane) { write(base + (raw[lane] + displacement), rows, lane); });
      }
    }
  }

  static constexpr Transfer kLoad = {Transfer::Kind::kLoad, kBytes, load_lanes, load_lanes,
                                     kHasBlocks ? load_block : nullptr};
  static constexpr Transfer kStore = {Transfer::Kind::kStore, kBytes, store_lanes, store_lanes,
                                      kHasBlocks ? store_block : nullptr};
};

}  // namespace kfdkit::isa::KFDKIT_PATH
