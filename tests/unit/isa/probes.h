// SPDX-License-Identifier: MIT
//
// Every opcode number of every encoding, whether it means anything or not. This is written apart
// from the decoder's own tables, so that it also finds what they leave out.
#pragma once

#include <vector>

#include "tests/unit/isa/gpu.h"

namespace kfdkit::isa::test {

struct Probe {
  uint32_t opcode;  // The bits of the first word that say which instruction it is,
  uint32_t mask;    // and where they are.
  std::vector<uint64_t> plain_fields;  // One of these makes it well formed, if anything does.

  std::vector<uint32_t> words(uint64_t fields) const {
    return {opcode | (static_cast<uint32_t>(fields) & ~mask), static_cast<uint32_t>(fields >> 32)};
  }
};

inline std::vector<Probe> opcode_probes(const Target& target) {
  struct Range {
    uint32_t first;
    unsigned shift;
    unsigned count;
    std::vector<uint64_t> plain_fields = {0};
    uint32_t fields_above = 0;  // Operands that lie higher than the opcode.
  };
  const bool gfx10 = generation_of(target) >= 10;
  const uint64_t no_base = uint64_t{gfx10 ? 0x7dU : 0x7fU} << 48;
  const uint64_t flat_base = gfx10 ? no_base : 0;
  const std::vector<uint64_t> short_vector = {0, 0x101, 0x06060600'000000f9, 0xff00e400'000000fa,
                                              0x12345678'000000ff};
  const Range ranges[] = {
      {0x80000000, 23, 96},
      {0xb0000000, 23, 29},
      {0xbe800000, 8, 256, {0}, 0x7f << 16},
      {0xbf000000, 16, 128},
      {0xbf800000, 16, 128},
      {0x00000000, 25, 62, short_vector},
      {0x7e000000, 9, 256, short_vector, 0xff << 17},
      {0x7c000000, 17, 256, short_vector},
      {gfx10 ? 0xf4000000 : 0xc0000000, 18, 256},
      {gfx10 ? 0xd4000000 : 0xd0000000,
       16,
       896,
       {0, 0x7e, 0x100UL << 32, 0x20000UL << 32, 0x4020000UL << 32}},
      {gfx10 ? 0xcc000000 : 0xd3800000, 16, 128, {0x18000100'00004000, 0x04020100UL << 32}},
      {gfx10 ? 0xc8000000 : 0xd4000000, 16, 4},
      {gfx10 ? 0xf8000000 : 0xc4000000, 26, 1},
      {0xd8000000, gfx10 ? 18U : 17U, 256, {0, gfx10 ? 1U << 17 : 1U << 16}},
      {0xdc000000, 18, 128, {flat_base, no_base | 0x4000, no_base | 0x8000, 0x18000, 0x8000}},
      {0xe0000000, 18, gfx10 ? 256U : 128U, {0, 0x4000, 0x10000}},
      {0xe8000000, gfx10 ? 16U : 15U, gfx10 ? 8U : 16U, {0, 1UL << 53}},
      {0xf0000000, 18, 128, {0x100, 0x101, 0x1300, 0x131, 0x9f01}},
  };

  std::vector<Probe> probes;
  for (const Range& range : ranges) {
    for (unsigned number = 0; number < range.count; ++number) {
      probes.push_back({range.first | number << range.shift,
                        ~0U << range.shift & ~range.fields_above, range.plain_fields});
    }
  }
  return probes;
}

}  // namespace kfdkit::isa::test
