// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/guest/descriptors.h"

namespace kfdctl {

// The limit on open files of process 1. It needs a few for each file descriptor of the command, and
// two for each forwarded connection.
constexpr unsigned kInitFiles = 1 << 16;

// The running command. It leads a process group, and is reparented to process 1 when it exits.
struct RunningCommand {
  pid_t pid = -1;
  UniqueFd stops;  // yields one byte, the signal number, each time the command stops
};

// `terminal` is the path of the pseudo-terminal, or empty if there is none.
RunningCommand start_command(const GuestSpec& spec, const CommandDescriptors& descriptors,
                             const std::string& terminal);

}  // namespace kfdctl
