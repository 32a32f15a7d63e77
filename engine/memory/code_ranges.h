// SPDX-License-Identifier: MIT
//
// Which GPU addresses are executable. The host's MMU cannot check that, because the engine reads
// code as data. So the driver is asked, once for each range, and its answers are cached until the
// queue's generation changes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "common/mutex.h"

namespace kfdkit {

class CodeRanges {
 public:
  struct Range {
    uint64_t start;
    uint64_t end;
  };

  class Source {
   public:
    virtual ~Source() = default;

    // Changes when an earlier answer may have become wrong. A load with acquire ordering.
    virtual uint32_t code_generation() const = 0;
    // An executable range that contains `address`, or an empty range.
    virtual Range executable_range(uint64_t address) = 0;
  };

  explicit CodeRanges(Source& source) : source_(source) {}

  // The lowest of these addresses that is not executable. Thread-safe.
  std::optional<uint64_t> first_denied(uint64_t address, uint64_t size);

 private:
  Source& source_;
  Mutex mutex_;  // No other lock is taken while it is held.
  uint32_t generation_ GUARDED_BY(mutex_) = 0;
  // Maps the end of each known range to its start.
  std::map<uint64_t, uint64_t> starts_ GUARDED_BY(mutex_);
};

}  // namespace kfdkit
