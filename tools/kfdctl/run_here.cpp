// SPDX-License-Identifier: MIT
// There is one engine, and runs overlap. So each run leaves a detached keeper, which holds a shared
// lock on the module's sysfs folder while the command lives. The keeper that had to start the
// engine then waits for the exclusive lock, that is for all other runs, before it stops it.
#include "tools/kfdctl/run_here.h"

#include <fcntl.h>
#include <kfdkit/vgpu_engine.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "common/system_error.h"
#include "tools/kfdctl/beside_amdgpu.h"
#include "tools/kfdctl/driver.h"
#include "tools/kfdctl/failure.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

constexpr std::string_view kReady = "ready";

void lock(const UniqueFd& file, int kind) {
  checked(TEMP_FAILURE_RETRY(flock(file.get(), kind)), "flock");
}

bool engine_process_exists() {
  for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
    const UniqueFd name(open((process.path() / "comm").c_str(), O_RDONLY | O_CLOEXEC));
    std::string text(16, '\0');
    if (name && read(name.get(), text.data(), text.size()) > 0 && text.starts_with("kfd-engined\n"))
      return true;
  }
  return false;
}

bool engine_runs() {
  if (const UniqueFd device(open(VGPU_ENGINE_DEVICE, O_RDWR | O_CLOEXEC)); device)
    return false;
  if (errno == EBUSY)
    return true;
  if (errno != EACCES && errno != EPERM)
    kfdkit::throw_errno(VGPU_ENGINE_DEVICE);
  if (!engine_process_exists())
    fail(
        "no engine runs and only root can start one; run 'sudo systemctl start kfdkit', or add "
        "--vm");
  return true;
}

// A reader of the command's output must see its end when the command exits, not the keeper.
void detach_standard_streams() {
  const UniqueFd null = open_file("/dev/null", O_RDWR);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    checked(dup2(null.get(), fd), "dup2");
}

void keep_engine(const fs::path& program, const UniqueFd& command, UniqueFd ready) {
  setsid();
  const UniqueFd users = open_file(kModuleSysfs, O_RDONLY);
  lock(users, LOCK_SH);
  std::unique_ptr<Child> engine;
  {
    const UniqueFd starters = open_file(fs::path(kModuleSysfs) / "holders", O_RDONLY);
    lock(starters, LOCK_EX);
    if (!engine_runs())
      engine = start_engine(program, {.error = STDERR_FILENO});
  }
  detach_standard_streams();
  write_all(ready.get(), kReady);
  ready = {};

  wait_readable(command.get(), std::chrono::milliseconds(-1));
  if (engine) {
    lock(users, LOCK_EX);
    stop_engine(engine->pid());
  }
}

void start_keeper(const fs::path& engine) {
  const UniqueFd command = open_pidfd(getpid());
  Pipe ready = make_pipe();
  // Forks twice, or the command would have a child that it knows nothing of.
  const pid_t middle = fork_and_run(
      [&] { fork_and_run([&] { keep_engine(engine, command, std::move(ready.write)); }); });
  waitpid(middle, nullptr, 0);
  ready.write = {};
  if (read_all(ready.read.get()) != kReady)
    _exit(kExitFailure);  // the keeper has said why
}

}  // namespace

void run_here(const RunOptions& options, const Layout& layout, const Environment& environment) {
  if (!options.gpus.empty()) {
    const std::string loaded = read_line(fs::path(kModuleSysfs) / "parameters/gpus");
    if (loaded != gpus_parameter(options.gpus))
      fail("the loaded module has gpus={}; leave out --gpu, or add --vm", loaded);
  }
  if (const std::optional<fs::path> engine = options.find_engine(layout))
    start_keeper(*engine);

  take_the_place_of_amdgpu();
  Strings command = options.command;
  if (options.timeout_seconds)
    command.insert(command.begin(), {"/usr/bin/timeout", "--foreground", "--kill-after=5",
                                     std::to_string(options.timeout_seconds)});
  exec_command(command, environment.entries());
}

}  // namespace kfdctl
