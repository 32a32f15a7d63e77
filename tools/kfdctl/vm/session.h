// SPDX-License-Identifier: MIT
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "tools/kfdctl/share/file_server.h"
#include "tools/kfdctl/vm/caller.h"
#include "tools/kfdctl/vm/cpu_pinner.h"
#include "tools/kfdctl/vm/launcher.h"
#include "tools/kfdctl/vm/network.h"
#include "tools/kfdctl/vm/signals.h"

namespace kfdctl {

// The result of one boot of a guest.
struct Outcome {
  bool booted = false;        // the guest's init ran
  bool started = false;       // the command was started
  std::optional<int> status;  // the command's wait status, if the guest lived to report it
  bool timed_out = false;
  int interrupted_by = 0;  // a signal that ended the run because it could not be forwarded
  Strings notices;
  Strings failures;
  KernelLog log;
  int launcher_status = 0;  // a wait status; 0 if kfdctl ended the guest
  std::string launcher_messages;

  // Whether the guest died before its init sent the first message.
  bool did_not_boot() const { return !booted && !timed_out && !interrupted_by; }
};

// The host's side of one guest, from its start to its end.
class GuestSession {
 public:
  using Clock = std::chrono::steady_clock;

  // The state that is kept from one attempt to boot to the next.
  struct Context {
    Caller& caller;
    SignalCatcher& signals;
    Exports& exports;
    bool network;
    Clock::time_point deadline;
    int log_file;  // for a copy of the console, or -1
  };

  GuestSession(const Launcher& launcher, BootOptions boot, const Context& context);
  Outcome run() &&;

 private:
  void pump();
  void on_message(GuestLink::Message message, const std::string& text);
  void on_signal();
  void on_deadline();
  void signal_command(SignalCatcher::Signal signal);
  void stop_with_command(int number);
  void return_terminal();
  void read_console();
  bool guest_is_done() const;

  Context context_;
  Terminal* terminal_;
  UniqueFd console_;
  UniqueFd launcher_messages_;
  std::optional<GuestLink> link_;
  std::optional<FileServer> file_server_;
  std::optional<NetworkStack> network_;
  std::unique_ptr<Child> guest_;
  std::optional<CpuPinner> cpu_pinner_;

  Outcome outcome_;
  Strings offset_reports_;
  std::optional<int> stopped_by_;
  bool command_ended_ = false;
  bool passed_on_stop_ = false;
  int last_signal_ = 0;
  // When to give up on a guest that does not confirm a signal, and on one that outlives its
  // timeout.
  Clock::time_point signal_deadline_ = Clock::time_point::max();
  Clock::time_point end_deadline_ = Clock::time_point::max();
};

}  // namespace kfdctl
