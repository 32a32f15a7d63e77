// SPDX-License-Identifier: MIT
#include "engine/process/supervisor.h"

#include <sys/prctl.h>

#include <csignal>
#include <thread>

#include "engine/driver/device.h"
#include "engine/isa/core.h"
#include "engine/process/log.h"
#include "engine/process/sandbox.h"
#include "engine/process/worker_process.h"
#include "engine/process/workers.h"

namespace kfdkit::engine {
namespace {

// Returns the context in the worker, and nothing in the supervisor.
UniqueFd fork_worker(Device& device, Workers& workers) {
  constexpr std::chrono::milliseconds kShortageDelay{100};

  try {
    UniqueFd context = device.accept();
    return workers.fork() == 0 ? std::move(context) : UniqueFd();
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

void announce_readiness(UniqueFd ready) {
  if (ready)
    checked(write(ready.get(), "\n", 1), "--ready-fd");
}

// Returns only in a worker, which no longer has the device.
UniqueFd accept_contexts(const Options& options) {
  Device device;
  limit_supervisor();
  static Workers workers(options.exit_on_crash);
  announce_readiness(UniqueFd(options.ready_fd));
  isa::prepare_cores();
  for (;;) {
    if (UniqueFd context = fork_worker(device, workers))
      return context;
  }
}

}  // namespace

void supervise(const Options& options) {
  const pid_t supervisor = getpid();
  // A log or a client's standard error that cannot be written must not end the engine.
  for (const int signal : {SIGPIPE, SIGXFSZ})
    std::signal(signal, SIG_IGN);
  UniqueFd context = accept_contexts(options);

  // A worker is in its client's cgroup, and must outlast a request that the client shut down.
  for (const int signal : {SIGTERM, SIGHUP, SIGINT})
    std::signal(signal, SIG_IGN);
  checked(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
  if (getppid() == supervisor)
    serve_context(std::move(context), options);
  _exit(EXIT_SUCCESS);
}

}  // namespace kfdkit::engine
