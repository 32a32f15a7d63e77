// SPDX-License-Identifier: MIT
#include "engine/memory/code_ranges.h"

#include <utility>

namespace kfdkit {

std::optional<uint64_t> CodeRanges::first_denied(uint64_t address, uint64_t size) {
  const MutexLock lock(mutex_);
  // Read the generation before asking the driver. If it changes during the call, the next lookup
  // then discards the answer.
  if (const uint32_t now = source_.code_generation(); std::exchange(generation_, now) != now)
    starts_.clear();

  for (uint64_t at = address; at - address < size;) {
    auto known = starts_.upper_bound(at);
    if (known == starts_.end() || known->second > at) {
      const Range range = source_.executable_range(at);
      if (range.end <= at)
        return at;
      known = starts_.insert_or_assign(range.end, range.start).first;
    }
    at = known->first;
  }
  return std::nullopt;
}

}  // namespace kfdkit
