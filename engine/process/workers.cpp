// SPDX-License-Identifier: MIT
#include "engine/process/workers.h"

#include <sys/wait.h>

#include <thread>

#include "common/system_error.h"
#include "engine/process/log.h"

namespace kfdkit::engine {

Workers::Workers(bool exit_on_crash) : exit_on_crash_(exit_on_crash) {
  sigemptyset(&signals_);
  for (const int signal : {SIGCHLD, SIGTERM}) {
    sigaddset(&signals_, signal);
    std::signal(signal, SIG_DFL);  // Our parent may have ignored it.
  }
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  std::thread(&Workers::handle_signals, this).detach();
}

pid_t Workers::fork() {
  const MutexLock lock(mutex_);
  const pid_t pid = checked(::fork(), "fork");
  if (pid > 0)
    pids_.insert(pid);
  return pid;
}

void Workers::handle_signals() {
  while (true) {
    const int signal = sigwaitinfo(&signals_, nullptr);
    const MutexLock lock(mutex_);
    reap(WNOHANG);
    if (signal != SIGTERM)
      continue;

    // A client learns of a crash before the worker can be reaped, and may end the whole run at
    // once. So that the crash is not missed, kill and reap all workers before exiting. A worker
    // that is already dying still reports its own signal, and not this SIGKILL.
    if (exit_on_crash_) {
      for (const pid_t worker : pids_)
        kill(worker, SIGKILL);
      pids_.clear();
      reap(0);
    }
    _exit(EXIT_SUCCESS);
  }
}

void Workers::reap(int wait_flags) {
  int status = 0;
  for (pid_t worker = 0; (worker = waitpid(-1, &status, wait_flags)) > 0;) {
    const bool unexpected = pids_.erase(worker) != 0;
    if (!WIFSIGNALED(status))
      continue;
    // SIGKILL comes from outside, as from the OOM killer, and does not count as a crash.
    const bool crashed = WTERMSIG(status) != SIGKILL;
    if (crashed || unexpected)
      log("worker {} died of signal {}, so its client's GPU is reset", worker, WTERMSIG(status));
    if (crashed && exit_on_crash_)
      _exit(EXIT_FAILURE);
  }
}

}  // namespace kfdkit::engine
