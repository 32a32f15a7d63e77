// SPDX-License-Identifier: MIT
#include "tools/kfdctl/output.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/kfdctl/text.h"

namespace kfdctl {

void print_json(const Json& value) {
  fmt::print("{}\n", value.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_table(const std::vector<Strings>& rows) {
  std::vector<size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Strings& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:<{}}  ", row[i], widths[i]);
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  }
}

void print_paragraph(std::string_view label, std::string_view text) {
  constexpr size_t kColumns = 100;
  std::string line(label);
  while (!text.empty()) {
    const std::string_view word = take_until(text, ' ');
    if (line.size() > label.size() && line.size() + 1 + word.size() > kColumns) {
      fmt::print("{}\n", printable(line));
      line.assign(label.size(), ' ');
    }
    line.append(line.size() > label.size() ? " " : "").append(word);
  }
  fmt::print("{}\n", printable(line));
}

std::string format_bytes(uint64_t bytes) {
  auto value = static_cast<double>(bytes);
  for (const std::string_view unit : {"B", "KiB", "MiB", "GiB"}) {
    if (value < 1024)
      return fmt::format("{:.{}f} {}", value, unit == "B" ? 0 : 1, unit);
    value /= 1024;
  }
  return fmt::format("{:.1f} TiB", value);
}

std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char byte) { return std::iscntrl(byte); }, '?');
  return text;
}

}  // namespace kfdctl
