// SPDX-License-Identifier: MIT
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "tools/kfdctl/link.h"
#include "tools/kfdctl/process.h"
#include "tools/kfdctl/vm/kernel_log.h"
#include "tools/kfdctl/vm/qemu.h"

namespace kfdctl {

// The host's side of one guest, from the start of QEMU to the verdict.
class Session {
 public:
  // A timeout of zero is none. The console is copied to `log_file`, if that is open.
  Session(const fs::path& qemu, Machine machine, std::chrono::seconds timeout, UniqueFd log_file);

  void run();
  // Whether the emulator lost the guest before the command started, so that it can be tried again.
  bool boot_misfired() const { return !started_ && log_.hit_stale_breakpoint(); }
  // Reports what went wrong, and returns a wait status for this process to end with.
  int verdict();

 private:
  using Clock = std::chrono::steady_clock;

  void on_message(Link::Message message, const std::string& text);
  void on_signal();
  void read_console();
  bool done() const;

  std::chrono::seconds timeout_;
  UniqueFd log_file_;
  UniqueFd signals_;
  UniqueFd console_;
  UniqueFd qemu_messages_;
  std::optional<Link> link_;
  std::optional<Child> qemu_;
  KernelLog log_;

  std::optional<Clock::time_point> deadline_;
  bool started_ = false;
  int interrupted_by_ = 0;
  Strings failures_;
  std::optional<int> status_;
};

}  // namespace kfdctl
