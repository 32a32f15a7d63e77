// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/guest/spec.h"
#include "tools/kfdctl/link.h"

namespace kfdctl {

// The guest's stand-ins for the descriptors that the command inherits.
class CommandDescriptors {
 public:
  // Adds a stream to the link for each direction of a pipe or socket. Whenever the command reads
  // from a pipe, this process gets SIGIO, and should pump the link.
  CommandDescriptors(const ProcessSpec& process, const std::string& terminal, Link& link);

  // For the command's process: gives each its number, and moves `keep` out of their way.
  void install(UniqueFd& keep) const;
  // For this process, once the command has them, so that the command alone keeps its pipes open.
  void close_pipes();
  // Tells the host where the command has left the offset of each file, and closes it.
  void report_offsets();

  // Nothing tells when a socket is read, so the link must be pumped now and then.
  bool has_sockets() const;

 private:
  UniqueFd make(size_t index, const std::string& terminal);
  Pipe make_users_pipe() const;

  const ProcessSpec& process_;
  Link& link_;
  std::vector<UniqueFd> fds_;  // by index in the spec; none for those that install() opens
};

}  // namespace kfdctl
