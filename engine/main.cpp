// SPDX-License-Identifier: MIT
//
// kfd-engined: accepts the virtual GPUs' queues from the driver, and gives each a thread.
#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <thread>

#include "engine/driver/device.h"
#include "engine/serve.h"

namespace kfdkit::engine {
namespace {

// A log that nobody reads any more must not stop the engine, so errors are ignored.
void log(std::string_view line) {
  std::fputs(fmt::format("kfd-engined: {}\n", line).c_str(), stderr);
}

size_t usable_cpus() {
  cpu_set_t cpus;
  checked(sched_getaffinity(0, sizeof cpus, &cpus), "sched_getaffinity");
  return CPU_COUNT(&cpus);
}

void prepare_process() {
  // There is nothing to save, and the driver tells the clients when their queues lose the engine.
  std::signal(SIGTERM, [](int) { _exit(EXIT_SUCCESS); });
  std::signal(SIGPIPE, SIG_IGN);

  // Each queue takes a descriptor.
  rlimit files = {};
  checked(getrlimit(RLIMIT_NOFILE, &files), "getrlimit");
  files.rlim_cur = files.rlim_max;
  checked(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");

  // It also takes a stack and a table of windows, both large and nearly untouched.
  checked(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0), "prctl");
}

void run_queue(UniqueFd queue, const Shaders& shaders) {
  try {
    serve(*make_link(std::move(queue)), shaders, log);
  } catch (const QueueGone&) {
    // Destroyed before it was set up.
  } catch (const std::exception& error) {
    log(fmt::format("cannot serve a queue: {}", error.what()));
  }
}

[[noreturn]] void accept_queues(const Shaders& shaders) {
  constexpr std::chrono::seconds kShortageDelay{1};

  for (Device device;;) {
    try {
      std::thread(run_queue, device.accept(), shaders).detach();
    } catch (const std::system_error& error) {
      // A shortage ends when some queue does, and is no reason to drop all the others.
      const int code = error.code().value();
      if (code != EAGAIN && code != EMFILE && code != ENFILE && code != ENOMEM)
        throw;
      log(fmt::format("no room for another queue: {}", error.code().message()));
      std::this_thread::sleep_for(kShortageDelay);
    }
  }
}

}  // namespace
}  // namespace kfdkit::engine

int main(int argc, char** argv) try {
  using namespace kfdkit::engine;

  Shaders shaders = {kfdkit::isa::make_core, usable_cpus()};
  CLI::App app("Executes the packets and shader code of kfdkit's virtual GPUs.", "kfd-engined");
  app.add_option("--threads", shaders.max_threads, "Most threads that work for one queue")
      ->check(CLI::Range(1, CPU_SETSIZE))
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  prepare_process();
  accept_queues(shaders);
} catch (const std::exception& error) {
  kfdkit::engine::log(error.what());
  _exit(EXIT_FAILURE);  // Other threads may still use what exit() would destroy.
}
