// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <string_view>

#include "tools/kfdctl/process.h"

namespace kfdctl {

// What kfdctl tells its guest to do. It travels in the initramfs.
struct GuestSpec {
  static constexpr const char* kInitramfsPath = "spec";
  static constexpr const char* kRootTag = "root";
  static std::string share_tag(size_t index) { return "share" + std::to_string(index); }

  Strings command;
  Strings environment;
  std::string folder;
  std::string hostname;
  unsigned umask = 022;
  bool output_is_terminal = false;
  bool error_is_terminal = false;
  bool error_joins_output = false;

  Strings shares;           // writable folders of the host, outermost first
  Strings scratch;          // folders whose changes stay in the guest
  bool virtio_link = true;  // or else the second serial port

  Strings boot_modules;     // in the initramfs, in load order
  std::string kernel_root;  // holds lib/modules
  std::string module;       // ours, on the host; empty with another driver
  std::string gpus;
  std::string engine;  // empty for none

  std::string serialize() const;
  static GuestSpec parse(std::string_view bytes);
};

}  // namespace kfdctl
