// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/signals.h"

#include <sys/signalfd.h>

#include "common/system_error.h"
#include "tools/kfdctl/base/process.h"

namespace kfdctl {

SignalCatcher::SignalCatcher(const std::vector<int>& ignored) {
  // These signals concern kfdctl's own children, writes and terminal access, and are not forwarded.
  const std::set own{SIGCHLD, SIGPIPE, SIGXFSZ, SIGTTIN, SIGTTOU};
  std::vector<int> numbers;
  for (int number = 1; number <= SIGRTMAX; ++number) {
    if (!own.contains(number) && (number <= SIGSYS || number >= SIGRTMIN))
      numbers.push_back(number);
  }
  signals_ = catch_signals(numbers);
  ignored_.insert(ignored.begin(), ignored.end());
}

SignalCatcher::Signal SignalCatcher::take() {
  signalfd_siginfo info{};
  kfdkit::checked(read(signals_.get(), &info, sizeof(info)), "signalfd");
  const int number = static_cast<int>(info.ssi_signo);
  Signal signal{number, GuestLink::SignalTarget::kCommand, ignored_.contains(number)};
  if (witness_.group_got(number)) {
    const bool from_terminal = info.ssi_code == SI_KERNEL;
    signal.target = from_terminal ? GuestLink::SignalTarget::kForeground
                                  : GuestLink::SignalTarget::kProcessGroup;
  }
  return signal;
}

void SignalCatcher::discard(int number) {
  if (take_pending_signal(number))
    witness_.group_got(number);
}

}  // namespace kfdctl
