// SPDX-License-Identifier: MIT
#include "libhsakmt/memory/index.h"

namespace hsakmt {
namespace {

// Pointers have 47 bits and records are 64-byte aligned. A mark is the record's address << 17,
// which leaves the low 23 bits for the count of ranges.
constexpr int kAddressShift = 17;
constexpr uint64_t kCountMask = (1 << 23) - 1;

uint64_t mark_of(const Allocation& allocation) {
  return address_of(&allocation) << kAddressShift | 1;
}

Allocation* record_of(uint64_t mark) {
  return pointer_to<Allocation>((mark & ~kCountMask) >> kAddressShift);
}

bool is_one_mark_at_most(uint64_t sum) { return (sum & kCountMask) <= 1; }

bool is_live(uint32_t generation) { return generation % 2 == 1; }

// Returns false if the record was removed or reused during the copy.
bool copy_info(const Allocation& allocation, HsaPointerInfo& info) {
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

// Whether the address is a CPU or GPU address of the allocation that `info` describes.
bool has_byte(const HsaPointerInfo& info, uint64_t address) {
  return Range{info.GPUAddress, info.SizeInBytes}.contains(address) ||
         (info.Type == HSA_POINTER_REGISTERED_USER &&
          Range{address_of(info.CPUAddress), info.SizeInBytes}.contains(address));
}

}  // namespace

void Index::add_spare(Allocation& record) {
  state_of(record).next_spare = std::exchange(spare_, &record);
}

Allocation& Index::take_spare() {
  if (!spare_) {
    for (Allocation& record : blocks_.emplace_back(std::make_unique<RecordBlock>())->records)
      add_spare(record);
  }
  return *std::exchange(spare_, state_of(*spare_).next_spare);
}

bool Index::insert(const Description& description, Backing& backing) {
  const Range own = backing.addresses.range();
  const Range user = description.user;
  Allocation* record = nullptr;
  {
    const MutexLock lock(mutex_);
    // Adding 0 creates the tables, so that adding the marks below cannot fail.
    own_.add(own, 0);
    users_.add(user.pages(), 0);
    record = &take_spare();
  }

  // The lock order puts an allocation's mutex before the index's, which was therefore released.
  const LockedAllocation allocation(*record);
  const MutexLock lock(mutex_);
  add_spare(*record);  // unused again if we fail or return early
  if (user.size) {
    const auto* twin = user_ranges_.first_from(user);
    if (twin && twin->range == user)
      return false;
    if (user_count_ == kCountMask)
      fail(HSAKMT_STATUS_OUT_OF_RESOURCES, "at most %lu ranges can be registered", kCountMask);
    user_ranges_.insert(user, record);
    user_count_ = user_count_ + 1;
  }
  take_spare();

  record->type = description.type;
  record->node = description.node;
  record->flags = description.flags.Value;
  record->cpu_address = description.type == HSA_POINTER_ALLOCATED ? own.start : user.start;
  record->gpu_address = own.start + user.start % kPageSize;
  record->size = user.size ? user.size : own.size;
  record->registered = description.registered ? description.registered : none_;
  record->mapped = none_;
  record->user_data = nullptr;
  allocation.backing() = std::move(backing);
  allocation.registrations() = 1;
  allocation.mappings() = 0;
  record->generation = record->generation + 1;
  own_.add(own, mark_of(*record));
  users_.add(user.pages(), mark_of(*record));
  return true;
}

Backing Index::remove(LockedAllocation allocation) noexcept {
  const MutexLock lock(mutex_);
  own_.add(allocation.backing().addresses.range(), -mark_of(*allocation));
  if (allocation->is_user()) {
    users_.add(allocation->user_range().pages(), -mark_of(*allocation));
    user_ranges_.erase(allocation->user_range());
    user_count_ = user_count_ - 1;
  }
  allocation->generation = allocation->generation + 1;
  add_spare(*allocation);
  return std::move(allocation.backing());
}

// Own ranges never overlap, but a sum is read one level at a time. If an allocation replaces
// another meanwhile, the sum can hold the marks of both, and then leads to no record.
Allocation* Index::find_own(uint64_t address) const {
  for (;;) {
    if (const uint64_t sum = own_.at(address); is_one_mark_at_most(sum)) [[likely]]
      return record_of(sum);
  }
}

Allocation* Index::find_user(uint64_t address) const {
  if (const uint64_t sum = user_sum(address); is_one_mark_at_most(sum))
    return record_of(sum);
  const MutexLock lock(mutex_);
  const auto* entry = user_ranges_.last_up_to({address, UINT64_MAX}, address + 1);
  return entry ? entry->value : nullptr;
}

// Returns nothing if another thread changed the record. A record's marks are removed before the
// record changes, so the next attempt cannot find the same stale record.
std::optional<bool> Index::try_describe(uint64_t address, HsaPointerInfo& info) const {
  if (const Allocation* user = find_user(address)) {
    if (!copy_info(*user, info) || info.Type != HSA_POINTER_REGISTERED_USER)
      return std::nullopt;
    const Range range{address_of(info.CPUAddress), info.SizeInBytes};
    if (range.contains(address))
      return true;
    if (!range.pages().contains(address))
      return std::nullopt;
  }
  const Allocation* own = find_own(address);
  if (!own)
    return false;
  if (copy_info(*own, info) && Range{info.GPUAddress, info.SizeInBytes}.pages().contains(address))
    return true;
  return std::nullopt;
}

// Nearly every query ends here, without calling a function.
bool Index::describe(uint64_t address, HsaPointerInfo& info) const {
  uint64_t sum = user_sum(address);
  if (sum == 0)
    sum = own_.at(address);
  if (sum == 0)
    return false;
  if (is_one_mark_at_most(sum) && copy_info(*record_of(sum), info) && has_byte(info, address))
      [[likely]]
    return true;
  return describe_slowly(address, info);
}

// For a page that several user ranges share, for an address beside a user range in the same page,
// and for a record that changed while it was read.
bool Index::describe_slowly(uint64_t address, HsaPointerInfo& info) const {
  for (;;) {
    if (const std::optional<bool> found = try_describe(address, info))
      return *found;
  }
}

LockedAllocation Index::containing(uint64_t address) const {
  while (Allocation* record = find_own(address)) {
    LockedAllocation allocation(*record);
    if (is_live(record->generation) && allocation.backing().addresses.range().contains(address))
      return allocation;
  }
  return {};
}

Allocation* Index::find_user(Range range) const {
  const MutexLock lock(mutex_);
  const auto* entry = user_ranges_.first_from(range);
  return entry && entry->range == range ? entry->value : nullptr;
}

LockedAllocation Index::user_range(Range range) const {
  while (Allocation* record = user_count_ ? find_user(range) : nullptr) {
    LockedAllocation allocation(*record);
    if (is_live(record->generation) && record->user_range() == range)
      return allocation;
  }
  return {};
}

LockedAllocation Index::only_user_range_at(uint64_t address) const {
  Range range;
  {
    const MutexLock lock(mutex_);
    const auto* entry = user_ranges_.first_from({address, 0});
    if (!entry || entry->range.start != address ||
        entry != user_ranges_.last_up_to({address, UINT64_MAX}))
      return {};
    range = entry->range;
  }
  return user_range(range);
}

std::vector<Range> Index::user_ranges_at(uint64_t address) const {
  std::vector<Range> ranges;
  const MutexLock lock(mutex_);
  for (const auto* entry = user_ranges_.first_from({address, 0});
       entry && entry->range.start == address;
       entry = user_ranges_.first_from({address, entry->range.size + 1}))
    ranges.push_back(entry->range);
  return ranges;
}

RecordBlock* Index::block_at(size_t number) {
  const MutexLock lock(mutex_);
  return number < blocks_.size() ? blocks_[number].get() : nullptr;
}

void Index::for_each(const std::function<void(const LockedAllocation&)>& visit) {
  for (size_t number = 0; RecordBlock* block = block_at(number); ++number) {
    for (Allocation& record : block->records) {
      if (const LockedAllocation allocation(record); is_live(record.generation))
        visit(allocation);
    }
  }
}

LockedAllocation Index::starting_at(uint64_t address, uint64_t size) const {
  if (user_sum(address)) {
    if (LockedAllocation user = size ? user_range({address, size}) : only_user_range_at(address))
      return user;
  }
  LockedAllocation own = containing(address);
  if (!own || own.backing().addresses.start() != align_down(address, kPageSize))
    return {};
  if (own->is_user() && (own->gpu_address != address || (size && size != own->size)))
    return {};
  return own;
}

}  // namespace hsakmt
