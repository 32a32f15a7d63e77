// SPDX-License-Identifier: MIT
// Messages on standard error. Like that stream, the log level belongs to the whole process.
#pragma once

#include <atomic>

namespace hsakmt {

// The numbers are those of HSAKMT_DEBUG_LEVEL. A notice is always printed.
enum class Level { kNotice = 0, kError = 3, kWarning = 4, kInfo = 6, kDebug = 7 };

inline std::atomic<int> log_level{0};

inline void set_log_level(int level) { log_level.store(level, std::memory_order_relaxed); }
inline bool logging(Level level) {
  return static_cast<int>(level) <= log_level.load(std::memory_order_relaxed);
}
[[gnu::format(printf, 2, 3)]] void log(Level level, const char* format, ...);

}  // namespace hsakmt
