// SPDX-License-Identifier: MIT
#include "libhsakmt/queues/save_area.h"

#include "libhsakmt/driver/svm.h"

namespace hsakmt {
namespace {

void keep_mapped_on(const Driver& driver, const Gpu& gpu, Range pages) {
  constexpr uint32_t kLargestGranularity = 0x3f;  // so that the range migrates as a whole
  kfd_ioctl_svm_attribute attributes[] = {
      {KFD_IOCTL_SVM_ATTR_ACCESS, gpu.id},
      // A GPU cannot take a page fault while it is saving waves, even with XNACK on.
      {KFD_IOCTL_SVM_ATTR_SET_FLAGS,
       KFD_IOCTL_SVM_FLAG_GPU_ALWAYS_MAPPED | KFD_IOCTL_SVM_FLAG_GPU_EXEC},
      {KFD_IOCTL_SVM_ATTR_CLR_FLAGS, KFD_IOCTL_SVM_FLAG_COHERENT},
      {KFD_IOCTL_SVM_ATTR_GRANULARITY, kLargestGranularity},
      // Once the area has been evicted from VRAM, or the CPU has read it, it stays in host RAM.
      {KFD_IOCTL_SVM_ATTR_PREFERRED_LOC, KFD_IOCTL_SVM_LOCATION_SYSMEM},
      {KFD_IOCTL_SVM_ATTR_PREFETCH_LOC, gpu.id}};
  svm_call(driver, KFD_IOCTL_SVM_OP_SET_ATTR, pages, attributes);
}

}  // namespace

SaveArea::SaveArea(const Machine& machine, Memory& memory, const Gpu& gpu,
                   const SaveAreaLayout& layout, ErrorRoute errors)
    : layout_(layout) {
  const uint64_t size = layout.total();
  if (machine.discrete && machine.svm && memory.driver().has(KFDX_MINOR_SVM_ALWAYS_MAPPED)) {
    try {
      svm_ = memory.space().take({.size = size, .protection = PROT_READ | PROT_WRITE});
      prepare(errors);  // first, because a later write would move the pages back to host RAM
      keep_mapped_on(memory.driver(), gpu, svm_.range());
      return;
    } catch (const Error& error) {
      log(Level::kInfo, "the queue's save area becomes a user pointer: %s", error.what());
      svm_ = {};
    }
  }
  const AllocationRequest request{gpu.node, size, {.ui32 = {.HostAccess = 1, .ExecuteAccess = 1}}};
  user_pointer_ = failing_as(HSAKMT_STATUS_NO_MEMORY,
                             [&] { return InternalMemory(memory, machine, request, gpu.alone); });
  prepare(errors);
}

void SaveArea::prepare(ErrorRoute errors) const {
  // Without this, a fork would write-protect the pages, and the driver would stop the queues until
  // the pages had been copied.
  madvise(pointer_to(address()), layout_.total(), MADV_DONTFORK);
  for (uint32_t die = 0; die < layout_.dies; ++die) {
    *pointer_to<HsaUserContextSaveAreaHeader>(address() + uint64_t{die} * layout_.per_die) = {
        .DebugOffset = (layout_.dies - die) * layout_.per_die,
        .DebugSize = layout_.dies * layout_.debug,
        .ErrorReason = errors.reason,
        .ErrorEventId = errors.event ? errors.event->EventId : 0};
  }
}

}  // namespace hsakmt
