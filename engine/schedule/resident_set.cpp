// SPDX-License-Identifier: MIT
#include "engine/schedule/resident_set.h"

#include <algorithm>

namespace kfdkit::engine {
namespace {

// One more workgroup may become resident after this many busy time slices in which none finished.
// A single slice spent waiting counts as much.
constexpr uint64_t kStallPerResident = 8;
constexpr uint64_t kLargestClaim = 64;

}  // namespace

ResidentSet::SliceResult ResidentSet::run_slice(WorkgroupDispatcher& dispatcher) {
  size_t index = 0;
  if (residents_ <= stall_ / kStallPerResident && admit(dispatcher))
    index = residents_ - 1;
  else if (residents_ != 0)
    index = choose();
  else
    return SliceResult::kDone;

  const isa::Workgroup::Progress progress = entries_[index].workgroup->run();
  switch (progress) {
    case isa::Workgroup::Progress::kFinished:
      std::rotate(&entries_[index], &entries_[index] + 1, entries_.data() + residents_);
      --residents_;
      claim_size_ = stall_ == 0 ? std::min(claim_size_ + 1, kLargestClaim) : 1;
      stall_ = waiting_ = 0;
      break;
    case isa::Workgroup::Progress::kRunning:
    case isa::Workgroup::Progress::kWatching:
      ++stall_;
      waiting_ = 0;
      break;
    case isa::Workgroup::Progress::kPolling:
    case isa::Workgroup::Progress::kWaiting:
      polled_ = (polled_ && waiting_ != 0) || progress == isa::Workgroup::Progress::kPolling;
      stall_ += kStallPerResident;
      // choose() reaches every resident workgroup within twice their number of slices.
      if (++waiting_ <= 2 * residents_)
        return SliceResult::kWaited;
      waiting_ = 0;
      return polled_ ? SliceResult::kPolling : SliceResult::kBlocked;
  }
  return progress == isa::Workgroup::Progress::kWatching ? SliceResult::kWatched
                                                         : SliceResult::kWorked;
}

void ResidentSet::reset() {
  entries_.resize(std::min<size_t>(entries_.size(), 1));
  residents_ = entries_with_slot_ = 0;
  stall_ = waiting_ = turn_ = 0;
  claimed_ = {};
  claim_size_ = 1;
}

WorkgroupRange ResidentSet::save(std::vector<isa::WorkgroupState>& workgroups) {
  for (const Entry& entry : std::span(entries_).first(residents_))
    workgroups.push_back(entry.workgroup->save());
  return claimed_;
}

void ResidentSet::adopt(WorkgroupDispatcher& dispatcher, isa::WorkgroupState state) {
  add_slot(dispatcher.adopt(state.placement));
  entries_[residents_].workgroup->load(dispatcher.grid().dispatch, state);
  // The set grows only as stall_ does. Give stall_ the value at which this many workgroups are
  // admitted, so that a kernel which waits for one more gets it without a long delay.
  stall_ = residents_ * kStallPerResident;
  ++residents_;
}

void ResidentSet::add_slot(uint32_t slot) {
  if (entries_with_slot_ == entries_.size())
    entries_.push_back({core_.make_workgroup()});
  entries_[entries_with_slot_++].slot = slot;
}

bool ResidentSet::admit(WorkgroupDispatcher& dispatcher) {
  if (claimed_.empty() && dispatcher.unclaimed() == 0)
    return false;
  if (residents_ == entries_with_slot_) {
    const std::optional<uint32_t> slot = dispatcher.claim_slot();
    if (!slot)
      return false;
    add_slot(*slot);
  }

  if (claimed_.empty())
    claimed_ = dispatcher.claim_workgroups(claim_size_);
  if (claimed_.empty())
    return false;
  const Entry& entry = entries_[residents_];
  entry.workgroup->start(dispatcher.grid().dispatch, dispatcher.place(claimed_.next++, entry.slot));
  ++residents_;
  return true;
}

size_t ResidentSet::choose() {
  ++turn_;
  return turn_ % 2 == 0 ? 0 : turn_ / 2 % residents_;
}

}  // namespace kfdkit::engine
