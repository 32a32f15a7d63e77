// SPDX-License-Identifier: MIT
//
// The host's side of the kernel in relay.cl.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

namespace kfdkit::test::relay {

inline constexpr uint32_t kItems = 192;  // In each workgroup.
inline constexpr uint32_t kLaps = 8;

inline std::vector<uint32_t> expected(uint32_t workgroups) {
  std::vector<uint32_t> values(size_t{workgroups} * kItems);
  std::iota(values.begin(), values.end(), 0);
  std::array<std::vector<uint32_t>, 4> history;
  for (uint32_t at = 0; at < history.size(); ++at) {
    history[at] = values;
    std::iota(history[at].begin(), history[at].end(), at);
  }
  for (uint32_t lap = 0; lap < kLaps; ++lap) {
    std::vector<uint32_t>& next = history[lap % history.size()];
    for (size_t item = 0; item < values.size(); ++item)
      next[item] += values[item] * 31 + values[item / kItems * kItems + (item + 67) % kItems];
    values = next;
  }
  return values;
}

// The buffer descriptor of a queue's scratch memory: swizzled, with a dword for each lane. From
// RDNA on, its last word has other fields.
inline std::array<uint32_t, 4> scratch_descriptor(uint64_t address, uint32_t bytes, bool rdna) {
  constexpr uint32_t kSwizzled = 1U << 31;
  constexpr uint32_t kAddsLane = 0xfac | 1 << 23;
  const uint32_t format = rdna ? 20 << 12 | 1 << 24 | 2 << 28 : 4 << 12 | 1 << 19;
  return {static_cast<uint32_t>(address), static_cast<uint32_t>(address >> 32) | kSwizzled, bytes,
          kAddsLane | format};
}

}  // namespace kfdkit::test::relay
