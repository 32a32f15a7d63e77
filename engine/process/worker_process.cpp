// SPDX-License-Identifier: MIT
#include "engine/process/worker_process.h"

#include <sched.h>

#include <thread>

#include "engine/driver/device.h"
#include "engine/process/log.h"
#include "engine/process/sandbox.h"
#include "engine/serve.h"

namespace kfdkit::engine {
namespace {

size_t usable_cpus() {
  cpu_set_t cpus;
  checked(sched_getaffinity(0, sizeof cpus, &cpus), "sched_getaffinity");
  return CPU_COUNT(&cpus);
}

void run_queue(UniqueFd queue, const Shaders& shaders) {
  try {
    serve(*make_link(std::move(queue)), shaders, [](std::string_view line) { log("{}", line); });
  } catch (const QueueGone&) {
    // Expected: it was destroyed before it was set up.
  } catch (const std::exception& error) {
    log("cannot serve a queue: {}", error.what());
  }
}

[[noreturn]] void accept_queues(UniqueFd fd, const Options& options) {
  Context context(std::move(fd));
  try {
    join_cgroup_of(context.client());
  } catch (const std::exception& error) {
    log("pid {}: its GPU's work counts for the engine's cgroup: {}", context.client(),
        error.what());
  }
  const Shaders shaders = {isa::make_core, std::min(options.max_threads, usable_cpus())};
  confine_worker();
  for (;;)
    std::thread(run_queue, context.accept(), shaders).detach();
}

}  // namespace

// Other threads may still use what exit() would destroy.
void serve_context(UniqueFd context, const Options& options) {
  try {
    accept_queues(std::move(context), options);
  } catch (const QueueGone&) {
    _exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    log("worker {} gives up, so its client's GPU is reset: {}", getpid(), error.what());
    _exit(EXIT_FAILURE);
  }
}

}  // namespace kfdkit::engine
