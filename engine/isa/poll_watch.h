// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace kfdkit::isa {

// Notices reads past the caches that find the value which they found before. Every spin loop on
// memory makes those. It is a guess that decides only when a wave runs, never what it computes.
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
  // A slot ignores this many other addresses, or two flags that share it would evict each other.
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
