// SPDX-License-Identifier: MIT
#include "engine/schedule/worker.h"

#include <algorithm>

namespace kfdkit::engine {
namespace {

// This many busy time slices earn one more resident. So does a single slice spent waiting.
constexpr uint64_t kStallPerResident = 8;
constexpr uint64_t kLargestBatch = 64;

}  // namespace

Worker::Step Worker::step(Launch& launch) {
  size_t index = 0;
  if (residents_ <= stall_ / kStallPerResident && admit(launch))
    index = residents_ - 1;
  else if (residents_ != 0)
    index = choose();
  else
    return Step::kDone;

  const isa::Workgroup::Progress progress = seats_[index].workgroup->run();
  switch (progress) {
    case isa::Workgroup::Progress::kFinished:
      std::rotate(&seats_[index], &seats_[index] + 1, seats_.data() + residents_);
      --residents_;
      batch_size_ = stall_ == 0 ? std::min(batch_size_ + 1, kLargestBatch) : 1;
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
      // choose() reaches every resident within twice their number of slices.
      if (++waiting_ <= 2 * residents_)
        return Step::kWaited;
      waiting_ = 0;
      return polled_ ? Step::kPolling : Step::kBlocked;
  }
  return progress == isa::Workgroup::Progress::kWatching ? Step::kWatched : Step::kWorked;
}

void Worker::reset() {
  seats_.resize(std::min<size_t>(seats_.size(), 1));
  residents_ = seats_with_slot_ = 0;
  stall_ = waiting_ = turn_ = 0;
  batch_ = {};
  batch_size_ = 1;
}

void Worker::save(std::vector<isa::WorkgroupState>& workgroups) const {
  for (const Seat& seat : std::span(seats_).first(residents_))
    workgroups.push_back(seat.workgroup->save());
}

bool Worker::admit(Launch& launch) {
  if (batch_.next == batch_.end && launch.unclaimed() == 0)
    return false;
  if (residents_ == seats_with_slot_) {
    const std::optional<uint32_t> slot = launch.claim_slot();
    if (!slot)
      return false;
    if (seats_with_slot_ == seats_.size())
      seats_.push_back({core_.make_workgroup()});
    seats_[seats_with_slot_++].slot = *slot;
  }

  if (batch_.next == batch_.end)
    batch_ = launch.claim_workgroups(batch_size_);
  if (batch_.next == batch_.end)
    return false;
  const Seat& seat = seats_[residents_];
  seat.workgroup->start(launch.dispatch(), launch.place(batch_.next++, seat.slot));
  ++residents_;
  return true;
}

size_t Worker::choose() {
  ++turn_;
  return turn_ % 2 == 0 ? 0 : turn_ / 2 % residents_;
}

}  // namespace kfdkit::engine
