// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kfdctl {

// Copies of one file's pages, as the guest last read or wrote them.
//
// A guest that has a file mapped writes whole pages back, which would undo whatever the host has
// stored in them meanwhile. The copy tells which bytes the guest really changed. It also tells
// which pages the host has changed, so that the guest can be made to read them again.
//
// A copy must equal what the guest's page held before its stores. Having none is always allowed.
class PageCopies {
 public:
  static constexpr size_t kPage = 4096;
  // Only the start of a file is copied, which is where programs keep what they update together.
  static constexpr uint64_t kLimit = 1 << 20;

  struct Change {
    uint64_t offset;
    std::string bytes;
  };

  // The guest has filled the pages of a range, with `data` and then zeros.
  void note_read(uint64_t offset, size_t size, std::string_view data);
  // The guest has written this to its own pages, and to the file.
  void note_write(uint64_t offset, std::string_view data);
  void drop(uint64_t offset = 0, uint64_t size = kLimit);

  // Returns what differs from the copies in pages that the guest writes back, in ascending order.
  std::vector<Change> take_changes(uint64_t offset, std::string_view data);
  // Whether the open file differs from any copy.
  bool outdated(int fd) const;

 private:
  std::map<uint64_t, std::string> pages_;  // by offset
};

}  // namespace kfdctl
