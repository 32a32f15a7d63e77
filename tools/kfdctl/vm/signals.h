// SPDX-License-Identifier: MIT
#pragma once

#include <csignal>
#include <set>

#include "tools/kfdctl/base/group_witness.h"
#include "tools/kfdctl/protocol/link.h"

namespace kfdctl {

// Catches the signals that are to be forwarded to the command, and tells whether each was sent to
// kfdctl alone, to its process group, or by the terminal.
class SignalCatcher {
 public:
  struct Signal {
    int number;
    GuestLink::SignalTarget target;
    bool ignored = false;  // the command ignores this signal unless it has set a handler
  };

  // Construct it before any thread starts. `ignored` are the signals that the caller ignores.
  explicit SignalCatcher(const std::vector<int>& ignored);

  // Polls readable when there is a signal to take.
  int fd() const { return signals_.get(); }
  Signal take();
  // Drops the signal of this number, if one is pending.
  void discard(int number);

 private:
  std::set<int> ignored_{SIGCONT, SIGURG, SIGWINCH};
  UniqueFd signals_;
  GroupWitness witness_;
};

}  // namespace kfdctl
