// SPDX-License-Identifier: MIT
#include "engine/queue/gpu_clock.h"

#include <gtest/gtest.h>

#include <thread>

namespace kfdkit::engine {
namespace {

// As with waves of two queues, which hand each other times through memory.
TEST(GpuClock, NoReadingIsEarlierThanOneThatAnotherThreadHasPublished) {
  GpuClock clock;
  std::atomic<uint64_t> published = 0;
  const auto read_in_turns = [&] {
    for (unsigned turn = 0; turn < 200'000; ++turn) {
      const uint64_t before = published;
      const uint64_t now = turn % 64 == 0 ? clock.exact() : clock.recent();
      ASSERT_GE(now, before);
      published = now;
    }
  };
  const std::jthread other(read_in_turns);
  read_in_turns();
}

}  // namespace
}  // namespace kfdkit::engine
