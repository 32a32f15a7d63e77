// SPDX-License-Identifier: MIT
//
// The command line of kfd-engined.
#include <sched.h>

#include <CLI/CLI.hpp>

#include "engine/process/log.h"
#include "engine/process/supervisor.h"

int main(int argc, char** argv) try {
  size_t threads = CPU_SETSIZE;
  CLI::App app("Executes the packets and shader code of kfdkit's virtual GPUs.", "kfd-engined");
  app.set_version_flag("--version", "kfd-engined " KFDKIT_VERSION);
  app.add_option("--threads", threads, "Most threads for one queue (default: one for each CPU)")
      ->check(CLI::Range(1, CPU_SETSIZE));
  CLI11_PARSE(app, argc, argv);

  kfdkit::engine::supervise(threads);
} catch (const std::exception& error) {
  kfdkit::engine::log("{}", error.what());
  return EXIT_FAILURE;
}
