// SPDX-License-Identifier: MIT
#include "libhsakmt/memory/range_allocator.h"

#include <new>

#include "libhsakmt/base/log.h"

namespace hsakmt {
namespace {

Range between(uint64_t start, uint64_t end) { return {start, end - start}; }

}  // namespace

RangeAllocator::RangeAllocator(Range range) : range_(range) {
  if (range.size)
    holes_.insert(range);
}

std::optional<uint64_t> RangeAllocator::take(uint64_t size, uint64_t alignment, uint64_t lead) {
  const auto place_in = [&](Range hole) {
    return Range{align_up(hole.start + lead, alignment) - lead, size};
  };
  const auto fits = [&](Range hole) { return hole.contains(place_in(hole)); };
  const MutexLock lock(mutex_);
  const auto* hole = holes_.first_from({}, size);
  // Any number of holes may be large enough yet badly aligned. So go straight to a hole that fits
  // however it is aligned, and try the smaller ones in turn only if there is no such hole.
  if (hole && !fits(hole->range)) {
    if (const auto* roomy = holes_.first_from({}, size + alignment - kPageSize))
      hole = roomy;
  }
  while (hole && !fits(hole->range))
    hole = holes_.first_from({hole->range.end(), 0}, size);
  if (!hole)
    return std::nullopt;
  const Range part = place_in(hole->range);
  cut(hole->range, part);
  return part.start;
}

bool RangeAllocator::take_exactly(Range range) {
  const MutexLock lock(mutex_);
  const auto* hole = holes_.last_up_to({range.start, UINT64_MAX});
  if (!hole || !hole->range.contains(range))
    return false;
  cut(hole->range, range);
  return true;
}

// Leaves the holes as they were if the heap is exhausted.
void RangeAllocator::cut(Range hole, Range part) {
  const Range before = between(hole.start, part.start);
  const Range after = between(part.end(), hole.end());
  if (before.size && after.size)
    holes_.insert(after);
  if (before.size || after.size)
    holes_.replace(hole, before.size ? before : after);
  else
    holes_.erase(hole);
}

void RangeAllocator::give_back(Range range) noexcept {
  const MutexLock lock(mutex_);
  const auto* before = holes_.last_up_to(range);
  const auto* after = holes_.first_from(range);
  const bool joins_before = before && before->range.end() == range.start;
  const bool joins_after = after && after->range.start == range.end();
  const Range joined = between(joins_before ? before->range.start : range.start,
                               joins_after ? after->range.end() : range.end());
  if (joins_before && joins_after)
    holes_.erase(after->range);
  if (joins_before || joins_after) {
    holes_.replace(joins_before ? before->range : after->range, joined);
    return;
  }
  try {
    holes_.insert(joined);
  } catch (const std::bad_alloc&) {
    log(Level::kWarning, "the heap is exhausted, so the addresses at %#lx stay taken", range.start);
  }
}

}  // namespace hsakmt
