// SPDX-License-Identifier: MIT
#include "libhsakmt/base/log.h"

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>

namespace hsakmt {
namespace {

std::atomic<int> log_level{0};

}  // namespace

void set_log_level(int level) { log_level.store(level, std::memory_order_relaxed); }

bool logging(Level level) {
  return static_cast<int>(level) <= log_level.load(std::memory_order_relaxed);
}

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
