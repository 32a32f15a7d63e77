// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "libhsakmt/machine.h"
#include "libhsakmt/memory/address_space.h"
#include "libhsakmt/memory/buffer.h"

namespace hsakmt {

// Each GPU can have one range of addresses for its waves' private memory. The runtime divides it
// among queues, and mapping a part is what puts VRAM behind it.
class Scratch {
 public:
  Scratch(const Driver& driver, AddressSpace& space) : driver_(driver), space_(space) {}

  uint64_t allocate(const Gpu& gpu, bool discrete, uint64_t size, uint64_t fixed);

  // These return false for an address outside every scratch range.
  bool map(Range part);
  bool unmap(uint64_t address);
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

  Area* find(uint64_t address);
  static void drop(Area& area, Parts::iterator part);

  const Driver& driver_;
  AddressSpace& space_;
  Mutex<Rank::kScratch> mutex_;
  std::map<uint32_t, Area> areas_;  // by GPU id
};

}  // namespace hsakmt
