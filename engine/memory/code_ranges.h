// SPDX-License-Identifier: MIT
//
// Which GPU addresses are executable. The host's MMU cannot check that, because the engine reads
// code as data. So the driver is asked, once for each range, and its answers are kept for as long
// as it leaves the queue's generation alone.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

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
    // An executable range that has `address`, or an empty one.
    virtual Range executable_range(uint64_t address) = 0;
  };

  explicit CodeRanges(Source& source) : source_(source) {}

  // The lowest of these addresses that is not executable. Thread-safe.
  std::optional<uint64_t> first_denied(uint64_t address, uint64_t size);

 private:
  Source& source_;
  std::mutex mutex_;  // Guards the rest. Innermost.
  uint32_t generation_ = 0;
  std::map<uint64_t, uint64_t> starts_;  // The start of each known range, by its end.
};

}  // namespace kfdkit
