// SPDX-License-Identifier: MIT
// How an exported function reaches its body in api/.
#pragma once

#include "libhsakmt/process/process.h"

namespace hsakmt {

constexpr HSAKMT_STATUS kNotOpened = HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED;
constexpr HSAKMT_STATUS kError = HSAKMT_STATUS_ERROR;
constexpr HSAKMT_STATUS kInvalidParameter = HSAKMT_STATUS_INVALID_PARAMETER;
constexpr HSAKMT_STATUS kInvalidHandle = HSAKMT_STATUS_INVALID_HANDLE;
constexpr HSAKMT_STATUS kInvalidNode = HSAKMT_STATUS_INVALID_NODE_UNIT;

// One call of an exported function.
class Call {
 public:
  // `if_closed` is the status while the driver is not open. `name` is for the log.
  explicit Call(HSAKMT_STATUS if_closed = kNotOpened, const char* name = __builtin_FUNCTION())
      : if_closed_(if_closed), name_(name) {}

  template <auto kBody, class... Args>
  [[gnu::always_inline]] HSAKMT_STATUS run(Args... args) const {
    // Unless the lambda is inlined early, GCC may clone it, and `flatten` stops at a clone.
    const auto body = [&]() __attribute__((always_inline)) {
      return kBody(Process::instance().context(if_closed_), args...);
    };
    return status_of(body, name_);
  }

 private:
  HSAKMT_STATUS if_closed_;
  const char* name_;
};

}  // namespace hsakmt
