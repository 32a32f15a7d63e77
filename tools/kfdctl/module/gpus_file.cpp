// SPDX-License-Identifier: MIT
#include "tools/kfdctl/module/gpus_file.h"

#include <fcntl.h>

#include <array>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/module/module.h"

namespace kfdctl {
namespace {

// Normalises what editors and pasting add: CR line ends, byte order marks and no-break spaces.
std::string plain_text(std::string text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kPlain = {
      {{"\r\n", "\n"}, {"\r", "\n"}, {"\ufeff", ""}, {"\u00a0", " "}}};

  for (const auto& [odd, plain] : kPlain) {
    for (size_t at = 0; (at = text.find(odd, at)) != std::string::npos;)
      text.replace(at, odd.size(), plain);
  }
  return text;
}

}  // namespace

std::string read_gpus_file(const fs::path& file) {
  constexpr size_t kLimit = 64 << 10;
  constexpr std::string_view kBlanks = " \t";

  const std::string contents = read_all(open_file(file, O_RDONLY).get(), kLimit);
  if (contents.size() > kLimit)
    fail("{} is larger than {} bytes", file.native(), kLimit);
  if (contents.find('\0') != std::string::npos)
    fail("{} is not UTF-8 text; save it as that", file.native());

  const std::string plain = plain_text(contents);
  std::string_view text = plain;
  Strings cards;
  std::string parameter;
  for (int number = 1; !text.empty(); ++number) {
    std::string_view line = take_until(text, '\n');
    line = line.substr(0, line.find('#'));
    line = line.substr(0, line.find_last_not_of(kBlanks) + 1);
    if (line.empty())
      continue;
    cards.emplace_back(line.substr(line.find_first_not_of(kBlanks)));
    try {
      parameter = gpus_parameter(cards);
    } catch (const std::runtime_error& error) {
      fail("{}, line {}: {}", file.native(), number, error.what());
    }
  }
  return parameter;
}

}  // namespace kfdctl
