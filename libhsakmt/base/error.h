// SPDX-License-Identifier: MIT
// Inside the library, a failure is thrown as an Error. status_of() turns the Error into a status
// and a log line before it can leave an exported function. Outcomes that callers expect, such as a
// timeout or an unknown pointer, are return values and are not logged.
#pragma once

#include <hsakmt/hsakmttypes.h>

#include <array>
#include <exception>
#include <type_traits>

#include "libhsakmt/base/log.h"

namespace hsakmt {

class Error : public std::exception {
 public:
  using Text = std::array<char, 400>;

  Error(HSAKMT_STATUS status, int cause, const Text& text)
      : status_(status), cause_(cause), text_(text) {}
  Error with(HSAKMT_STATUS status) const { return {status, cause_, text_}; }
  HSAKMT_STATUS status() const { return status_; }
  int cause() const { return cause_; }  // an errno, or 0
  const char* what() const noexcept override { return text_.data(); }

 private:
  HSAKMT_STATUS status_;
  int cause_;
  Text text_;  // not on the heap, because the failure may be that the heap is exhausted
};

[[noreturn, gnu::format(printf, 2, 3)]] void fail(HSAKMT_STATUS status, const char* format, ...);

// Like fail(), but appends the errno's text and name, and a remedy if one is known.
[[noreturn, gnu::format(printf, 3, 4)]] void fail_errno(HSAKMT_STATUS status, int error,
                                                        const char* format, ...);

inline void require(bool condition, const char* complaint) {
  if (!condition)
    fail(HSAKMT_STATUS_INVALID_PARAMETER, "%s", complaint);
}

template <class T>
T& required(T* pointer, const char* name) {
  if (!pointer)
    fail(HSAKMT_STATUS_INVALID_PARAMETER, "%s is NULL", name);
  return *pointer;
}

// Runs `step`, and gives any Error that it throws this status instead. Some functions of the API
// report every failure of a step with the same status.
template <class Step>
auto failing_as(HSAKMT_STATUS status, Step step) {
  try {
    return step();
  } catch (const Error& error) {
    throw error.with(status);
  }
}

// Logs the failure, and returns its status.
[[gnu::noinline]] HSAKMT_STATUS report(const char* call, const std::exception& failure);

// Runs `body`, and returns its status or that of the exception it throws. A body that returns
// nothing has succeeded. `call` is the name under which a failure is logged.
template <class Body>
[[gnu::always_inline]] inline HSAKMT_STATUS status_of(Body body,
                                                      const char* call = __builtin_FUNCTION()) {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return HSAKMT_STATUS_SUCCESS;
    } else {
      return body();
    }
  } catch (const std::exception& failure) {
    return report(call, failure);
  }
}

}  // namespace hsakmt
