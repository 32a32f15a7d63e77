// SPDX-License-Identifier: MIT
#pragma once

#include <sys/types.h>

#include <csignal>
#include <mutex>
#include <set>

namespace kfdkit::engine {

// The supervisor's child processes. A thread reaps them, and ends the supervisor on SIGTERM. The
// thread never stops, so this object must live as long as the process.
class Workers {
 public:
  // Call it while there is one thread, and once that has given up its capabilities.
  explicit Workers(bool exit_on_crash);

  // Like fork(2). The child must not use this object.
  pid_t fork();

 private:
  [[noreturn]] void handle_signals();
  void reap(int wait_flags);

  const bool exit_on_crash_;
  sigset_t signals_;
  std::mutex mutex_;  // Guards pids_, and is held across fork() so that no child is reaped unknown.
  std::set<pid_t> pids_;
};

}  // namespace kfdkit::engine
