// SPDX-License-Identifier: MIT
#pragma once

#include <cerrno>
#include <string_view>
#include <system_error>

namespace kfdkit {

[[noreturn]] inline void throw_errno(std::string_view what) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), std::string(what));
}

// Passes on the result of a system call, or throws if it is negative.
template <class T>
T checked(T result, std::string_view what) {
  if (result < 0)
    throw_errno(what);
  return result;
}

}  // namespace kfdkit
