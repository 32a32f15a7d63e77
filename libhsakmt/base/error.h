// SPDX-License-Identifier: MIT
// How a failure travels: as an Error inside the library, and as a status and a log line outside.
// Outcomes that callers expect, such as a timeout or an unknown pointer, are return values.
#pragma once

#include <hsakmt/hsakmttypes.h>

#include <array>
#include <exception>
#include <type_traits>

namespace hsakmt {

// The numbers are those of HSAKMT_DEBUG_LEVEL. A notice is always printed.
enum class Level { kNotice = 0, kError = 3, kWarning = 4, kInfo = 6, kDebug = 7 };

void set_log_level(int level);
bool logging(Level level);
[[gnu::format(printf, 2, 3)]] void log(Level level, const char* format, ...);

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
  Text text_;  // not on the heap, because memory may be what ran out
};

[[noreturn, gnu::format(printf, 2, 3)]] void fail(HSAKMT_STATUS status, const char* format, ...);

// Appends the errno's name and text, and what to do about it where that is known.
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

// For the calls that answer every failure of a step with one status.
template <class Step>
auto failing_as(HSAKMT_STATUS status, Step step) {
  try {
    return step();
  } catch (const Error& error) {
    throw error.with(status);
  }
}

HSAKMT_STATUS report(const char* call, const std::exception& failure);

// Runs the body of an exported function. A body that returns nothing has succeeded.
template <class Body>
[[gnu::always_inline]] inline HSAKMT_STATUS guarded(Body body,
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
