// SPDX-License-Identifier: MIT
#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace kfdctl {

// The exit statuses that env(1) and timeout(1) reserve for their own failures.
constexpr int kExitTimedOut = 124;
constexpr int kExitFailure = 125;
constexpr int kExitCannotRun = 126;
constexpr int kExitNotFound = 127;

// Throws an error whose message main() prints as one line.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

// Prints one line to standard error. Never throws, because a closed standard error must not change
// the exit status.
inline void complain(std::string_view message) {
  std::fprintf(stderr, "kfdctl: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace kfdctl
