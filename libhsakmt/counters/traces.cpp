// SPDX-License-Identifier: MIT
#include "libhsakmt/counters/traces.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "libhsakmt/base/address.h"
#include "libhsakmt/base/error.h"

namespace hsakmt {
namespace {

// The ABI's structures end in an array that is declared with one element but has any length. So a
// table is built as bytes, and `size` leaves that array out of a structure.
template <class T>
void append(std::vector<std::byte>& table, const T& value, size_t size = sizeof(T)) {
  table.resize(table.size() + size);
  memcpy(&table[table.size() - size], &value, size);
}

std::vector<std::byte> lay_out(const std::vector<CounterBlock>& blocks) {
  HsaCounterProperties head{.NumBlocks = static_cast<uint32_t>(blocks.size())};
  for (const CounterBlock& block : blocks)
    head.NumConcurrent += block.slots;
  std::vector<std::byte> table;
  append(table, head, offsetof(HsaCounterProperties, Blocks));
  for (const CounterBlock& block : blocks) {
    const auto count = static_cast<uint32_t>(block.counters.size());
    append(table, HsaCounterBlockProperties{block.id, count, block.slots},
           offsetof(HsaCounterBlockProperties, Counters));
    for (const uint32_t id : block.counters) {
      append(table, HsaCounter{.Type = block.index == kIommu ? HSA_PROFILE_TYPE_PRIVILEGED_IMMEDIATE
                                                             : HSA_PROFILE_TYPE_NONPRIV_IMMEDIATE,
                               .CounterId = id,
                               .CounterSizeInBits = 64,
                               .CounterMask = UINT64_MAX,
                               .Flags = {.ui32 = {.Global = 1}},
                               .BlockIndex = block.index});
    }
  }
  return table;
}

// The event is pinned so that perf does not multiplex it: if no hardware counter is free, a read
// gives no count at all and never a partial count.
kfdkit::UniqueFd open_event(uint32_t type, uint64_t counter) {
  perf_event_attr attributes{};
  attributes.type = type;
  attributes.size = sizeof(attributes);
  attributes.config = counter;
  attributes.disabled = 1;
  attributes.pinned = 1;
  kfdkit::UniqueFd event(
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, -1, 0, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!event) {
    fail_errno(HSAKMT_STATUS_ERROR, errno, "cannot open IOMMU counter %lu (it needs CAP_PERFMON)",
               counter);
  }
  return event;
}

void control(const std::vector<kfdkit::UniqueFd>& events, unsigned long request) {
  for (const kfdkit::UniqueFd& event : events) {
    if (ioctl(event.get(), request, 0) < 0)
      fail_errno(HSAKMT_STATUS_ERROR, errno, "cannot start or stop a counter");
  }
}

}  // namespace

HsaCounterProperties* Traces::properties(const Node& node) {
  const MutexLock lock(mutex_);
  std::vector<std::byte>& table = tables_[node.gpu_id()];
  if (table.empty())
    table = lay_out(counter_blocks(node));
  return reinterpret_cast<HsaCounterProperties*>(table.data());
}

HsaPmcTraceRoot Traces::add(const Node& node, std::span<const HsaCounter> counters) {
  Trace trace{.gpu_id = node.gpu_id()};
  for (const HsaCounter& counter : counters) {
    require(counter.BlockIndex < kBlockCount, "a counter's BlockIndex is unknown");
    if (counter.Type <= HSA_PROFILE_TYPE_PRIVILEGED_STREAMING)
      trace.counters.push_back(counter);
  }
  require(!trace.counters.empty(), "a trace needs a privileged counter; queues read the others");
  size_t placed = 0;
  for (const CounterBlock& block : counter_blocks(node)) {
    const size_t wanted = std::ranges::count(trace.counters, block.index, &HsaCounter::BlockIndex);
    placed += std::min<size_t>(wanted, block.slots);
  }
  require(placed == trace.counters.size(), "a block has fewer slots than the trace wants of it");

  const MutexLock lock(mutex_);
  traces_.emplace(++last_id_, std::move(trace));
  return {.TraceBufferMinSizeBytes = align_up(placed * sizeof(uint64_t), kPageSize),
          .NumberOfPasses = 1,
          .TraceId = last_id_};
}

Traces::Trace& Traces::find(HSATraceId id) {
  const auto found = traces_.find(id);
  if (found == traces_.end())
    fail(HSAKMT_STATUS_INVALID_HANDLE, "there is no trace %#lx", id);
  return found->second;
}

Traces::Trace& Traces::find_acquired(HSATraceId id) {
  Trace& trace = find(id);
  if (trace.events.empty())
    fail(HSAKMT_STATUS_ERROR, "call hsaKmtPmcAcquireTraceAccess() first");
  return trace;
}

void Traces::remove(HSATraceId id, uint32_t gpu_id) {
  const MutexLock lock(mutex_);
  if (find(id).gpu_id != gpu_id)
    fail(HSAKMT_STATUS_INVALID_NODE_UNIT, "the trace belongs to another node");
  traces_.erase(id);
}

void Traces::acquire(HSATraceId id) {
  const MutexLock lock(mutex_);
  Trace& trace = find(id);
  std::vector<kfdkit::UniqueFd> events;
  for (const HsaCounter& counter : trace.counters) {
    if (counter.BlockIndex != kIommu)
      fail(HSAKMT_STATUS_UNAVAILABLE, "the kernel reads no counters but the IOMMU's");
    events.push_back(open_event(iommu_event_type(), counter.CounterId));
  }
  trace.events = std::move(events);
}

void Traces::release(HSATraceId id) {
  const MutexLock lock(mutex_);
  find(id).events.clear();
}

void Traces::start(HSATraceId id, std::span<std::byte> buffer) {
  const MutexLock lock(mutex_);
  Trace& trace = find_acquired(id);
  control(trace.events, PERF_EVENT_IOC_ENABLE);
  trace.buffer = buffer;
}

void Traces::query(HSATraceId id) {
  const MutexLock lock(mutex_);
  const Trace& trace = find_acquired(id);
  if (trace.buffer.size() < trace.events.size() * sizeof(uint64_t))
    fail(HSAKMT_STATUS_NO_MEMORY, "the trace is not started, or its buffer is too small");
  std::byte* out = trace.buffer.data();
  for (const kfdkit::UniqueFd& event : trace.events) {
    const ssize_t size = read(event.get(), out, sizeof(uint64_t));
    if (size < 0)
      fail_errno(HSAKMT_STATUS_ERROR, errno, "cannot read a counter");
    if (size == 0)
      fail(HSAKMT_STATUS_UNAVAILABLE, "other traces hold the IOMMU's counters");
    out += sizeof(uint64_t);
  }
}

void Traces::stop(HSATraceId id) {
  const MutexLock lock(mutex_);
  control(find_acquired(id).events, PERF_EVENT_IOC_DISABLE);
}

}  // namespace hsakmt
