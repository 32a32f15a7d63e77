// SPDX-License-Identifier: MIT
// A paste is a command's output as a person saved or posted it: in some encoding, quoted, wrapped
// or marked up, and with other text around it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kfdctl {

constexpr size_t kTabColumns = 8;

// One line of a paste, without its markup and quoting.
struct PastedLine {
  size_t number = 0;  // in the file, from 1
  size_t indent = 0;  // in columns
  // The previous line is so long that this line may be its wrapped continuation.
  bool may_be_wrapped = false;
  bool understood = false;  // set by the reader that takes it
  std::string text;         // without blanks at its ends; may be empty
};

using PastedLines = std::vector<PastedLine>;

// Accepts UTF-8, any 8-bit encoding, and UTF-16 or UTF-32 with a byte order mark. Throws on
// anything else; `name` is for the error message.
PastedLines read_paste(std::string bytes, const std::string& name);

// Text without any white space. Wrapping may break a line anywhere, even inside a word, so the
// readers of a paste look for phrases in this form.
std::string squeeze(std::string_view text);

// Where `shape` first occurs in `text`, or npos. A '#' in it stands for any hexadecimal digit.
size_t find_shape(std::string_view text, std::string_view shape);
bool starts_with_shape(std::string_view text, std::string_view shape);

}  // namespace kfdctl
