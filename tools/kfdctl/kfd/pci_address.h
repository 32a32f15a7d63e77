// SPDX-License-Identifier: MIT
#pragma once

#include <fmt/core.h>

#include <compare>
#include <cstdint>
#include <string>

namespace kfdctl {

struct PciAddress {
  uint64_t domain = 0;
  uint64_t bus = 0;
  uint64_t slot = 0;
  uint64_t function = 0;

  // KFD and ROCr pack the bus, the slot and the function into 16 bits.
  static PciAddress unpack(uint64_t domain, uint64_t location) {
    return {domain, location >> 8 & 0xff, location >> 3 & 0x1f, location & 7};
  }

  std::string text() const {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
  }

  auto operator<=>(const PciAddress&) const = default;  // NOLINT(modernize-use-nullptr)
};

}  // namespace kfdctl
