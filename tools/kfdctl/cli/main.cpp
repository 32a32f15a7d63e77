// SPDX-License-Identifier: MIT
// kfdctl's entry point. Each subcommand has its own file in this folder.
#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/cli/subcommands.h"

namespace kfdctl {
namespace {

using namespace std::string_view_literals;

// Opens /dev/null on each closed standard stream, so that no file opened later gets its number.
void open_missing_standard_streams() {
  UniqueFd null;
  while ((null = UniqueFd(open("/dev/null", O_RDWR))) && null.get() <= STDERR_FILENO)
    null.release();
}

int parse_and_run(int argc, char** argv) {
  // The parser never sees the command, whose arguments must arrive unchanged.
  char** const end = argv + argc;
  const bool runs = argc > 1 && (argv[1] == "run"sv || argv[1] == "shell"sv);
  char** const separator = runs ? std::find(argv, end, "--"sv) : end;

  CLI::App app("Runs ROCm programs on a virtual AMD GPU, and inspects real ones.", "kfdctl");
  app.set_version_flag("--version", "kfdctl " KFDKIT_VERSION);
  app.require_subcommand(0, 1);
  add_run_subcommands(app, Strings(separator == end ? end : separator + 1, end));
  add_inspect_subcommands(app);
  add_doctor_subcommand(app);
  add_gpu_subcommand(app);
  add_guest_subcommand(app);
  try {
    app.parse(static_cast<int>(separator - argv), argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::RuntimeError& result) {
    return result.get_exit_code();
  } catch (const CLI::ParseError& error) {
    fail("{}; see --help", error.what());
  }
  if (app.get_subcommands().empty())
    fail("name a subcommand; see --help");
  return 0;
}

}  // namespace
}  // namespace kfdctl

int main(int argc, char** argv) {
  try {
    kfdctl::open_missing_standard_streams();
    signal(SIGCHLD, SIG_DFL);  // waitpid() fails while SIGCHLD is ignored
    const int status = kfdctl::parse_and_run(argc, argv);
    if (std::fflush(stdout) != 0)
      kfdkit::throw_errno("standard output");
    return status;
  } catch (const std::exception& error) {
    kfdctl::complain(error.what());
    return kfdctl::kExitFailure;
  }
}
