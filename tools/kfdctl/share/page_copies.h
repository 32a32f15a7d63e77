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
// Invariant: a copy equals what the guest's page held before the guest's own stores. A page may
// always lack a copy; it is then written back whole.
class PageCopies {
 public:
  static constexpr size_t kPage = 4096;
  // Only this much of a file's start is copied. Programs keep their shared, jointly updated state
  // there.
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
  // Whether the host's file, open as `fd`, differs from any of the copies.
  bool outdated(int fd) const;

 private:
  std::map<uint64_t, std::string> pages_;  // by offset
};

}  // namespace kfdctl
