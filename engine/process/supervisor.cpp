// SPDX-License-Identifier: MIT
#include "engine/process/supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "engine/driver/device.h"
#include "engine/isa/core.h"
#include "engine/process/log.h"
#include "engine/process/sandbox.h"
#include "engine/process/worker_process.h"

namespace kfdkit::engine {
namespace {

void reap_workers(int) {
  const int saved_errno = errno;
  int status = 0;
  for (pid_t worker = 0; (worker = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (WIFSIGNALED(status))
      log("worker {} died of signal {}, so its client's GPU is reset", worker, WTERMSIG(status));
  }
  errno = saved_errno;
}

void handle_signals() {
  // There is nothing to save, and the driver tells the clients when their queues lose the engine.
  std::signal(SIGTERM, [](int) { _exit(EXIT_SUCCESS); });
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, reap_workers);
}

// Returns the context in the worker, and nothing in the supervisor.
UniqueFd fork_worker(Device& device) {
  constexpr std::chrono::milliseconds kShortageDelay{100};

  try {
    UniqueFd context = device.accept();
    return checked(fork(), "fork") == 0 ? std::move(context) : UniqueFd();
  } catch (const std::system_error& error) {
    // A shortage ends when some client does, and is no reason to drop all the others.
    const int code = error.code().value();
    if (code != EAGAIN && code != EMFILE && code != ENFILE && code != ENOMEM)
      throw;
    log("no room for another client: {}", error.what());
    std::this_thread::sleep_for(kShortageDelay);
    return {};
  }
}

// Returns only in a worker, which no longer has the device.
UniqueFd accept_contexts() {
  Device device;
  limit_supervisor();
  isa::prepare_cores();
  for (;;) {
    if (UniqueFd context = fork_worker(device))
      return context;
  }
}

}  // namespace

void supervise(size_t max_threads) {
  const pid_t supervisor = getpid();
  handle_signals();
  UniqueFd context = accept_contexts();

  // A worker is in its client's cgroup, and must outlast a request that the client shut down.
  for (const int signal : {SIGTERM, SIGHUP, SIGINT})
    std::signal(signal, SIG_IGN);
  checked(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
  if (getppid() == supervisor)
    serve_context(std::move(context), max_threads);
  _exit(EXIT_SUCCESS);
}

}  // namespace kfdkit::engine
