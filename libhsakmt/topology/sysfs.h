// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <vector>

#include "common/unique_fd.h"
#include "libhsakmt/base/text.h"

namespace hsakmt {

// An open folder of small text files. Short relative paths spare the kernel a long walk per file.
class Folder {
 public:
  explicit Folder(const std::string& path);
  Folder(const Folder& parent, const std::string& name);

  bool exists() const { return static_cast<bool>(fd_); }

  // The whole file, valid until the next read. Nothing if it is missing or access is denied.
  std::optional<std::string_view> read(const std::string& name);
  // The same for a file that has to be there.
  std::string_view must_read(const std::string& name);
  std::optional<uint64_t> read_number(const std::string& name);

  // The names in the folder, in its own order. Works once.
  std::vector<std::string> entries() const;
  // Each N for which there is an entry "<prefix>N", likewise.
  std::vector<uint32_t> numbered_entries(std::string_view prefix) const;

 private:
  Folder(int parent, const std::string& name, std::string path);

  std::string path_;
  kfdkit::UniqueFd fd_;
  std::string buffer_;
};

// The "key value" lines of a KFD properties file. It refers to the text that it was given.
class Properties {
 public:
  explicit Properties(std::string_view text);

  std::string_view text(std::string_view key) const;
  bool has(std::string_view key) const { return !text(key).empty(); }
  // 0 if the key is missing or its value is no number.
  uint64_t operator[](std::string_view key) const { return parse_number(text(key)).value_or(0); }

 private:
  std::vector<std::pair<std::string_view, std::string_view>> lines_;
};

}  // namespace hsakmt
