// SPDX-License-Identifier: MIT
#pragma once

#include <fmt/core.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "tools/kfdctl/base/text.h"

namespace kfdctl {

struct PciAddress {
  // `lspci -P` leaves bus numbers out. Buses whose number cannot be worked out get made-up
  // numbers from this one upwards.
  static constexpr uint64_t kFirstUnknownBus = 0x100;

  uint64_t domain = 0;
  uint64_t bus = 0;
  uint64_t slot = 0;
  uint64_t function = 0;

  // KFD and ROCr pack the bus, the slot and the function into 16 bits.
  static PciAddress unpack(uint64_t domain, uint64_t location) {
    return {domain, location >> 8 & 0xff, location >> 3 & 0x1f, location & 7};
  }

  // [DOMAIN:]BB:SS.F
  static std::optional<PciAddress> parse(std::string_view word) {
    constexpr size_t kShortForm = 7;
    constexpr size_t kLongestForm = 16;
    if (word.size() < kShortForm || word.size() > kLongestForm)
      return std::nullopt;
    std::optional<uint64_t> domain = 0;
    if (word.size() > kShortForm)
      domain = parse_number(take_until(word, ':'), 16);
    if (word.size() != kShortForm || word[2] != ':' || word[5] != '.')
      return std::nullopt;
    const auto bus = parse_number(word.substr(0, 2), 16);
    const auto slot = parse_number(word.substr(3, 2), 16);
    const auto function = parse_number(word.substr(6), 8);
    if (!domain || !bus || !slot || *slot > 0x1f || !function)
      return std::nullopt;
    return PciAddress{*domain, *bus, *slot, *function};
  }

  bool bus_is_known() const { return bus < kFirstUnknownBus; }

  std::string text() const {
    return fmt::format("{:04x}:{}:{:02x}.{:x}", domain,
                       bus_is_known() ? fmt::format("{:02x}", bus) : "??", slot, function);
  }

  auto operator<=>(const PciAddress&) const = default;  // NOLINT(modernize-use-nullptr)
};

}  // namespace kfdctl
