// SPDX-License-Identifier: MIT
//
// Reading the fields of packets and hardware registers.
#pragma once

#include <cstdint>

namespace kfdkit {

// Bits `high` down to `low` of `word`, as hardware manuals write them.
constexpr uint32_t bits(uint32_t word, unsigned high, unsigned low) {
  return word >> low & ~0U >> (31 - high + low);
}

constexpr bool bit(uint32_t word, unsigned index) { return bits(word, index, index) != 0; }

}  // namespace kfdkit
