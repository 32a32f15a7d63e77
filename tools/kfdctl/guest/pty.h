// SPDX-License-Identifier: MIT
#pragma once

#include <termios.h>

#include "tools/kfdctl/protocol/link.h"
#include "tools/kfdctl/protocol/spec.h"

namespace kfdctl {

// The command's pseudo-terminal, which mirrors the caller's terminal. The host forwards typed input
// only once the command asks for it: see vm/terminal.h.
class Pty {
 public:
  Pty(const ProcessSpec& process, GuestLink& link);

  const std::string& path() const { return path_; }
  pid_t foreground() const { return tcgetpgrp(master_.get()); }

  // Adds the terminal's streams to the link.
  void connect();
  void handle(GuestLink::Message message, const std::string& text);
  // Asks the host for the terminal if the command has started to read it or has changed its mode.
  // No event announces either, so call this every few milliseconds for as long as it returns true.
  // Do not call it from a callback of the link.
  bool watch_for_demand();
  // Like watch_for_demand(), but only checks the mode, and may be called from a callback.
  void watch_for_new_mode();

 private:
  void adopt_mode(const termios& mode);
  bool mode_has_changed() const;
  bool has_reader() const;
  void ask_for_terminal();

  GuestLink& link_;
  UniqueFd master_;
  std::string path_;
  UniqueFd slave_;
  termios first_mode_{};
  bool asked_ = false;
};

}  // namespace kfdctl
