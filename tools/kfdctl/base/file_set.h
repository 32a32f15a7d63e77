// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

// Small files in memory, by their paths below a machine's root, such as "proc/cmdline".
class FileSet {
 public:
  using Files = std::map<std::string, std::string, std::less<>>;

  void put(const std::string& path, std::string contents) { files_[path] = std::move(contents); }
  // Removes a file, and returns its contents.
  std::string take(const std::string& path);

  std::optional<std::string_view> find(std::string_view path) const;
  // The first line of a file, trimmed. Empty if there is no such file.
  std::string line(std::string_view path) const;
  // The names of the files and folders in a folder.
  Strings list(const std::string& folder) const;

  const Files& files() const { return files_; }

 private:
  Files files_;
};

// Reads a file of sysfs, /proc or /etc, or a copy of such a file. Throws if it is unreadable or
// implausibly large.
std::string read_small_file(const fs::path& path);

}  // namespace kfdctl
