// SPDX-License-Identifier: MIT
//
// Serves the host's files to a guest, as a FUSE file system whose requests arrive over a socket.
//
// The file systems that come with QEMU and User-Mode Linux keep written data in the guest for a
// while, append at the size that the guest last saw, and grant every lock. This one makes each call
// on the host before the guest's returns. It is the same for every kind of guest.
#pragma once

#include <thread>

#include "tools/kfdctl/share/record.h"
#include "tools/kfdctl/share/view.h"

namespace kfdctl {

// A file that the command inherits, and that the guest therefore opens once before it starts.
struct InheritedFile {
  int fd;
  // Whether it is written at the offset that it shares with the host's processes, like a log that
  // several commands write to at once.
  bool shares_offset;
  off_t offset;  // where the guest's own offset is, unless it has read or sought since
};

// What a guest is given. It belongs to the server's thread until stop() returns.
struct Exports {
  View view;
  std::map<const View*, InheritedFile> inherited;  // by their places in the view
  bool caller_is_root = false;                     // show the caller's files as root's
  FileRecord record;
};

class FileServer {
 public:
  // The process must block or ignore SIGPIPE and SIGXFSZ. The server sets its umask to 0, since
  // the guest has applied the command's.
  FileServer(UniqueFd channel, Exports& exports);
  FileServer(const FileServer&) = delete;
  FileServer& operator=(const FileServer&) = delete;
  ~FileServer() { stop(); }

  pthread_t thread() { return thread_.native_handle(); }
  // Closes the guest's files, and so releases its locks.
  void stop();

 private:
  UniqueFd channel_;
  std::thread thread_;
};

}  // namespace kfdctl
