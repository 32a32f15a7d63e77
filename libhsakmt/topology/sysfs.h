// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <vector>

#include "common/text.h"
#include "common/unique_fd.h"

namespace hsakmt {

// An open folder of small text files. Files are opened relative to it, which spares the kernel a
// long path lookup for each.
class Folder {
 public:
  explicit Folder(const std::string& path);
  Folder(const Folder& parent, const std::string& name);

  bool exists() const { return static_cast<bool>(fd_); }

  // The whole file, valid until the next read. Nothing if it is missing or access is denied.
  std::optional<std::string_view> read(const std::string& name);
  // Like read(), but fails if the file is missing or access is denied.
  std::string_view must_read(const std::string& name);
  std::optional<uint64_t> read_number(const std::string& name);

  // The names in the folder, unsorted. Listing uses up the descriptor's position, so a Folder can
  // be listed only once, by either of these two functions.
  std::vector<std::string> entries() const;
  // Each N for which there is an entry "<prefix>N".
  std::vector<uint32_t> numbered_entries(std::string_view prefix) const;

 private:
  Folder(int parent, const std::string& name, std::string path);

  std::string path_;
  kfdkit::UniqueFd fd_;
  std::string buffer_;
};

// The "key value" lines of a KFD properties file. The text must outlive this object.
class Properties {
 public:
  explicit Properties(std::string_view text);

  std::string_view text(std::string_view key) const;
  bool has(std::string_view key) const { return !text(key).empty(); }
  // 0 if the key is missing or its value is no number.
  uint64_t operator[](std::string_view key) const {
    return kfdkit::parse_number(text(key)).value_or(0);
  }

 private:
  std::vector<std::pair<std::string_view, std::string_view>> lines_;
};

// Expands a list in Linux's format for sets of CPUs, such as "0-3,8". A range is cut off at 65535,
// which is above any CPU's number, so that a corrupt file cannot exhaust memory.
std::vector<uint32_t> parse_list(std::string_view list);

}  // namespace hsakmt
