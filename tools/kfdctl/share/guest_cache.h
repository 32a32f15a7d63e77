// SPDX-License-Identifier: MIT
//
// Keeps the guest's page cache in step with the host's files.
//
// Plain reads and writes need nothing from here: each write goes through to the host before it
// returns, and each read first checks the file's time and size. Mapped files bypass both. For them
// the rule is that of a lock: whoever takes one sees all that its last holder stored. Without
// locks, each side sees the other's stores within about a second.
#pragma once

#include <chrono>
#include <functional>
#include <list>

#include "tools/kfdctl/share/fuse.h"
#include "tools/kfdctl/share/nodes.h"
#include "tools/kfdctl/share/page_copies.h"
#include "tools/kfdctl/share/record.h"

namespace kfdctl {

class GuestCache {
 public:
  explicit GuestCache(FileRecord& record) : record_(record) {}
  void connect(fuse_session* session) { session_ = session; }

  // Only a file that is open for both reading and writing can be changed through a mapping.
  void add_writer(const Node& node, const SharedFd& fd);
  void remove_writer(const Node& node, const SharedFd& fd);
  bool has_writer(const Node& node) const { return files_.contains(node.id); }

  // Call before the host's file is read or changed. Null unless the file has a writer.
  PageCopies* prepare_access(const Node& node);
  // Stores what the guest changed in pages that it writes back from a mapping.
  void write_back(const Node& node, uint64_t offset, std::string_view data);

  // A write, such as an append, has reached a file that has a writer without passing through the
  // guest's pages. Gets rid of those, whose write-back would undo it, then calls `done`.
  void note_uncached_write(const Node& node, uint64_t offset, size_t size,
                           std::function<void()> done);

  // Makes the guest write back and drop its pages of a file that it has open, then calls `done`.
  // Pages that end before the offset `from` are left alone.
  void refresh(const Node& node, std::function<void()> done, off_t from = 0);
  // FUSE's answer to the notice that refresh() ends with.
  void refreshed(fuse_req_t request, void* cookie, fuse_ino_t id, off_t, fuse_bufvec*);

  // Makes the guest drop pages that the host has changed. Returns when to call it again, if at all.
  std::optional<std::chrono::milliseconds> poll_for_changes();

 private:
  struct File {
    fs::path path;
    std::vector<SharedFd> writers;
    PageCopies copies;
    unsigned refreshes = 0;  // under way
    std::vector<PageCopies::Change> held_back;
    size_t held_bytes = 0;
    // The bytes of an uncached write that the guest's pages may lack. It makes one at a time.
    uint64_t unseen_start = 0;
    uint64_t unseen_end = 0;
  };

  static void hold_back(File& file, uint64_t offset, std::string_view data);
  int apply_held_back(File& file);

  FileRecord& record_;
  fuse_session* session_ = nullptr;
  std::map<uint64_t, File> files_;  // those with a writer, by node
  std::list<std::function<void()>> refreshes_;
  std::chrono::steady_clock::time_point next_poll_;
};

}  // namespace kfdctl
