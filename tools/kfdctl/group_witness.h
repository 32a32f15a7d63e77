// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/files.h"

namespace kfdctl {

// A process cannot see whether a signal was sent to it alone or to its process group, and one that
// passes signals on has to know. So this child stays in the group, does nothing, and can be asked.
class GroupWitness {
 public:
  // Call it before any thread starts. The child ends with this object.
  GroupWitness();

  // Whether the group got a signal that this process has just taken. Ask once for each.
  bool group_got(int signal);

 private:
  pid_t pid_ = -1;
  UniqueFd socket_;
};

}  // namespace kfdctl
