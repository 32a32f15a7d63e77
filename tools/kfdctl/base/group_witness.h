// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

// A process cannot tell whether a signal was sent to it alone or to its whole process group. kfdctl
// forwards signals to the command, and must know which it was. The witness is a child that stays in
// the group with all signals blocked: if it has the signal pending too, the group was signalled.
class GroupWitness {
 public:
  // Construct it before any thread starts. The child exits when this object is destroyed.
  GroupWitness();

  // Whether the whole group got a signal that this process has just received. Call it once for each
  // signal, because the call clears the signal in the witness.
  bool group_got(int signal);

 private:
  pid_t pid_ = -1;
  UniqueFd socket_;
};

}  // namespace kfdctl
