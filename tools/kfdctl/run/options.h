// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>

#include "tools/kfdctl/base/layout.h"
#include "tools/kfdctl/base/process.h"

namespace kfdctl {

// The command line of `kfdctl run`. An empty string or a zero stands for the default.
struct RunOptions {
  Strings command;
  Strings gpus;
  Strings variables;
  std::string thunk = "auto";
  std::string engine;  // a file, or "none"
  unsigned timeout_seconds = 0;

  bool needs_guest = false;  // set by --vm, or by any option below
  std::optional<std::string> kernel;
  std::string driver = "ours";
  std::string module;
  std::string accelerator = "auto";
  unsigned memory_mib = 0;
  unsigned cpus = 0;
  unsigned numa_nodes = 1;
  Strings shares;
  bool private_folders = false;
  std::string root;
  bool as_root = false;
  bool network = false;
  Strings kernel_arguments;
  std::string kernel_log;
  bool log_packets = false;

  // The engine to start, if any.
  std::optional<fs::path> find_engine(const Layout& layout) const;
  // The folder to put first in LD_LIBRARY_PATH for libhsakmt. Nothing with --thunk system.
  std::optional<fs::path> find_thunk_folder(const Layout& layout) const;
};

}  // namespace kfdctl
