// SPDX-License-Identifier: MIT
//
// Loads and stores between rows and memory. They go a chunk at a time: as a block where the lanes
// of a chunk are all active and adjacent in memory, else lane by lane. An inactive lane's memory is
// never touched, and no lane's access is split into pieces smaller than 8 bytes.
#pragma once

#include "engine/isa/host/host.h"
#include "engine/isa/host/simd.h"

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

template <unsigned kBytes>
struct Mover {
  static constexpr unsigned kRows = (kBytes + 3) / 4;
  static constexpr bool kHasBlocks = kBytes == 4 || kBytes == 8 || kBytes == 16;
  using Narrow =
      std::conditional_t<kBytes == 1, uint8_t, std::conditional_t<kBytes == 2, uint16_t, uint32_t>>;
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

  static constexpr unsigned even(unsigned lane) { return 2 * lane; }
  static constexpr unsigned odd(unsigned lane) { return 2 * lane + 1; }
  static constexpr unsigned front(unsigned lane) { return lane / 2 + lane % 2 * kChunk; }
  static constexpr unsigned back(unsigned lane) { return front(lane) + kChunk / 2; }

  // From the order of memory to that of rows, or back: one perfect shuffle for each doubling.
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

  static bool is_block(Chunk offsets, u32 first) {
    return kHasBlocks && to_bits(offsets == first + lane_numbers() * kBytes) == kWholeChunk &&
           first < -(kBytes * kChunk);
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
      } else if (is_block(offsets, first)) {
        Chunks chunks;
        for_each_row(
            [&](unsigned i) { chunks[i] = load_once<Chunk>(base + first + i * 4 * kChunk); });
        chunks = transpose<true>(chunks);
        for_each_row([&](unsigned i) { store(rows[i].lane + at, chunks[i]); });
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
      if (active == kWholeChunk && is_block(load(raw + at) + displacement, first)) {
        Chunks chunks;
        for_each_row([&](unsigned i) { chunks[i] = load(rows[i].lane + at); });
        chunks = transpose<false>(chunks);
        for_each_row([&](unsigned i) { store_once(base + first + i * 4 * kChunk, chunks[i]); });
      } else {
        for_each_lane(active << at,
                      [&](unsigned lane) { write(base + (raw[lane] + displacement), rows, lane); });
      }
    }
  }

  static constexpr Transfer kLoad = {Transfer::Kind::kLoad, kBytes, load_lanes, load_lanes};
  static constexpr Transfer kStore = {Transfer::Kind::kStore, kBytes, store_lanes, store_lanes};
};

}  // namespace kfdkit::isa::KFDKIT_PATH
