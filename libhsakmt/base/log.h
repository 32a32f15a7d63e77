// SPDX-License-Identifier: MIT
// Messages on standard error. Like that stream, the log level belongs to the whole process.
#pragma once

namespace hsakmt {

// The numbers are those of HSAKMT_DEBUG_LEVEL. A notice is always printed.
enum class Level { kNotice = 0, kError = 3, kWarning = 4, kInfo = 6, kDebug = 7 };

void set_log_level(int level);
bool logging(Level level);
[[gnu::format(printf, 2, 3)]] void log(Level level, const char* format, ...);

}  // namespace hsakmt
