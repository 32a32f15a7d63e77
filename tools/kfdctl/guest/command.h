// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/guest/descriptors.h"

namespace kfdctl {

// How many descriptors process 1 may have: some for each of the command's, and two for each
// forwarded connection.
constexpr unsigned kInitFiles = 1 << 16;

// The command, once it runs. It leads a process group, and becomes a child of process 1 as it ends.
struct Command {
  pid_t pid = -1;
  UniqueFd stops;  // a byte each time it is stopped: the number of the signal
};

// `terminal` is empty if there is none.
Command start_command(const GuestSpec& spec, const CommandDescriptors& descriptors,
                      const std::string& terminal);

}  // namespace kfdctl
