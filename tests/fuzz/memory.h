// SPDX-License-Identifier: MIT
#pragma once

#include <span>

#include "common/unique_fd.h"
#include "engine/memory/address_space.h"

namespace kfdkit::fuzz {

// A client's memory. It begins at GPU address 0, so that the small numbers which a fuzzer tries
// first are good addresses.
class ClientMemory {
 public:
  static constexpr size_t kSize = 64 << 10;

  ClientMemory();

  // Puts the input at the start, and zeroes the rest.
  void reset(std::span<const uint8_t> input) const;
  std::byte* data() const { return view_.data(); }
  Mapping map_window(uint64_t base, size_t size) const;

 private:
  const UniqueFd file_;
  Mapping view_;
};

}  // namespace kfdkit::fuzz
