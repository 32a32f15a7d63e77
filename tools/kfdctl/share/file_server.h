// SPDX-License-Identifier: MIT
//
// Serves the host's files to a guest, as a FUSE file system whose requests arrive over a socket.
//
// The file systems that come with QEMU and User-Mode Linux cache written data in the guest, append
// at the file size that the guest last saw, and grant every lock. This server completes each system
// call on the host before the call returns in the guest. All kinds of guest use it.
#pragma once

#include <thread>

#include "tools/kfdctl/share/record.h"
#include "tools/kfdctl/share/view.h"

namespace kfdctl {

// A regular file that the command inherits. The guest's init opens it once, before the command
// starts.
struct InheritedFile {
  int fd;
  // Whether writes use the file offset that is shared with the host's processes, as for a log that
  // several commands write to at once.
  bool shares_offset;
  off_t offset;  // the guest's file offset after its last write
};

// What the file server exports. Only the server's thread may use it until stop() returns.
struct Exports {
  View view;
  std::map<const View*, InheritedFile> inherited;  // keyed by each file's entry in `view`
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
