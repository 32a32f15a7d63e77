// SPDX-License-Identifier: MIT
//
// The command line of kfd-engined.
#include <sched.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "engine/driver/device.h"
#include "engine/process/supervisor.h"

int main(int argc, char** argv) try {
  kfdkit::engine::Options options;
  CLI::App app("Executes the packets and shader code of kfdkit's virtual GPUs.", "kfd-engined");
  app.set_version_flag("--version", "kfd-engined " KFDKIT_VERSION);
  app.add_option("--threads", options.max_threads,
                 "Most threads for one queue (default: one for each CPU)")
      ->check(CLI::Range(1, CPU_SETSIZE));
  app.add_option("--boost", options.boost,
                 "Give each worker a nice value this far below its client's")
      ->check(CLI::Range(0, 39));
  app.add_option("--ready-fd", options.ready_fd,
                 "Write a newline to this descriptor and close it, once attached to the module")
      ->check(CLI::Range(STDERR_FILENO + 1, INT_MAX));
  app.add_flag("--log-clients", options.log_clients,
               "Also write what a client is told of its errors to the engine's standard error");
  app.add_flag("--log-packets", options.log_packets,
               "Write each packet, decoded, to the standard error of the client that sent it");
  app.add_flag("--exit-on-crash", options.exit_on_crash,
               "Exit with status 1 if a worker dies of any signal but SIGKILL");
  const CLI::Option* check =
      app.add_flag("--check")->description("Only check that the loaded module fits this engine");
  CLI11_PARSE(app, argc, argv);

  if (*check) {
    kfdkit::engine::check_module_version();
    return EXIT_SUCCESS;
  }
  kfdkit::engine::supervise(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "kfd-engined: %s\n", error.what());
  return EXIT_FAILURE;
}
