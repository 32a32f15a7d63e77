// SPDX-License-Identifier: MIT
#include "tools/kfdctl/base/file_set.h"

#include <fcntl.h>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/text.h"

namespace kfdctl {

std::optional<std::string_view> FileSet::find(std::string_view path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? std::nullopt : std::optional<std::string_view>(found->second);
}

std::string FileSet::take(const std::string& path) {
  auto file = files_.extract(path);
  return file ? std::move(file.mapped()) : "";
}

std::string FileSet::line(std::string_view path) const {
  std::string_view text = find(path).value_or("");
  return std::string(trim(take_until(text, '\n')));
}

Strings FileSet::list(const std::string& folder) const {
  const std::string prefix = folder + '/';
  Strings names;
  for (auto file = files_.lower_bound(prefix);
       file != files_.end() && file->first.starts_with(prefix); ++file) {
    std::string_view below = std::string_view(file->first).substr(prefix.size());
    if (const std::string_view name = take_until(below, '/'); names.empty() || names.back() != name)
      names.emplace_back(name);
  }
  return names;
}

std::string read_small_file(const fs::path& path) {
  constexpr size_t kMaxKib = 256;
  // A copied machine may have a FIFO in the file's place, which would block open().
  const UniqueFd file = open_file(path, O_RDONLY | O_NONBLOCK);
  std::string text = read_all(file.get(), kMaxKib << 10);
  if (text.size() > kMaxKib << 10)
    fail("{} has more than {} KiB", path.native(), kMaxKib);
  return text;
}

}  // namespace kfdctl
