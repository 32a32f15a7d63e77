// SPDX-License-Identifier: MIT
#include "engine/process/supervisor.h"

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

// Retries `step` while the machine is short of tasks, files or memory. Clients wait meanwhile and
// are not reset, because the next client in line need not be the one that caused the shortage.
template <class Step>
auto retry_while_short_of_resources(Step step) {
  constexpr std::chrono::milliseconds kDelay{50};

  for (bool logged = false;; logged = true) {
    try {
      return step();
    } catch (const std::system_error& error) {
      const int code = error.code().value();
      if (code != EAGAIN && code != EMFILE && code != ENFILE && code != ENOMEM)
        throw;
      if (!logged)
        log("new clients have to wait: {}", error.what());
      std::this_thread::sleep_for(kDelay);
    }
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
    UniqueFd context = retry_while_short_of_resources([&] { return device.accept(); });
    if (retry_while_short_of_resources([&] { return workers.fork(); }) == 0)
      return context;
  }
}

}  // namespace

void supervise(const Options& options) {
  // A log or a client's standard error that cannot be written must not end the engine.
  for (const int signal : {SIGPIPE, SIGXFSZ})
    std::signal(signal, SIG_IGN);
  UniqueFd context = accept_contexts(options);

  // A worker is in its client's cgroup, so it also gets the signals that ask the client to shut
  // down. It ignores them, because the client may still need its GPU to do so.
  for (const int signal : {SIGTERM, SIGHUP, SIGINT})
    std::signal(signal, SIG_IGN);
  serve_context(std::move(context), options);
}

}  // namespace kfdkit::engine
