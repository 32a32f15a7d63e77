// SPDX-License-Identifier: MIT
#pragma once

// Not fmt/core.h: with that alone, Clang needs a symbol that a libfmt 9 built by GCC mangles
// differently.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <tuple>

namespace kfdkit::engine {

// Writes one line to standard error, in one piece and without allocating, so that processes and
// signal handlers can share it. A failed write is ignored: it must not stop the engine.
template <class... Args>
void log(fmt::format_string<Args...> format, Args&&... args) {
  std::array<char, 4096> line;
  char* end = std::ranges::copy(std::string_view("kfd-engined: "), line.data()).out;
  end = fmt::format_to_n(end, &line.back() - end, format, std::forward<Args>(args)...).out;
  *end++ = '\n';
  std::ignore = write(STDERR_FILENO, line.data(), end - line.data());
}

}  // namespace kfdkit::engine
