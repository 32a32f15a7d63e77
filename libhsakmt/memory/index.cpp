// SPDX-License-Identifier: MIT
#include "libhsakmt/memory/index.h"

namespace hsakmt {
namespace {

// A record's address has 41 bits that matter, which leaves 23 for the count.
constexpr int kAddressShift = 17;
constexpr uint64_t kCountMask = (1 << 23) - 1;

uint64_t mark_of(const Allocation& allocation) {
  return address_of(&allocation) << kAddressShift | 1;
}

Allocation* record_of(uint64_t mark) {
  return pointer_to<Allocation>((mark & ~kCountMask) >> kAddressShift);
}

bool is_live(uint32_t generation) { return generation % 2 == 1; }

// False if the record changed hands meanwhile.
[[gnu::always_inline]] inline bool copy_info(const Allocation& allocation, HsaPointerInfo& info) {
  const uint32_t generation = allocation.generation;
  if (!is_live(generation))
    return false;
  const GpuSet& registered = *allocation.registered;
  const GpuSet& mapped = *allocation.mapped;
  info.Type = allocation.type;
  info.Node = allocation.node;
  info.MemFlags.Value = allocation.flags;
  info.CPUAddress = pointer_to(allocation.cpu_address);
  info.GPUAddress = allocation.gpu_address;
  info.SizeInBytes = allocation.size;
  info.NRegisteredNodes = registered.nodes.size();
  info.NMappedNodes = mapped.nodes.size();
  info.RegisteredNodes = registered.nodes.data();
  info.MappedNodes = mapped.nodes.data();
  info.UserData = allocation.user_data;
  return allocation.generation == generation;
}

}  // namespace

bool Index::insert(const Description& description, Backing& backing) {
  const Range own = backing.addresses.range();
  const Range user = description.user;
  Allocation* record = nullptr;
  {
    const std::lock_guard lock(mutex_);
    own_.add(own, 0);
    users_.add(user.pages(), 0);
    record = spare_ ? std::exchange(spare_, spare_->next_spare) : &records_.emplace_back();
  }

  const Locked allocation(*record);
  const std::lock_guard lock(mutex_);
  record->next_spare = std::exchange(spare_, record);  // until nothing can fail any more
  if (user.size) {
    const RangeTree::Entry* twin = user_ranges_.first_from(user);
    if (twin && twin->range == user)
      return false;
    if (user_count_ == kCountMask)
      fail(HSAKMT_STATUS_OUT_OF_RESOURCES, "at most %lu ranges can be registered", kCountMask);
    user_ranges_.insert({user, user.end(), record});
    user_count_ = user_count_ + 1;
  }
  spare_ = record->next_spare;

  record->type = description.type;
  record->node = description.node;
  record->flags = description.flags.Value;
  record->cpu_address = description.type == HSA_POINTER_ALLOCATED ? own.start : user.start;
  record->gpu_address = own.start + user.start % kPageSize;
  record->size = user.size ? user.size : own.size;
  record->registered = description.registered ? description.registered : none_;
  record->mapped = none_;
  record->user_data = nullptr;
  record->backing = std::move(backing);
  record->registrations = 1;
  record->mappings = 0;
  record->generation = record->generation + 1;
  own_.add(own, mark_of(*record));
  users_.add(user.pages(), mark_of(*record));
  return true;
}

Backing Index::remove(Locked allocation) noexcept {
  const std::lock_guard lock(mutex_);
  own_.add(allocation->backing.addresses.range(), -mark_of(*allocation));
  if (allocation->is_user()) {
    users_.add(allocation->user_range().pages(), -mark_of(*allocation));
    user_ranges_.erase(allocation->user_range());
    user_count_ = user_count_ - 1;
  }
  allocation->generation = allocation->generation + 1;
  allocation->next_spare = std::exchange(spare_, &*allocation);
  return std::move(allocation->backing);
}

Allocation* Index::find_user(uint64_t address) const {
  const uint64_t sum = users_.at(address);
  if ((sum & kCountMask) <= 1)
    return record_of(sum);
  const std::lock_guard lock(mutex_);
  const RangeTree::Entry* entry = user_ranges_.last_up_to({address, UINT64_MAX}, address + 1);
  return entry ? static_cast<Allocation*>(entry->value) : nullptr;
}

// A record leaves the sums before it changes, so a reader that starts again gets further.
bool Index::describe(uint64_t address, HsaPointerInfo& info) const {
  for (;;) {
    if (const Allocation* user = user_count_ ? find_user(address) : nullptr) {
      if (!copy_info(*user, info) || info.Type != HSA_POINTER_REGISTERED_USER)
        continue;
      const Range range{address_of(info.CPUAddress), info.SizeInBytes};
      if (range.contains(address))
        return true;
      if (!range.pages().contains(address))
        continue;
    }
    const Allocation* own = record_of(own_.at(address));
    if (!own)
      return false;
    if (copy_info(*own, info) && Range{info.GPUAddress, info.SizeInBytes}.pages().contains(address))
      return true;
  }
}

Locked Index::around(uint64_t address) const {
  while (Allocation* record = record_of(own_.at(address))) {
    Locked allocation(*record);
    if (is_live(record->generation) && record->backing.addresses.range().contains(address))
      return allocation;
  }
  return {};
}

Locked Index::user_range(Range range) const {
  while (user_count_) {
    std::unique_lock lock(mutex_);
    const RangeTree::Entry* entry = user_ranges_.first_from(range);
    if (!entry || entry->range != range)
      break;
    auto* record = static_cast<Allocation*>(entry->value);
    lock.unlock();
    Locked allocation(*record);
    if (is_live(record->generation) && record->user_range() == range)
      return allocation;
  }
  return {};
}

Locked Index::only_user_range_at(uint64_t address) const {
  std::unique_lock lock(mutex_);
  const RangeTree::Entry* entry = user_ranges_.first_from({address, 0});
  if (!entry || entry->range.start != address ||
      entry != user_ranges_.last_up_to({address, UINT64_MAX}))
    return {};
  const Range range = entry->range;
  lock.unlock();
  return user_range(range);
}

std::vector<Range> Index::user_ranges_at(uint64_t address) const {
  std::vector<Range> ranges;
  if (!user_count_)
    return ranges;
  const std::lock_guard lock(mutex_);
  for (const RangeTree::Entry* entry = user_ranges_.first_from({address, 0});
       entry && entry->range.start == address;
       entry = user_ranges_.first_from({address, entry->range.size + 1}))
    ranges.push_back(entry->range);
  return ranges;
}

void Index::for_each(const std::function<void(Allocation&)>& visit) {
  for (size_t number = 0;; ++number) {
    std::unique_lock lock(mutex_);
    if (number == records_.size())
      return;
    Allocation& record = records_[number];
    lock.unlock();
    if (const Locked allocation(record); is_live(record.generation))
      visit(record);
  }
}

Locked Index::named(uint64_t address, uint64_t size) const {
  if (user_count_ && users_.at(address)) {
    if (Locked user = size ? user_range({address, size}) : only_user_range_at(address))
      return user;
  }
  Locked own = around(address);
  if (!own || own->backing.addresses.start() != align_down(address, kPageSize))
    return {};
  if (own->is_user() && (own->gpu_address != address || (size && size != own->size)))
    return {};
  return own;
}

}  // namespace hsakmt
