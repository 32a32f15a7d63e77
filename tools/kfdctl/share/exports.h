// SPDX-License-Identifier: MIT
#pragma once

#include <map>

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

}  // namespace kfdctl
