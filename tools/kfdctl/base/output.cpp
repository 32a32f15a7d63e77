// SPDX-License-Identifier: MIT
#include "tools/kfdctl/base/output.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

std::vector<size_t> column_widths(const std::vector<Strings>& rows) {
  std::vector<size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  return widths;
}

}  // namespace

void print_json(const Json& value) {
  fmt::print("{}\n", value.dump(2, ' ', false, Json::error_handler_t::replace));
}

size_t table_width(const std::vector<Strings>& rows) {
  size_t total = 0;
  for (const size_t width : column_widths(rows))
    total += (total ? 2 : 0) + width;
  return total;
}

void print_table(const std::vector<Strings>& rows) {
  const std::vector<size_t> widths = column_widths(rows);
  for (const Strings& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:<{}}  ", row[i], widths[i]);
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  }
}

void print_paragraph(std::string_view label, std::string_view text) {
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

std::string format_ranges(const std::set<uint64_t>& numbers) {
  std::string text;
  for (const uint64_t number : numbers) {
    if (number == 0 || !numbers.contains(number - 1))
      text += fmt::format("{}{}", text.empty() ? "" : ", ", number);
    else if (!numbers.contains(number + 1))
      text += fmt::format("-{}", number);
  }
  return text;
}

std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char byte) { return std::iscntrl(byte); }, '?');
  return text;
}

}  // namespace kfdctl
