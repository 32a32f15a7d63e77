// SPDX-License-Identifier: MIT
#include "engine/memory/code_ranges.h"

#include <gtest/gtest.h>

#include <vector>

namespace kfdkit {
namespace {

struct CountingSource final : CodeRanges::Source {
  uint32_t code_generation() const override { return generation; }
  CodeRanges::Range executable_range(uint64_t address) override {
    ++questions;
    for (const CodeRanges::Range& range : ranges) {
      if (range.start <= address && address < range.end)
        return range;
    }
    return {};
  }

  std::vector<CodeRanges::Range> ranges = {{0x1000, 0x3000}, {0x3000, 0x4000}, {0x6000, 0x7000}};
  uint32_t generation = 1;
  int questions = 0;
};

TEST(CodeRanges, FindsTheFirstByteThatIsNotExecutable) {
  CountingSource source;
  CodeRanges code(source);
  EXPECT_EQ(code.first_denied(0x6000, 0x1000), std::nullopt);
  EXPECT_EQ(code.first_denied(0x2ffc, 8), std::nullopt);
  EXPECT_EQ(code.first_denied(0x3ffc, 8), 0x4000);
  EXPECT_EQ(code.first_denied(0x5ffc, 8), 0x5ffc);
  EXPECT_EQ(code.first_denied(UINT64_MAX - 3, 8), UINT64_MAX - 3);
}

TEST(CodeRanges, AsksOnceForEachRangeAndGeneration) {
  CountingSource source;
  CodeRanges code(source);
  for (uint64_t address = 0x1000; address < 0x4000; address += 4)
    ASSERT_EQ(code.first_denied(address, 4), std::nullopt);
  EXPECT_EQ(source.questions, 2);

  source.ranges.clear();
  ++source.generation;
  EXPECT_EQ(code.first_denied(0x1000, 4), 0x1000);
}

TEST(CodeRanges, DoesNotRememberARefusal) {
  CountingSource source;
  CodeRanges code(source);
  EXPECT_EQ(code.first_denied(0x5000, 4), 0x5000);
  source.ranges.push_back({0x5000, 0x6000});
  EXPECT_EQ(code.first_denied(0x5000, 4), std::nullopt);
}

}  // namespace
}  // namespace kfdkit
