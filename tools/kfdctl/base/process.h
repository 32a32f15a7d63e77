// SPDX-License-Identifier: MIT
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

using Strings = std::vector<std::string>;

// Owns a child process. The child is killed when this object is destroyed or this process dies.
class Child {
 public:
  struct Options {
    int input = -1;  // -1 stands for /dev/null
    int output = -1;
    int error = -1;
    std::vector<int> inherited{};  // further file descriptors, which keep their numbers
    bool outlives_parent = false;
    std::optional<Strings> environment{};  // if absent, the environment is inherited
  };

  // Starts a program in a session of its own, out of reach of the terminal's signals.
  Child(const Strings& arguments, const Options& options);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  pid_t pid() const { return pid_; }
  // Polls readable once the process has ended.
  int pidfd() const { return pidfd_.get(); }
  // Returns the wait status.
  int wait();
  void kill() noexcept;
  // Gives up ownership: the process keeps running, and somebody else reaps it.
  void release() { status_ = 0; }

 private:
  pid_t pid_ = -1;
  UniqueFd pidfd_;
  std::optional<int> status_;
};

// Runs a program to its end and returns its output. Throws unless it succeeds.
std::string capture_output(const Strings& arguments);

// Runs `body` in a forked child, which then exits.
pid_t fork_and_run(const std::function<void()>& body);

// Replaces this process with the command, or exits with 126 or 127 as env(1) does.
[[noreturn]] void exec_command(const Strings& arguments, const Strings& environment);

// Ends this process with the exit code or the signal that a wait status holds.
[[noreturn]] void exit_like(int wait_status);

// The hard limit of a getrlimit(2) resource.
uint64_t hard_limit(int resource);

std::string describe_wait_status(int wait_status);
std::optional<fs::path> find_program(const std::string& name);
UniqueFd open_pidfd(pid_t pid);
bool wait_readable(int fd, std::chrono::milliseconds limit);

// Stops this process, or its whole group, with `signal`, even if that is blocked. Returns after
// SIGCONT.
void stop_by_signal(int signal, bool whole_group = false);

// Blocks the signals and returns a signalfd, from which read_signal() takes them.
UniqueFd catch_signals(const std::vector<int>& signals);
int read_signal(int fd);
// Clears a blocked signal without waiting. Returns whether it was pending.
bool take_pending_signal(int signal);

}  // namespace kfdctl
