// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

using Json = nlohmann::ordered_json;

// The width to which paragraphs and tables are fitted.
constexpr size_t kColumns = 100;

void print_json(const Json& value);
// Pads each column to its widest cell.
void print_table(const std::vector<Strings>& rows);
size_t table_width(const std::vector<Strings>& rows);
// Prints `label` and then `text`, wrapped and with a hanging indent of the label's width.
void print_paragraph(std::string_view label, std::string_view text);

std::string format_bytes(uint64_t bytes);
// Formats numbers as ranges, such as "0, 2-9".
std::string format_ranges(const std::set<uint64_t>& numbers);
// Replaces control characters, which a process's name or a variable could send to the terminal.
std::string printable(std::string text);

}  // namespace kfdctl
