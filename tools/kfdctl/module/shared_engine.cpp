// SPDX-License-Identifier: MIT
// The module has one engine, which overlapping runs share. A run that finds no engine forks a
// detached process, the keeper. The keeper starts the engine, waits until no run holds a lease, and
// then stops the engine. Two lock files, both owned by root, order this:
//
//   kStartLock  is locked by a run while it starts the engine. Only root can open it.
//   kLeaseFile  is read-locked by each run, and write-locked by the keeper while it stops the
//               engine. A write lock needs write permission, so all that other users can do is
//               keep the engine alive.
//
// A run takes the locks in that order. The keeper takes only the second.
#include "tools/kfdctl/module/shared_engine.h"

#include <fcntl.h>
#include <kfdkit/vgpu_engine.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/module/engine.h"

namespace kfdctl {
namespace {

constexpr const char* kEngineFolder = "/run/kfdkit";
constexpr const char* kStartLock = "/run/kfdkit/start.lock";
constexpr const char* kLeaseFile = "/run/kfdkit/leases.lock";
constexpr const char* kEngineLog = "/run/kfdkit/engine.log";
// The keeper's report of success. Any other text is an error message.
constexpr std::string_view kEngineStarted = "started";

UniqueFd lock_whole_file(UniqueFd file, short kind) {
  struct flock lock = {};
  lock.l_type = kind;
  kfdkit::checked(TEMP_FAILURE_RETRY(fcntl(file.get(), F_OFD_SETLKW, &lock)), "cannot lock a file");
  return file;
}

// Sets the mode regardless of the umask, because other users must be able to open the file.
UniqueFd create_with_mode(const char* path, int flags, mode_t mode) {
  UniqueFd file = open_file(path, flags | O_CREAT, mode);
  kfdkit::checked(fchmod(file.get(), mode), path);
  return file;
}

bool engine_is_attached() { return std::ifstream(VGPU_SYSFS_ATTACHED).get() == '1'; }

// Drops all that this process has inherited from the run: terminal, working folder, streams and
// locks. Only the file descriptor `kept` stays open, and is returned under a new number.
UniqueFd detach_from_run(int kept) {
  constexpr int kKeptAt = STDERR_FILENO + 1;

  setsid();
  fs::current_path("/");
  std::signal(SIGPIPE, SIG_IGN);  // The run may time out before it reads the report.
  std::signal(SIGCHLD, SIG_DFL);
  kfdkit::checked(dup2(kept, kKeptAt), "dup2");
  kfdkit::checked(close_range(kKeptAt + 1, ~0U, 0), "close_range");
  kfdkit::checked(close_range(STDIN_FILENO, STDERR_FILENO, 0), "close_range");
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream)
    open_file("/dev/null", O_RDWR).release();
  return UniqueFd(kKeptAt);
}

std::unique_ptr<Child> start_logging_engine(const fs::path& program) {
  const UniqueFd log = create_with_mode(kEngineLog, O_WRONLY | O_APPEND | O_TRUNC, 0600);
  try {
    return start_engine(program, {.output = log.get(), .error = log.get()});
  } catch (const std::exception& error) {
    std::string reason;
    std::getline(std::ifstream(kEngineLog), reason);
    fail("{}{}{}", error.what(), reason.empty() ? "" : ": ", reason);
  }
}

void keep_engine(const fs::path& program, UniqueFd run) {
  std::unique_ptr<Child> engine;
  std::string report(kEngineStarted);
  try {
    engine = start_logging_engine(program);
  } catch (const std::exception& error) {
    report = error.what();
  }
  std::ignore = write(run.get(), report.data(), report.size());
  run = {};

  if (engine) {
    const UniqueFd last = lock_whole_file(open_file(kLeaseFile, O_WRONLY), F_WRLCK);
    stop_engine(engine->pid());
  }
}

void start_keeper(const fs::path& program) {
  Pipe report = make_pipe();
  // Forks twice, so that the keeper is no descendant of the run, and outlasts its timeout.
  const pid_t middle = fork_and_run(
      [&] { fork_and_run([&] { keep_engine(program, detach_from_run(report.write.get())); }); });
  waitpid(middle, nullptr, 0);
  report.write = {};
  if (const std::string text = read_all(report.read.get()); text != kEngineStarted)
    fail("{}", text.empty() ? "cannot start the engine" : text);
}

}  // namespace

UniqueFd lease_engine(const fs::path& program) {
  if (engine_is_attached()) {
    // An engine that systemd or a user started has no keeper, and perhaps no such file.
    UniqueFd lease(open(kLeaseFile, O_RDONLY | O_CLOEXEC));
    if (lease)
      lease = lock_whole_file(std::move(lease), F_RDLCK);
    // The keeper may have stopped the engine while we waited for the lock.
    if (engine_is_attached())
      return lease;
  }

  if (faccessat(AT_FDCWD, VGPU_ENGINE_DEVICE, R_OK | W_OK, AT_EACCESS) != 0)
    fail(
        "no engine runs and only root can start one; run 'sudo systemctl restart kfdkit', or add "
        "--vm");
  if (fs::create_directory(kEngineFolder))
    kfdkit::checked(chmod(kEngineFolder, 0755), kEngineFolder);
  const UniqueFd starting = lock_whole_file(create_with_mode(kStartLock, O_WRONLY, 0600), F_WRLCK);
  UniqueFd lease = lock_whole_file(create_with_mode(kLeaseFile, O_RDONLY, 0644), F_RDLCK);
  if (!engine_is_attached())
    start_keeper(program);
  return lease;
}

uint64_t count_worker_crashes() {
  uint64_t crashes = 0;  // The command may have unloaded the module.
  std::ifstream(VGPU_SYSFS_OWN_CRASHES) >> crashes;
  return crashes;
}

}  // namespace kfdctl
