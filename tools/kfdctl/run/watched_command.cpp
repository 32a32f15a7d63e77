// SPDX-License-Identifier: MIT
// The command stays in our process group, as it would under env(1), so it can read the terminal and
// gets the terminal's signals directly. A timeout therefore cannot signal a process group. It walks
// the tree of processes instead, which no descendant can leave because this process is a subreaper.
#include "tools/kfdctl/run/watched_command.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "common/system_error.h"
#include "tools/kfdctl/base/descendants.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/group_witness.h"
#include "tools/kfdctl/kfd/queue_status.h"

namespace kfdctl {
namespace {

// Signals the descendants, and waits for them. False if any outlives the grace period.
bool end_descendants(int signal, const Pids& spared) {
  constexpr std::chrono::seconds kGrace{5};
  constexpr std::chrono::milliseconds kInterval{10};

  const auto deadline = std::chrono::steady_clock::now() + kGrace;
  for (bool first = true; std::chrono::steady_clock::now() < deadline; first = false) {
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    const Pids left = find_descendants(spared);
    if (left.empty())
      return true;
    // SIGTERM is sent only once, so that processes which a handler starts for cleaning up can
    // finish.
    if (first || signal == SIGKILL)
      signal_and_continue(left, signal);
    std::this_thread::sleep_for(kInterval);
  }
  return false;
}

// A stuck process can make the reader of its queues wait, so a child reads them. If that is late,
// it is ended with the other descendants.
void tell_what_queues_wait_for(const Pids& pids) {
  const UniqueFd reader = open_pidfd(fork_and_run([&] {
    for (const std::string& line : describe_queues_of(pids))
      complain(line);
  }));
  wait_readable(reader.get(), std::chrono::seconds(3));
}

// The reader of a pipe sees end of file when the command closes it only if our copy is closed too.
void close_inherited_descriptors() {
  for (const auto& entry : numbered_entries("/proc/self/fd")) {
    const int fd = static_cast<int>(entry.first);
    if (fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
      close(fd);
  }
}

// The timer sends SIGCONT, because that wakes this process even if it is stopped. The timer
// repeats, because a stop signal discards a pending SIGCONT.
void start_deadline_timer(std::chrono::steady_clock::time_point deadline) {
  const auto time = std::chrono::nanoseconds(deadline.time_since_epoch()).count();
  const itimerspec schedule = {{1, 0}, {time / std::nano::den, time % std::nano::den}};
  sigevent event = {};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGCONT;
  timer_t timer = {};
  kfdkit::checked(timer_create(CLOCK_MONOTONIC, &event, &timer), "timer_create");
  kfdkit::checked(timer_settime(timer, TIMER_ABSTIME, &schedule, nullptr), "timer_settime");
}

bool is_terminal_stop(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

// Forwards signals until the command exits, and returns its wait status. Returns nothing if the
// deadline passes first.
std::optional<int> stand_in_for(pid_t command, const sigset_t& signals, GroupWitness& witness) {
  bool asked_to_stop = false;
  while (true) {
    siginfo_t info = {};
    const int signal = kfdkit::checked(TEMP_FAILURE_RETRY(sigwaitinfo(&signals, &info)), "sigwait");
    if (info.si_code == SI_TIMER)
      return std::nullopt;
    if (signal != SIGCHLD && !witness.group_got(signal))
      kill(command, signal);
    if (signal == SIGCONT || is_terminal_stop(signal))
      asked_to_stop = signal != SIGCONT;

    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
      if (child != command)
        continue;
      if (!WIFSTOPPED(status))
        return status;
      // This process does not follow a SIGSTOP that went to the command alone. The sender would
      // continue only the command, and leave this process stopped.
      if (asked_to_stop || is_terminal_stop(WSTOPSIG(status)))
        stop_by_signal(WSTOPSIG(status));
    }
  }
}

}  // namespace

std::optional<int> watch_command(const Strings& command, const Strings& environment,
                                 std::optional<std::chrono::steady_clock::time_point> deadline) {
  GroupWitness witness;
  // A shell may have left us children, as with 2> >(tee log). They are not the command's.
  const Pids spared = deadline ? find_descendants({}) : Pids();
  kfdkit::checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  const sighandler_t inherited = std::signal(SIGCHLD, SIG_DFL);

  const pid_t self = getpid();
  const pid_t child = fork_and_run([&] {
    std::signal(SIGCHLD, inherited);
    kfdkit::checked(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");  // We cannot pass SIGKILL on.
    if (getppid() == self)
      exec_command(command, environment);
  });
  close_inherited_descriptors();
  if (deadline)
    start_deadline_timer(*deadline);

  const std::optional<int> status = stand_in_for(child, signals, witness);
  if (!status)
    tell_what_queues_wait_for(find_descendants(spared));
  if (!status && !end_descendants(SIGTERM, spared) && !end_descendants(SIGKILL, spared))
    complain("some of the command's processes cannot be ended");
  return status;
}

}  // namespace kfdctl
