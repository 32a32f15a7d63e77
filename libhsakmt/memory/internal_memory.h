// SPDX-License-Identifier: MIT
#pragma once

#include <utility>

#include "libhsakmt/memory/memory.h"

namespace hsakmt {

// Owns an allocation that the library needs for itself, such as a queue's save area. The
// constructor allocates it and maps it on `gpus`, and the destructor undoes both.
class InternalMemory {
 public:
  InternalMemory() = default;
  InternalMemory(Memory& memory, const Machine& machine, const AllocationRequest& request,
                 const GpuSet* gpus);
  InternalMemory(InternalMemory&& other) noexcept { swap(other); }
  InternalMemory& operator=(InternalMemory other) noexcept {
    swap(other);
    return *this;
  }
  ~InternalMemory();

  uint64_t address() const { return address_; }
  // Gives up ownership, so that the memory stays for the life of the context.
  uint64_t keep() { return std::exchange(address_, 0); }

 private:
  InternalMemory(Memory& memory, const Machine& machine, uint64_t address)
      : memory_(&memory), machine_(&machine), address_(address) {}
  void swap(InternalMemory& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(machine_, other.machine_);
    std::swap(address_, other.address_);
  }

  Memory* memory_ = nullptr;
  const Machine* machine_ = nullptr;
  uint64_t address_ = 0;
};

}  // namespace hsakmt
