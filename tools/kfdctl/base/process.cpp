// SPDX-License-Identifier: MIT
#include "tools/kfdctl/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <sstream>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

std::vector<char*> c_array(const Strings& strings) {
  std::vector<char*> array;
  array.reserve(strings.size() + 1);
  for (const std::string& string : strings)
    array.push_back(const_cast<char*>(string.c_str()));
  array.push_back(nullptr);
  return array;
}

void unblock_signals() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

void become_child(const Strings& arguments, const Child::Options& options, pid_t parent) {
  setsid();
  unblock_signals();
  if (!options.outlives_parent) {
    checked(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
    if (getppid() != parent)
      _exit(kExitFailure);
  }
  const UniqueFd null = open_file("/dev/null", O_RDWR);
  int target = STDIN_FILENO;
  for (const int fd : {options.input, options.output, options.error})
    checked(dup2(fd < 0 ? null.get() : fd, target++), "dup2");
  checked(close_range(target, ~0U, CLOSE_RANGE_CLOEXEC), "close_range");
  for (const int fd : options.inherited)
    checked(fcntl(fd, F_SETFD, 0), "fcntl");
  checked(execvpe(arguments[0].c_str(), c_array(arguments).data(),
                  options.environment ? c_array(*options.environment).data() : environ),
          "cannot run " + arguments[0]);
}

}  // namespace

Child::Child(const Strings& arguments, const Options& options) {
  Pipe report = make_pipe();
  const pid_t parent = getpid();
  pid_ = fork_and_run([&] {
    try {
      become_child(arguments, options, parent);
    } catch (const std::exception& error) {
      write_all(report.write.get(), error.what());
    }
  });
  report.write = {};
  try {
    pidfd_ = open_pidfd(pid_);
    if (const std::string error = read_all(report.read.get()); !error.empty())
      fail("{}", error);
  } catch (...) {
    kill();
    throw;
  }
}

int Child::wait() {
  if (!status_) {
    int status = 0;
    checked(TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0)), "waitpid");
    status_ = status;
  }
  return *status_;
}

void Child::kill() noexcept {
  if (status_)
    return;
  int status = 0;
  ::kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  status_ = status;
}

std::string capture_output(const Strings& arguments) {
  Pipe pipe = make_pipe();
  Child child(arguments, {.output = pipe.write.get(), .error = STDERR_FILENO});
  pipe.write = {};
  std::string output = read_all(pipe.read.get());
  if (const int status = child.wait(); status != 0)
    fail("{} {}", arguments[0], describe_wait_status(status));
  return output;
}

pid_t fork_and_run(const std::function<void()>& body) {
  if (const pid_t pid = checked(fork(), "fork"); pid > 0)
    return pid;
  try {
    body();
    _exit(0);
  } catch (const std::exception& error) {
    complain(error.what());
    _exit(kExitFailure);
  }
}

void exec_command(const Strings& arguments, const Strings& environment) {
  std::vector<char*> variables = c_array(environment);
  environ = variables.data();  // so that the search uses the command's PATH
  unblock_signals();
  execvp(arguments[0].c_str(), c_array(arguments).data());
  const int error = errno;
  complain(fmt::format("'{}': {}", arguments[0], std::strerror(error)));
  _exit(error == ENOENT ? kExitNotFound : kExitCannotRun);
}

void exit_like(int wait_status) {
  if (!WIFSIGNALED(wait_status))
    _exit(WEXITSTATUS(wait_status));
  const int number = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // a core file of kfdctl would only mislead
  signal(number, SIG_DFL);
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, number);
  sigprocmask(SIG_SETMASK, &others, nullptr);
  raise(number);
  _exit(128 + number);
}

uint64_t hard_limit(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_max;
}

std::string describe_wait_status(int wait_status) {
  if (WIFSIGNALED(wait_status))
    return fmt::format("was killed by signal {} ({})", WTERMSIG(wait_status),
                       strsignal(WTERMSIG(wait_status)));
  return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
}

std::optional<fs::path> find_program(const std::string& name) {
  const char* path = getenv("PATH");
  std::istringstream folders(path ? path : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (fs::path file = fs::path(folder) / name; access(file.c_str(), X_OK) == 0)
      return file;
  }
  return std::nullopt;
}

UniqueFd open_pidfd(pid_t pid) {
  return UniqueFd(checked(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)), "pidfd_open"));
}

bool wait_readable(int fd, std::chrono::milliseconds limit) {
  pollfd entry{fd, POLLIN, 0};
  return checked(TEMP_FAILURE_RETRY(poll(&entry, 1, static_cast<int>(limit.count()))), "poll") > 0;
}

void stop_by_signal(int signal, bool whole_group) {
  sigset_t stopping;
  sigset_t before;
  sigemptyset(&stopping);
  sigaddset(&stopping, signal);
  std::signal(signal, SIG_DFL);
  kill(whole_group ? 0 : getpid(), signal);
  pthread_sigmask(SIG_UNBLOCK, &stopping, &before);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

UniqueFd catch_signals(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : signals)
    sigaddset(&set, number);
  sigprocmask(SIG_BLOCK, &set, nullptr);
  return UniqueFd(checked(signalfd(-1, &set, SFD_CLOEXEC), "signalfd"));
}

bool take_pending_signal(int signal) {
  sigset_t asked;
  sigemptyset(&asked);
  sigaddset(&asked, signal);
  const timespec no_wait{};
  return sigtimedwait(&asked, nullptr, &no_wait) > 0;
}

int read_signal(int fd) {
  signalfd_siginfo info{};
  checked(read(fd, &info, sizeof(info)), "signalfd");
  return static_cast<int>(info.ssi_signo);
}

}  // namespace kfdctl
