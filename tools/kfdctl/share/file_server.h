// SPDX-License-Identifier: MIT
//
// Serves the host's files to a guest, as a FUSE file system whose requests arrive over a socket.
//
// The file systems that come with QEMU and User-Mode Linux cache written data in the guest, append
// at the file size that the guest last saw, and grant every lock. This server completes each system
// call on the host before the call returns in the guest. All kinds of guest use it.
#pragma once

#include <thread>

#include "tools/kfdctl/share/exports.h"

namespace kfdctl {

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
