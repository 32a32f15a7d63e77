// SPDX-License-Identifier: MIT
#include "libhsakmt/base/log.h"

#include <array>
#include <cstdarg>
#include <cstdio>

namespace hsakmt {

void log(Level level, const char* format, ...) {
  if (!logging(level))
    return;
  std::array<char, 512> line;
  va_list args;
  va_start(args, format);
  vsnprintf(line.data(), line.size(), format, args);
  va_end(args);
  fprintf(stderr, "hsakmt: %s\n", line.data());
}

}  // namespace hsakmt
