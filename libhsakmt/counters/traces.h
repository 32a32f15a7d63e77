// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <span>

#include "common/unique_fd.h"
#include "libhsakmt/base/sync.h"
#include "libhsakmt/counters/catalog.h"

namespace hsakmt {

// The tables that hsaKmtPmcGetCounterProperties() hands out, and the traces. A trace is a set of
// counters that we read through Linux's perf events.
class Traces {
 public:
  HsaCounterProperties* properties(const Node& node);

  HsaPmcTraceRoot add(const Node& node, std::span<const HsaCounter> counters);
  void remove(HSATraceId id, uint32_t gpu_id);
  void acquire(HSATraceId id);
  void release(HSATraceId id);
  void start(HSATraceId id, std::span<std::byte> buffer);
  void query(HSATraceId id);
  void stop(HSATraceId id);

 private:
  struct Trace {
    uint32_t gpu_id = 0;
    std::vector<HsaCounter> counters;
    std::vector<kfdkit::UniqueFd> events;  // one perf event for each counter, while acquired
    std::span<std::byte> buffer;
  };

  Trace& find(HSATraceId id) REQUIRES(mutex_);
  Trace& find_acquired(HSATraceId id) REQUIRES(mutex_);

  RankedMutex<Rank::kCounters> mutex_;
  std::map<uint32_t, std::vector<std::byte>> tables_ GUARDED_BY(mutex_);  // by GPU id
  std::map<HSATraceId, Trace> traces_ GUARDED_BY(mutex_);
  HSATraceId last_id_ GUARDED_BY(mutex_) = 0;
};

}  // namespace hsakmt
