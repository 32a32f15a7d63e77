// SPDX-License-Identifier: MIT
#include "libhsakmt/memory/range_allocator.h"

#include "libhsakmt/base/error.h"

namespace hsakmt {
namespace {

RangeTree::Entry hole_between(uint64_t start, uint64_t end) {
  return {{start, end - start}, end - start};
}

}  // namespace

RangeAllocator::RangeAllocator(Range range) : range_(range) {
  if (range.size)
    holes_.insert(hole_between(range.start, range.end()));
}

std::optional<uint64_t> RangeAllocator::take(uint64_t size, uint64_t alignment, uint64_t lead) {
  const auto place = [&](const RangeTree::Entry* hole) {
    return Range{align_up(hole->range.start + lead, alignment) - lead, size};
  };
  const std::lock_guard lock(mutex_);
  const RangeTree::Entry* hole = holes_.first_from({}, size);
  // Any number of holes may be large enough yet badly aligned. So go straight to one with room for
  // every alignment, and try the tight ones in turn only when nothing else is left.
  if (hole && !hole->range.contains(place(hole))) {
    if (const auto* roomy = holes_.first_from({}, size + alignment - kPageSize))
      hole = roomy;
  }
  while (hole && !hole->range.contains(place(hole)))
    hole = holes_.first_from({hole->range.end(), 0}, size);
  if (!hole)
    return std::nullopt;
  const Range part = place(hole);
  cut(hole->range, part);
  return part.start;
}

bool RangeAllocator::take_exactly(Range range) {
  const std::lock_guard lock(mutex_);
  const RangeTree::Entry* hole = holes_.last_up_to({range.start, UINT64_MAX});
  if (!hole || !hole->range.contains(range))
    return false;
  cut(hole->range, range);
  return true;
}

void RangeAllocator::cut(Range hole, Range part) {
  const RangeTree::Entry before = hole_between(hole.start, part.start);
  const RangeTree::Entry after = hole_between(part.end(), hole.end());
  if (before.weight && after.weight)
    holes_.insert(after);
  if (before.weight || after.weight)
    holes_.replace(hole, before.weight ? before : after);
  else
    holes_.erase(hole);
}

void RangeAllocator::give_back(Range range) noexcept {
  const std::lock_guard lock(mutex_);
  const RangeTree::Entry* before = holes_.last_up_to(range);
  const RangeTree::Entry* after = holes_.first_from(range);
  const bool joins_before = before && before->range.end() == range.start;
  const bool joins_after = after && after->range.start == range.end();
  const RangeTree::Entry joined = hole_between(joins_before ? before->range.start : range.start,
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
