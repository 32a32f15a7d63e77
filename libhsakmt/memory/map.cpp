// SPDX-License-Identifier: MIT
#include "libhsakmt/driver/svm.h"
#include "libhsakmt/memory/memory.h"

namespace hsakmt {

// If the driver fails halfway, the GPUs that it did map are recorded, so that an unmap can undo
// them.
void Memory::map_on(const LockedAllocation& allocation, const GpuSet* gpus) {
  const GpuSet* missing = sets_.without(gpus, allocation->mapped);
  if (missing->empty())
    return;
  const Buffer::Progress progress = allocation.backing().buffer.map(*missing);
  allocation->mapped = sets_.joined(allocation->mapped, sets_.first(missing, progress.done));
  progress.check();
}

void Memory::unmap_from(const LockedAllocation& allocation, const GpuSet* gpus) {
  if (gpus->empty())
    return;
  const Buffer::Progress progress = allocation.backing().buffer.unmap(*gpus);
  allocation->mapped = sets_.without(allocation->mapped, sets_.first(gpus, progress.done));
  progress.check();
}

void Memory::map_as_svm(Range range, const GpuSet& gpus) {
  SvmRequest request(KFD_IOCTL_SVM_OP_SET_ATTR, range.pages(), gpus.ids.size());
  for (size_t i = 0; i < gpus.ids.size(); ++i)
    request.attributes()[i] = {KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE, gpus.ids[i]};
  request.send(driver_);
}

// Several callers may have registered the same user pointer. So it is mapped on every GPU that any
// of them could want, and stays mapped until the last of them unmaps it.
uint64_t Memory::map_user(const Machine& machine, const LockedAllocation& allocation) {
  map_on(allocation, allocation->registered->empty() ? machine.all : allocation->registered);
  ++allocation.mappings();
  return allocation->gpu_address;
}

uint64_t Memory::map(const Machine& machine, Range range, const GpuSet* gpus) {
  const LockedAllocation allocation = index_.starting_at(range.start, range.size);
  if (!allocation) {
    if (scratch_.map(range))
      return 0;
    if (!machine.discrete)
      return 0;
    if (!machine.svm) {
      fail(HSAKMT_STATUS_ERROR, "no allocation or registration of %lu bytes starts at %#lx",
           range.size, range.start);
    }
    map_as_svm(range, gpus ? *gpus : *machine.all);
    return range.start;
  }

  if (allocation->is_user())
    return map_user(machine, allocation);
  const Backing& backing = allocation.backing();
  require(allocation->type != HSA_POINTER_RESERVED_ADDR && !backing.addresses.is_placeholder(),
          "memory with OnlyAddress or NoAddress is mapped through libdrm");
  if (!backing.buffer) {
    // The GPU uses the CPU's page tables. Its page faults go through the IOMMU and are slow, so
    // fault the pages in now.
    touch_pages({backing.addresses.start(), std::min(range.size, backing.addresses.range().size)});
    return 0;
  }

  const GpuSet* registered = allocation->registered;
  if (gpus) {
    if (!registered->empty() && !sets_.without(gpus, registered)->empty())
      fail(HSAKMT_STATUS_ERROR, "%#lx is registered to other nodes", range.start);
    unmap_from(allocation, sets_.without(allocation->mapped, gpus));
  } else if (!registered->empty()) {
    gpus = registered;
  } else {
    const uint32_t node = allocation->node;
    const Gpu* owner = node < machine.topology.nodes.size() ? machine.gpu_at(node) : nullptr;
    gpus = owner ? owner->peers : machine.all;
  }
  map_on(allocation, gpus);
  return 0;
}

void Memory::unmap(const Machine& machine, uint64_t address) {
  if (const LockedAllocation allocation = index_.starting_at(address)) {
    if (allocation.mappings() <= 1)
      unmap_from(allocation, allocation->mapped);
    if (allocation.mappings())
      --allocation.mappings();
    return;
  }
  // Unmapping shared virtual memory does nothing, because other registrations may share its pages.
  if (scratch_.unmap(address) || !machine.discrete || machine.svm)
    return;
  // User pointers with the same start address stay mapped until they are released: see
  // register.cpp.
  if (!index_.any_user_range_at(address))
    fail(HSAKMT_STATUS_ERROR, "no allocation or registration starts at %#lx", address);
}

}  // namespace hsakmt
