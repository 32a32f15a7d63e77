// SPDX-License-Identifier: MIT
#include "tools/kfdctl/gpus_file.h"

#include <fcntl.h>

#include "tools/kfdctl/driver.h"
#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/text.h"

namespace kfdctl {

std::string read_gpus_file(const fs::path& file) {
  constexpr size_t kLimit = 64 << 10;
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr std::string_view kBlanks = " \t\r";

  const std::string contents = read_all(open_file(file, O_RDONLY).get(), kLimit);
  if (contents.size() > kLimit)
    fail("{} is larger than {} bytes", file.native(), kLimit);
  if (contents.find('\0') != std::string::npos)
    fail("{} is not UTF-8 text; save it as that", file.native());

  std::string_view text = contents;
  text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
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
