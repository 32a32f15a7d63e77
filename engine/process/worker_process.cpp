// SPDX-License-Identifier: MIT
#include "engine/process/worker_process.h"

#include <sched.h>

#include <thread>

#include "engine/driver/device.h"
#include "engine/process/log.h"
#include "engine/process/placement.h"
#include "engine/process/sandbox.h"
#include "engine/serve.h"

namespace kfdkit::engine {
namespace {

size_t usable_cpus() {
  cpu_set_t cpus;
  checked(sched_getaffinity(0, sizeof cpus, &cpus), "sched_getaffinity");
  return CPU_COUNT(&cpus);
}

// If a line cannot be written to the client's standard error, it goes to the engine's. The errors
// of a client that has exited are caused by its exit, so they are dropped.
void tell_client(const Context& context, const Options& options, std::string_view line) {
  const Context::Delivery delivery = context.tell(line);
  if (delivery == Context::Delivery::kFailed ||
      (delivery == Context::Delivery::kWritten && options.log_clients))
    log("{}", line);
}

// Takes ownership of the file descriptor `queue`.
void run_queue(int queue, const ShaderConfig& config, const Log& tell, bool log_packets) {
  // Closing the handle resets the GPU, so it must stay open until the message has been written.
  std::unique_ptr<QueueHandle> handle;
  try {
    handle = open_queue(UniqueFd(queue));
    serve(*handle, config, tell, log_packets);
  } catch (const QueueGone&) {
    // Expected: the queue was destroyed before it was set up.
  } catch (const std::exception& error) {
    tell(fmt::format("cannot serve a queue: {}", reason_of(error)));
  }
}

[[noreturn]] void accept_queues(Context& context, const Options& options, const Log& tell) {
  adopt_client_placement(context, options.boost);
  const ShaderConfig config = {isa::make_core, std::min(options.max_threads, usable_cpus())};
  confine_worker();
  for (;;) {
    UniqueFd queue = context.accept();
    try {
      std::thread(run_queue, queue.get(), config, tell, options.log_packets).detach();
      queue.release();
    } catch (const std::exception& error) {
      // Closing the queue resets the GPU, and the runtime then aborts. So say why first.
      tell(
          fmt::format("pid {}: its GPU is reset, because a queue gets no thread: {}; see pids.max "
                      "and memory.max of its cgroup",
                      context.client().pid, reason_of(error)));
    }
  }
}

}  // namespace

// This ends with _exit(), because the queues' threads may still be using `context` and the static
// objects that exit() would destroy.
void serve_context(UniqueFd fd, const Options& options) {
  std::optional<Context> context;
  const Log tell = [&](std::string_view line) {
    if (context)
      tell_client(*context, options, line);
    else
      log("{}", line);
  };
  try {
    accept_queues(context.emplace(std::move(fd)), options, tell);
  } catch (const QueueGone&) {
    _exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    tell(fmt::format("pid {}: its GPU is reset, because its worker gives up: {}",
                     context ? context->client().pid : 0, reason_of(error)));
    _exit(EXIT_FAILURE);
  }
}

}  // namespace kfdkit::engine
