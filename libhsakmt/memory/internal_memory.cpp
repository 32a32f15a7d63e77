// SPDX-License-Identifier: MIT
#include "libhsakmt/memory/internal_memory.h"

namespace hsakmt {

InternalMemory::InternalMemory(Memory& memory, const Machine& machine,
                               const AllocationRequest& request, const GpuSet* gpus)
    : InternalMemory(memory, machine, memory.allocate(machine, request)) {
  if (machine.discrete)
    memory.map(machine, {address_, request.size}, gpus);
}

InternalMemory::~InternalMemory() {
  if (!address_)
    return;
  status_of(
      [&] {
        memory_->unmap(*machine_, address_);
        memory_->free(address_);
      },
      "releasing internal memory");
}

}  // namespace hsakmt
