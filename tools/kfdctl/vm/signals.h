// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/group_witness.h"
#include "tools/kfdctl/link.h"

namespace kfdctl {

// Catches the signals that are meant for the command, and tells whom else each was sent to.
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

 private:
  UniqueFd signals_;
  GroupWitness witness_;
};

}  // namespace kfdctl
