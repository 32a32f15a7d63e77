// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "tools/kfdctl/process.h"

namespace kfdctl {

using Json = nlohmann::ordered_json;

void print_json(const Json& value);
// Pads each column to its widest cell.
void print_table(const std::vector<Strings>& rows);
// Prints `label` and then `text`, broken into lines that are indented as far as the label is long.
void print_paragraph(std::string_view label, std::string_view text);

std::string format_bytes(uint64_t bytes);
// Replaces control characters, which a process's name or a variable could send to the terminal.
std::string printable(std::string text);

}  // namespace kfdctl
