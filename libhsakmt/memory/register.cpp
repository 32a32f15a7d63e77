// SPDX-License-Identifier: MIT
// Registration makes the program's own memory accessible to GPUs, in one of two ways. As a user
// pointer, the memory becomes a buffer at a GPU address that we choose. As shared virtual memory
// (SVM), it keeps its address and the driver does all the bookkeeping. We keep no record of SVM
// ranges, because the record would go stale: ROCclr never deregisters memory that kept its address,
// and nobody tells us of munmap().
//
// User pointers of different sizes may start at the same CPU address, and ROCr passes only that
// address to deregister one. Releasing the wrong one would take memory from under a running kernel.
// So all of them stay mapped until there have been as many deregistrations as registrations.
#include "libhsakmt/driver/svm.h"
#include "libhsakmt/memory/memory.h"

namespace hsakmt {

bool Memory::register_as_svm(Range range, HsaMemFlags flags) {
  const auto setting = [](bool on, uint32_t flag) {
    return kfd_ioctl_svm_attribute{on ? KFD_IOCTL_SVM_ATTR_SET_FLAGS : KFD_IOCTL_SVM_ATTR_CLR_FLAGS,
                                   flag};
  };
  kfd_ioctl_svm_attribute attributes[] = {
      setting(!flags.ui32.CoarseGrain, KFD_IOCTL_SVM_FLAG_COHERENT),
      setting(flags.ui32.ExtendedCoherent, KFDX_SVM_FLAG_EXT_COHERENT)};
  try {
    svm_call(driver_, KFD_IOCTL_SVM_OP_SET_ATTR, range.pages(), attributes);
    return true;
  } catch (const Error& error) {
    // This happens if, for example, the range lies in one of our own allocations, where the driver
    // allows no SVM.
    log(Level::kInfo, "registering %#lx as a user pointer: %s", range.start, error.what());
    return false;
  }
}

Backing Memory::user_pointer_buffer(const Gpu& gpu, Range range, HsaMemFlags flags) {
  if (settings_.check_userptr)
    touch_pages(range);
  uint32_t kind = KFD_IOC_ALLOC_MEM_FLAGS_USERPTR | KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE | kWritable;
  if (!flags.ui32.CoarseGrain)
    kind |= KFD_IOC_ALLOC_MEM_FLAGS_COHERENT;
  if (flags.ui32.ExtendedCoherent)
    kind |= KFDX_ALLOC_MEM_FLAGS_EXT_COHERENT;
  const Range pages = range.pages();
  Backing backing{.addresses = space_.take({.size = pages.size})};
  backing.buffer = Buffer(driver_, {.va_addr = backing.addresses.start(),
                                    .size = pages.size,
                                    .mmap_offset = pages.start,
                                    .gpu_id = gpu.id,
                                    .flags = kind});
  return backing;
}

void Memory::register_as_user_pointer(const Gpu& gpu, Range range, HsaMemFlags flags,
                                      const GpuSet* gpus) {
  const HsaMemFlags kept{.ui32 = {.CoarseGrain = flags.ui32.CoarseGrain,
                                  .ExtendedCoherent = flags.ui32.ExtendedCoherent}};
  // The insertion fails if another thread has just registered the same range. This call then shares
  // that thread's registration.
  do {
    Backing backing =
        failing_as(HSAKMT_STATUS_ERROR, [&] { return user_pointer_buffer(gpu, range, flags); });
    if (index_.insert({HSA_POINTER_REGISTERED_USER, gpu.node, kept, range, gpus}, backing))
      return;
  } while (!register_again(range, gpus));
}

// Returns false if the index does not have the range.
bool Memory::register_again(Range range, const GpuSet* gpus) {
  const LockedAllocation known = index_.starting_at(range.start, range.size);
  if (!known)
    return false;
  if (!known->registered->empty() && known->registered != gpus)
    fail(HSAKMT_STATUS_MEMORY_ALREADY_REGISTERED, "%#lx is registered to other nodes", range.start);
  if (known->is_user())
    ++known.registrations();
  known->registered = gpus;
  return true;
}

void Memory::register_range(const Machine& machine, Range range, HsaMemFlags flags,
                            const GpuSet* gpus, bool as_svm) {
  if (register_again(range, gpus))
    return;
  if (!range.start || !range.size || !Range{0, kUserAddressEnd}.contains(range))
    fail(HSAKMT_STATUS_ERROR, "%lu bytes at %#lx are no range of memory", range.size, range.start);
  if (!as_svm || !register_as_svm(range, flags))
    register_as_user_pointer(machine.gpus.front(), range, flags, gpus);
}

void Memory::drop_registrations(LockedAllocation allocation, uint64_t count) {
  if (allocation.registrations() > count) {
    allocation.registrations() -= count;
    return;
  }
  unmap_from(allocation, allocation->mapped);
  release(std::move(allocation));
}

void Memory::release_if_all_deregistered(uint64_t start) {
  const auto undone = undone_at_start_.find(start);
  if (undone == undone_at_start_.end())
    return;
  // Another thread may register one of these ranges again while we work, so drop only the
  // registrations that are counted here.
  std::map<Range, uint64_t> counts;
  uint64_t total = 0;
  for (const Range range : index_.user_ranges_at(start)) {
    if (const LockedAllocation allocation = index_.user_range(range))
      total += counts[range] = allocation.registrations();
  }
  if (undone->second < total)
    return;
  undone_at_start_.erase(undone);
  any_undone_at_start_ = !undone_at_start_.empty();
  for (const auto& [range, count] : counts) {
    if (LockedAllocation allocation = index_.user_range(range))
      drop_registrations(std::move(allocation), count);
  }
}

// Counts a deregistration that names only the start address of several user pointers.
void Memory::deregister_one_of_several(uint64_t start) {
  const MutexLock lock(same_start_mutex_);
  ++undone_at_start_[start];
  any_undone_at_start_ = true;
  release_if_all_deregistered(start);
}

void Memory::deregister(const Machine& machine, uint64_t address) {
  LockedAllocation allocation = index_.starting_at(address);
  if (!allocation) {
    if (index_.any_user_range_at(address))
      deregister_one_of_several(address);
    else if (machine.discrete && !machine.svm)
      fail(HSAKMT_STATUS_MEMORY_NOT_REGISTERED, "no registration starts at %#lx", address);
    return;
  }
  const HSA_POINTER_TYPE type = allocation->type;
  if (type == HSA_POINTER_ALLOCATED || type == HSA_POINTER_RESERVED_ADDR) {
    if (machine.discrete && allocation->registered->empty())
      fail(HSAKMT_STATUS_MEMORY_NOT_REGISTERED, "%#lx was allocated, not registered", address);
    allocation->registered = sets_.none();
    return;
  }
  const uint64_t start = allocation->cpu_address;
  drop_registrations(std::move(allocation), 1);
  if (any_undone_at_start_) {
    const MutexLock lock(same_start_mutex_);
    release_if_all_deregistered(start);
  }
}

}  // namespace hsakmt
