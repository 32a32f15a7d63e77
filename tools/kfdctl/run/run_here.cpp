// SPDX-License-Identifier: MIT
#include "tools/kfdctl/run/run_here.h"

#include <csignal>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/module/beside_amdgpu.h"
#include "tools/kfdctl/module/module.h"
#include "tools/kfdctl/module/shared_engine.h"
#include "tools/kfdctl/run/gpu_advice.h"
#include "tools/kfdctl/run/watched_command.h"

namespace kfdctl {
namespace {

Strings split_at(std::string_view text, char separator) {
  Strings parts;
  while (!text.empty())
    parts.emplace_back(take_until(text, separator));
  return parts;
}

// The file that exec_command() will run, if there is one.
std::vector<fs::path> files_of_command(const std::string& name, const Environment& environment) {
  if (name.find('/') != name.npos)
    return {name};
  for (const fs::path folder : split_at(environment.get("PATH").value_or("/bin:/usr/bin"), ':')) {
    if (access((folder / name).c_str(), X_OK) == 0)
      return {folder / name};
  }
  return {};
}

// Nothing needs cleaning up yet, so the handler of SIGALRM can simply exit.
UniqueFd lease_engine_within(unsigned seconds, const fs::path& program) {
  if (seconds == 0)
    return lease_engine(program);

  const sighandler_t inherited = std::signal(SIGALRM, [](int) {
    constexpr std::string_view kLine = "kfdctl: timed out while waiting for the engine\n";
    std::ignore = write(STDERR_FILENO, kLine.data(), kLine.size());
    _exit(kExitTimedOut);
  });
  alarm(seconds);
  UniqueFd lease = lease_engine(program);
  alarm(0);
  std::signal(SIGALRM, inherited);
  return lease;
}

}  // namespace

void run_here(const RunOptions& options, const Layout& layout, const Environment& environment) {
  std::optional<std::chrono::steady_clock::time_point> deadline;
  if (options.timeout_seconds)
    deadline = std::chrono::steady_clock::now() + std::chrono::seconds(options.timeout_seconds);

  const std::string loaded = read_line(fs::path(kModuleSysfs) / "parameters/gpus");
  if (!options.gpus.empty() && loaded != gpus_parameter(options.gpus))
    fail("the loaded module has gpus={}; leave out --gpu, or add --vm", loaded);
  const std::optional<std::string> advice =
      loaded.empty() ? std::nullopt
                     : advise_on_gpu(files_of_command(options.command.front(), environment),
                                     split_at(loaded, ','), &environment);

  const std::optional<fs::path> engine = options.find_engine(layout);
  const UniqueFd lease =
      engine ? lease_engine_within(options.timeout_seconds, *engine) : UniqueFd();
  take_the_place_of_amdgpu();
  if (!engine && !deadline && !advice)
    exec_command(options.command, environment.entries());

  const uint64_t earlier_crashes = count_worker_crashes();
  const std::optional<int> status = watch_command(options.command, environment.entries(), deadline);
  if (count_worker_crashes() > earlier_crashes)
    fail("a worker of the engine crashed while it served the command");
  if (!status) {
    complain(fmt::format("timed out after {} s", options.timeout_seconds));
    _exit(kExitTimedOut);
  }
  if (advice && *status != 0)
    complain(*advice);
  exit_like(*status);
}

}  // namespace kfdctl
