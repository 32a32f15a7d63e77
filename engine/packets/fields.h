// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <span>

namespace kfdkit::engine {

// The engine's private copy of a PM4 or SDMA packet.
using Dwords = std::span<const uint32_t>;

// Bits `high` down to `low` of `word`, as hardware manuals write them.
constexpr uint32_t bits(uint32_t word, unsigned high, unsigned low) {
  return word >> low & ~0U >> (31 - high + low);
}

constexpr bool bit(uint32_t word, unsigned index) { return bits(word, index, index) != 0; }

// The 64-bit value whose low half is at `index`.
constexpr uint64_t qword(Dwords words, size_t index) {
  return uint64_t{words[index + 1]} << 32 | words[index];
}

}  // namespace kfdkit::engine
