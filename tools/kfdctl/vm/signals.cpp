// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/signals.h"

#include <sys/signalfd.h>

#include <csignal>

#include "common/system_error.h"
#include "tools/kfdctl/process.h"

namespace kfdctl {

SignalCatcher::SignalCatcher(const std::vector<int>& ignored) {
  std::vector<int> numbers{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                           SIGUSR2, SIGALRM, SIGTSTP, SIGWINCH};
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number)
    numbers.push_back(number);
  for (const int number : ignored)
    std::erase(numbers, number);
  signals_ = catch_signals(numbers);
}

SignalCatcher::Signal SignalCatcher::take() {
  signalfd_siginfo info{};
  kfdkit::checked(read(signals_.get(), &info, sizeof(info)), "signalfd");
  const int number = static_cast<int>(info.ssi_signo);
  if (!witness_.group_got(number))
    return {number, Link::SignalTarget::kCommand};
  const bool from_terminal = info.ssi_code == SI_KERNEL;
  return {number,
          from_terminal ? Link::SignalTarget::kForeground : Link::SignalTarget::kProcessGroup};
}

}  // namespace kfdctl
