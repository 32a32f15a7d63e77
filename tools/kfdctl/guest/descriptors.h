// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/protocol/link.h"
#include "tools/kfdctl/protocol/spec.h"

namespace kfdctl {

// The guest's counterparts of the file descriptors that the command inherits from kfdctl's caller.
class CommandDescriptors {
 public:
  // Adds a stream to the link for each direction of a pipe or socket. Whenever the command reads
  // from a pipe, this process gets SIGIO, and should pump the link.
  CommandDescriptors(const ProcessSpec& process, const std::string& terminal, GuestLink& link);

  // Call in the command's process. Gives each file descriptor its number, and renumbers `keep` so
  // that it does not collide with them.
  void install(UniqueFd& keep) const;
  // Call in init once the command has started, so that only the command keeps its pipes open.
  void close_pipes();
  // Tells the host where the command has left the offset of each file, and closes it.
  void report_offsets();

  // No signal announces that the command has read from a socket, so init must then poll.
  bool has_sockets() const;

 private:
  UniqueFd make(size_t index, const std::string& terminal);
  Pipe make_users_pipe() const;

  const ProcessSpec& process_;
  GuestLink& link_;
  std::vector<UniqueFd> fds_;  // by index in the spec; none for those that install() opens
};

}  // namespace kfdctl
