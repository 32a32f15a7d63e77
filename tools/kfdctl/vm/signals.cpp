// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/signals.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>

#include <csignal>

#include "common/system_error.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

sigset_t set_of(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  return set;
}

// Answers each signal number with whether that signal was pending.
void bear_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  checked(dup2(socket, STDIN_FILENO), "dup2");
  close_range(STDIN_FILENO + 1, ~0U, 0);
  for (char number = 0; read_exactly(STDIN_FILENO, &number, 1);) {
    const sigset_t asked = set_of(number);
    const timespec no_wait{};
    write_all(STDIN_FILENO, sigtimedwait(&asked, nullptr, &no_wait) > 0 ? "y" : "n");
  }
}

}  // namespace

SignalCatcher::SignalCatcher(const std::vector<int>& ignored) {
  std::vector<int> numbers{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                           SIGUSR2, SIGALRM, SIGTSTP, SIGWINCH};
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number)
    numbers.push_back(number);
  for (const int number : ignored)
    std::erase(numbers, number);
  signals_ = catch_signals(numbers);

  auto sockets = make_socket_pair();
  fork_and_run([&] { bear_witness(sockets.second.get()); });
  witness_ = std::move(sockets.first);
}

// Linux signals the members of a group from the newest to the oldest, so the witness has it by now.
SignalCatcher::Signal SignalCatcher::take() {
  signalfd_siginfo info{};
  checked(read(signals_.get(), &info, sizeof(info)), "signalfd");
  const char number = static_cast<char>(info.ssi_signo);
  char answer = 'n';
  if (write(witness_.get(), &number, 1) == 1)
    read_exactly(witness_.get(), &answer, 1);
  if (answer != 'y')
    return {number, Link::SignalTarget::kCommand};
  const bool from_terminal = info.ssi_code == SI_KERNEL;
  return {number,
          from_terminal ? Link::SignalTarget::kForeground : Link::SignalTarget::kProcessGroup};
}

void SignalCatcher::stop(int number, bool whole_group) {
  const sigset_t stopping = set_of(number);
  sigset_t before;
  kill(whole_group ? 0 : getpid(), number);
  pthread_sigmask(SIG_UNBLOCK, &stopping, &before);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace kfdctl
