// SPDX-License-Identifier: MIT
//
// The command line of kfd-engined.
#include <sched.h>

#include <CLI/CLI.hpp>

#include "engine/process/log.h"
#include "engine/process/supervisor.h"

int main(int argc, char** argv) try {
  kfdkit::engine::Options options;
  CLI::App app("Executes the packets and shader code of kfdkit's virtual GPUs.", "kfd-engined");
  app.set_version_flag("--version", "kfd-engined " KFDKIT_VERSION);
  app.add_option("--threads", options.max_threads,
                 "Most threads for one queue (default: one for each CPU)")
      ->check(CLI::Range(1, CPU_SETSIZE));
  app.add_option("--ready-fd", options.ready_fd,
                 "Write a newline to this descriptor and close it, once attached to the module")
      ->check(CLI::Range(STDERR_FILENO + 1, INT_MAX));
  app.add_flag("--log-clients", options.log_clients,
               "Also write what a client is told of its errors to the engine's standard error");
  app.add_flag("--exit-on-crash", options.exit_on_crash,
               "Exit with status 1 if a worker dies of any signal but SIGKILL");
  CLI11_PARSE(app, argc, argv);

  kfdkit::engine::supervise(options);
} catch (const std::exception& error) {
  kfdkit::engine::log("{}", error.what());
  return EXIT_FAILURE;
}
