// SPDX-License-Identifier: MIT
#include "tests/fuzz/memory.h"

#include <algorithm>

namespace kfdkit::fuzz {

ClientMemory::ClientMemory() : file_(checked(memfd_create("gpu", MFD_CLOEXEC), "memfd_create")) {
  checked(ftruncate(file_.get(), kSize), "ftruncate");
  view_ = Mapping(kSize, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get());
}

void ClientMemory::reset(std::span<const uint8_t> input) const {
  std::memset(data(), 0, kSize);
  std::copy_n(input.begin(), std::min(input.size(), kSize), reinterpret_cast<uint8_t*>(data()));
}

// Past the end of the file an access raises SIGBUS, as an access to an unmapped GPU address does in
// the real engine.
Mapping ClientMemory::map_window(uint64_t base, size_t size) const {
  return {size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), base};
}

}  // namespace kfdkit::fuzz
