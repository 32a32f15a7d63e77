// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/link.h"
#include "tools/kfdctl/process.h"

namespace kfdctl {

// Catches the signals that are meant for the command, and tells whom else each was sent to.
//
// A process cannot see whether a signal was sent to it alone or to its process group. So a child
// that does nothing stays in the group as a witness, and is asked whether it got the signal too.
class SignalCatcher {
 public:
  struct Signal {
    int number;
    Link::SignalTarget target;
  };

  // Call it before any thread starts. It leaves out the signals that are ignored, as under nohup.
  explicit SignalCatcher(const std::vector<int>& ignored);

  // Polls readable when there is a signal to take.
  int fd() const { return signals_.get(); }
  Signal take();

  // Stops this process, or its whole group, by a signal, and returns when it may go on.
  static void stop(int number, bool whole_group);

 private:
  UniqueFd signals_;
  UniqueFd witness_;  // the witness ends when this closes
};

}  // namespace kfdctl
