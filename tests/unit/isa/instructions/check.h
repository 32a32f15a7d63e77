// SPDX-License-Identifier: MIT
//
// For testing instructions and modifiers that compiled C++ seldom reaches, against values that were
// worked out from their definitions. Each case is one wave, which begins with its lane number in v1
// and ends with a result in v0. A semicolon separates instructions.
#pragma once

#include <gtest/gtest.h>

#include "tests/unit/isa/gpu.h"
#include "tests/unit/isa/toolchain.h"

namespace kfdkit::isa::test {

struct Case {
  Case(const char* code, u32 value) : code(code), value(value) {}
  Case(const char* code, u32 (*of_lane)(u32)) : code(code), of_lane(of_lane) {}

  std::string code;
  u32 value = 0;
  u32 (*of_lane)(u32) = nullptr;
};

inline u32 bits(float value) { return std::bit_cast<u32>(value); }

// s[4:5] points to the dwords 0, 1, 2... 255, and s[6:7] to scratch. The workgroup has 1 KiB of
// LDS. `set` puts values into consecutive VGPRs from v2, and `buffer` puts a descriptor of the
// dwords into s[8:11].
void check(Flavour flavour, const std::vector<Case>& cases);

inline constexpr u32 kOld = 0x5a5a5a5a;  // What v0 holds before a case.
#define BY_LANE(value) (+[](u32 lane) -> u32 { return (value); })

}  // namespace kfdkit::isa::test
