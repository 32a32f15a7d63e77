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
  if (hole && !fits(hole->first)) {
    if (const auto* roomy = holes_.first_from({}, size + alignment - kPageSize))
      hole = roomy;
  }
  while (hole && !fits(hole->first))
    hole = holes_.first_from({hole->first.end(), 0}, size);
  if (!hole)
    return std::nullopt;
  const Range part = place_in(hole->first);
  cut(hole->first, part);
  return part.start;
}

bool RangeAllocator::take_exactly(Range range) {
  const MutexLock lock(mutex_);
  const auto* hole = holes_.last_up_to({range.start, UINT64_MAX});
  if (!hole || !hole->first.contains(range))
    return false;
  cut(hole->first, range);
  return true;
}

// Leaves the holes as they were if the heap is exhausted.
void RangeAllocator::cut(Range hole, Range part) {
  const Range before = between(hole.start, part.start);
  const Range after = between(part.end(), hole.end());
  if (before.size)
    holes_.insert(before);
  try {
    if (after.size)
      holes_.insert(after);
  } catch (const std::bad_alloc&) {
    holes_.erase(before);
    throw;
  }
  holes_.erase(hole);
}

void RangeAllocator::give_back(Range range) noexcept {
  const MutexLock lock(mutex_);
  const auto* before = holes_.last_up_to(range);
  const auto* after = holes_.first_from(range);
  const bool joins_before = before && before->first.end() == range.start;
  const bool joins_after = after && after->first.start == range.end();
  try {
    holes_.insert(between(joins_before ? before->first.start : range.start,
                          joins_after ? after->first.end() : range.end()));
  } catch (const std::bad_alloc&) {
    log(Level::kWarning, "the heap is exhausted, so the addresses at %#lx stay taken", range.start);
    return;
  }
  if (joins_before)
    holes_.erase(before->first);
  if (joins_after)
    holes_.erase(after->first);
}

}  // namespace hsakmt
