// SPDX-License-Identifier: MIT
//
// Keeps the guest's page cache coherent with the host's files.
//
// Plain reads and writes need no help: each write reaches the host before it returns, and each read
// first checks the file's time and size. Access through mmap() bypasses both. For mapped files, a
// process that takes a file lock sees all that the lock's last holder stored. Without locks, each
// side sees the other's stores within about a second.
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

  // A writer is an open file with both read and write access, the only kind that can be changed
  // through a mapping.
  void add_writer(const FileNode& node, const SharedFd& fd);
  void remove_writer(const FileNode& node, const SharedFd& fd);
  bool has_writer(const FileNode& node) const { return files_.contains(node.id); }

  // Call before the host's file is read or changed, to apply deferred changes. Returns the file's
  // page copies, or null if it has no writer.
  PageCopies* prepare_access(const FileNode& node);
  // Stores what the guest changed in pages that it writes back from a mapping.
  void write_back(const FileNode& node, uint64_t offset, std::string_view data);

  // Call when a write, such as an append, has bypassed the guest's page cache on a file that has a
  // writer. Invalidates the stale pages, whose write-back would undo the write, and then calls
  // `done`.
  void note_uncached_write(const FileNode& node, uint64_t offset, size_t size,
                           std::function<void()> done);

  // Makes the guest write back and drop its pages of a file that it has open, then calls `done`.
  // Pages that end before the offset `from` are left alone.
  void refresh(const FileNode& node, std::function<void()> done, off_t from = 0);
  // Handles the guest's reply to the last notification that refresh() sends.
  void refreshed(fuse_req_t request, void* cookie, fuse_ino_t id, off_t, fuse_bufvec*);

  // Makes the guest drop pages that the host has changed. Returns when to call it again, if at all.
  std::optional<std::chrono::milliseconds> poll_for_changes();

 private:
  struct File {
    fs::path path;
    std::vector<SharedFd> writers;
    PageCopies copies;
    unsigned refreshes = 0;                     // how many calls of refresh() are in progress
    std::vector<PageCopies::Change> held_back;  // not yet written to the host's file
    size_t held_bytes = 0;
    // The byte range of the uncached write in progress, for which the guest's pages may be stale.
    // The guest makes one such write at a time.
    uint64_t unseen_start = 0;
    uint64_t unseen_end = 0;
  };

  static void hold_back(File& file, uint64_t offset, std::string_view data);
  int apply_held_back(File& file);

  FileRecord& record_;
  fuse_session* session_ = nullptr;
  std::map<uint64_t, File> files_;  // the files that have a writer, by node id
  std::list<std::function<void()>> refreshes_;
  std::chrono::steady_clock::time_point next_poll_;
};

}  // namespace kfdctl
