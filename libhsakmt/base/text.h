// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace hsakmt {

// Removes and returns the text before the first separator, which it drops.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && static_cast<unsigned char>(text.front()) <= ' ')
    text.remove_prefix(1);
  while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ')
    text.remove_suffix(1);
  return text;
}

// All of the text must be one number.
inline std::optional<uint64_t> parse_number(std::string_view text, int base = 10) {
  uint64_t value = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (result.ec != std::errc() || result.ptr != text.data() + text.size())
    return std::nullopt;
  return value;
}

// "0-3,8". A range stops at 65535, which is above any CPU's number.
inline std::vector<uint32_t> parse_list(std::string_view list) {
  std::vector<uint32_t> numbers;
  while (!list.empty()) {
    std::string_view rest = take_until(list, ',');
    const auto first = parse_number(take_until(rest, '-'));
    if (!first)
      continue;
    const uint64_t last = std::min<uint64_t>(parse_number(rest).value_or(*first), UINT16_MAX);
    for (uint64_t number = *first; number <= last; ++number)
      numbers.push_back(number);
  }
  return numbers;
}

}  // namespace hsakmt
