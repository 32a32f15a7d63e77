// SPDX-License-Identifier: MIT
//
// The caller's terminal, which the guest mirrors with a pseudo-terminal.
//
// At first the terminal only shows the guest's output. Typed input stays in it for whoever reads
// next, and Ctrl-C and Ctrl-Z raise signals that kfdctl forwards. Once the command reads from its
// pseudo-terminal or changes its mode, the terminal is "given" to the command: it is put in raw
// mode, so that the guest does the echo, the line editing and the signals. That lasts until the
// command stops or exits.
#pragma once

#include <termios.h>

#include "tools/kfdctl/protocol/link.h"
#include "tools/kfdctl/protocol/spec.h"

namespace kfdctl {

class Terminal {
 public:
  // The controlling terminal, or else that of a standard stream. Null if there is neither.
  static std::unique_ptr<Terminal> find();

  explicit Terminal(UniqueFd fd) : fd_(std::move(fd)) {}
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { restore(); }

  // Whether `fd` refers to this terminal.
  bool is_behind(int fd) const;
  void describe(ProcessSpec& process) const;
  bool given() const { return saved_mode_.has_value(); }

  // The link must outlive all of these calls.
  void connect(GuestLink& link);
  void give();
  void take_back();
  void send_size();
  // A watch that tells the guest when input is waiting. Get a new watch at least every
  // kWatchPeriod.
  static constexpr std::chrono::milliseconds kWatchPeriod{100};
  GuestLink::Watch watch_for_input();

  // note_keys() sees the keys that go to the guest. typed_signal() is SIGINT or SIGQUIT for the
  // last key that means one of those, or 0 if there was none.
  void note_keys(std::string_view keys);
  int typed_signal() const { return typed_signal_; }

  // Puts the mode back as it was.
  void restore();

 private:
  std::string read_typeahead(const termios& mode) const;
  std::string size() const;

  UniqueFd fd_;
  GuestLink* link_ = nullptr;
  std::optional<termios> saved_mode_;
  int typed_signal_ = 0;
  std::chrono::steady_clock::time_point next_notice_;
};

}  // namespace kfdctl
