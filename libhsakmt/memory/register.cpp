// SPDX-License-Identifier: MIT
// The program's own memory reaches GPUs in one of two ways. As a user pointer it becomes a buffer,
// at a GPU address of ours. As shared virtual memory it keeps its address and the driver does all
// the bookkeeping; our record then serves only to answer pointer queries.
#include "libhsakmt/memory/memory.h"
#include "libhsakmt/memory/svm.h"

namespace hsakmt {

void touch_pages(Range range) {
  for (uint64_t at = range.start; at < range.end(); at = align_up(at + 1, kPageSize))
    static_cast<void>(*pointer_to<const volatile char>(at));
}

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
    // For one, the driver keeps shared virtual memory apart from the pages of our allocations.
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

void Memory::register_range(const Machine& machine, Range range, HsaMemFlags flags,
                            const GpuSet* gpus) {
  for (;;) {
    if (const Locked known = index_.named(range.start, range.size)) {
      if (!known->registered->empty() && known->registered != gpus) {
        fail(HSAKMT_STATUS_MEMORY_ALREADY_REGISTERED, "%#lx is registered to other nodes",
             range.start);
      }
      // The driver forgets shared virtual memory at munmap(), and we do not hear of that.
      if (known->is_user() && !known->backing.buffer && !register_as_svm(range, flags))
        fail(HSAKMT_STATUS_ERROR, "the registered range at %#lx is gone", range.start);
      if (known->is_user())
        ++known->registrations;
      known->registered = gpus;
      return;
    }

    if (!range.start || !range.size || !Range{0, kUserAddressEnd}.contains(range))
      fail(HSAKMT_STATUS_ERROR, "%lu bytes at %#lx are no range of memory", range.size,
           range.start);
    const Gpu& gpu = machine.gpus.front();
    Backing backing;
    if (!machine.svm || !register_as_svm(range, flags)) {
      backing =
          failing_as(HSAKMT_STATUS_ERROR, [&] { return user_pointer_buffer(gpu, range, flags); });
    }
    const HsaMemFlags kept{.ui32 = {.CoarseGrain = flags.ui32.CoarseGrain,
                                    .ExtendedCoherent = flags.ui32.ExtendedCoherent}};
    // If another thread was quicker with the same range, share its registration.
    if (index_.insert({HSA_POINTER_REGISTERED_USER, gpu.node, kept, range, gpus}, backing))
      return;
  }
}

void Memory::deregister(const Machine& machine, uint64_t address) {
  Locked allocation = index_.named(address);
  if (!allocation) {
    if (machine.discrete && !machine.svm) {
      fail(HSAKMT_STATUS_MEMORY_NOT_REGISTERED,
           "no single registration starts at %#lx; if several do, give its GPU address", address);
    }
    return;
  }
  const HSA_POINTER_TYPE type = allocation->type;
  if (type == HSA_POINTER_ALLOCATED || type == HSA_POINTER_RESERVED_ADDR) {
    if (machine.discrete && allocation->registered->empty())
      fail(HSAKMT_STATUS_MEMORY_NOT_REGISTERED, "%#lx was allocated, not registered", address);
    allocation->registered = sets_.none();
  } else if (allocation->registrations > 1) {
    --allocation->registrations;
  } else {
    unmap_from(*allocation, allocation->mapped);
    release(std::move(allocation));
  }
}

}  // namespace hsakmt
