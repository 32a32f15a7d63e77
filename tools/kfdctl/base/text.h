// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>
#include <string_view>

#include "common/text.h"

namespace kfdctl {

using kfdkit::parse_number;
using kfdkit::take_until;
using kfdkit::trim;

// Takes the first word off the front of `text`, with the blanks around it.
inline std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(" \t\n"));
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n", word.size()), text.size()));
  return word;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

// What follows the first `marker` in `text`, if it has one.
inline std::optional<std::string_view> text_after(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  return at == text.npos ? std::nullopt : std::optional(text.substr(at + marker.size()));
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& character : lower)
    character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  return lower;
}

}  // namespace kfdctl
