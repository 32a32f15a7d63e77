// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "libhsakmt/driver/machine.h"
#include "libhsakmt/memory/address_space.h"
#include "libhsakmt/memory/buffer.h"

namespace hsakmt {

// Scratch is the private memory of waves: their stacks and spilled registers. Each GPU can have one
// scratch range, which at first is only addresses. The runtime divides the range among its queues,
// and mapping a part allocates the VRAM behind that part.
class Scratch {
 public:
  Scratch(const Driver& driver, AddressSpace& space) : driver_(driver), space_(space) {}

  uint64_t allocate(const Gpu& gpu, bool discrete, uint64_t size, uint64_t fixed);

  // These return false for an address outside every scratch range.
  bool map(Range part) { return may_contain(part.start) && map_part(part); }
  bool unmap(uint64_t address) { return may_contain(address) && unmap_part(address); }
  bool free(uint64_t address);

 private:
  struct Part {
    uint64_t size = 0;
    Buffer buffer;
  };
  using Parts = std::map<uint64_t, Part>;
  struct Area {
    const Gpu* gpu = nullptr;
    bool discrete = false;
    Addresses addresses;
    Parts parts;
  };

  // Spares most other addresses the mutex, which is held across ioctls.
  bool may_contain(uint64_t address) const {
    return address < highest_end_ && address >= lowest_start_;
  }
  [[gnu::noinline]] bool map_part(Range part);
  [[gnu::noinline]] bool unmap_part(uint64_t address);
  Area* find(uint64_t address) REQUIRES(mutex_);
  void drop(Area& area, Parts::iterator part) REQUIRES(mutex_);

  const Driver& driver_;
  AddressSpace& space_;
  RankedMutex<Rank::kScratch> mutex_;
  std::map<uint32_t, Area> areas_ GUARDED_BY(mutex_);  // by GPU id
  // The bounds of all scratch ranges that there have been, or 0. They are written under mutex_.
  Published<uint64_t> lowest_start_;
  Published<uint64_t> highest_end_;
};

}  // namespace hsakmt
