// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace kfdkit::isa {

// Detects spin loops, by noticing coherent loads that find the same value as last time. This is a
// heuristic: it decides only when a wave runs, and never what the wave computes.
class PollWatch {
 public:
  bool is_repeat(uint64_t address, uint32_t value) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

    Slot& slot = slots_[address * kGoldenRatio >> (64 - kSlotBits)];
    if (slot.address != address && slot.patience != 0) {
      --slot.patience;
      return false;
    }
    const bool repeat = slot.address == address && slot.value == value;
    slot = {address, value, kPatience};
    saw_repeat_ |= repeat;
    return repeat;
  }

  // Returns whether there was a repeat since the last call.
  bool take_repeat() { return std::exchange(saw_repeat_, false); }

 private:
  static constexpr unsigned kSlotBits = 6;
  // A slot keeps its address until it has seen this many others. Otherwise two flags that hash to
  // one slot would evict each other, and neither would be seen to repeat.
  static constexpr unsigned kPatience = 8;

  struct Slot {
    uint64_t address;
    uint32_t value;
    unsigned patience;
  };

  std::array<Slot, 1 << kSlotBits> slots_ = {};
  bool saw_repeat_ = false;
};

}  // namespace kfdkit::isa
