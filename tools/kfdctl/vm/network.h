// SPDX-License-Identifier: MIT
#pragma once

#include <thread>
#include <vector>

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

// A user-mode network stack (libslirp) that turns the guest's Ethernet frames into sockets of this
// process.
class NetworkStack {
 public:
  explicit NetworkStack(UniqueFd channel);
  NetworkStack(const NetworkStack&) = delete;
  NetworkStack& operator=(const NetworkStack&) = delete;
  ~NetworkStack();

 private:
  UniqueFd channel_;
  std::thread thread_;
};

// The TCP ports on which the host takes connections to 127.0.0.1.
std::vector<uint16_t> listening_ports();

// The host's resolv.conf, with the stack's name server in place of the host's.
std::string resolver_configuration();

}  // namespace kfdctl
