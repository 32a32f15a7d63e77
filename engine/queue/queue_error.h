// SPDX-License-Identifier: MIT
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>

namespace kfdkit::engine {

// One kind of error. The client learns of it in one of two ways, and each has its own numbers.
struct Cause {
  uint32_t exception_code;   // KFD's EC_QUEUE_* number.
  uint32_t inactive_signal;  // The value for an AQL queue's queue_inactive_signal.
};

namespace cause {
inline constexpr Cause kAbort = {1, 1U << 31};
inline constexpr Cause kTrap = {2, 1U << 31};
inline constexpr Cause kIllegalInstruction = {4, 1U << 30};
inline constexpr Cause kApertureViolation = {6, 1U << 29};
inline constexpr Cause kDimensions = {16, 2};
inline constexpr Cause kLdsSize = {17, 4};
inline constexpr Cause kCode = {18, 8};
inline constexpr Cause kPacket = {20, 32};
inline constexpr Cause kWorkgroupSize = {21, 64};
inline constexpr Cause kRegisters = {22, 128};
inline constexpr Cause kVendorPacket = {23, 256};
// KFD has no code for a damaged save area, so this is reported like a malformed packet.
inline constexpr Cause kSavedState = kPacket;
}  // namespace cause

// The client asked for something that stops its queue.
class QueueError : public std::runtime_error {
 public:
  template <class... Args>
  QueueError(Cause cause, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), cause(cause) {}

  Cause cause;
};

}  // namespace kfdkit::engine
