// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/guest/spec.h"

namespace kfdctl {

void raise_loopback();

// Gives the guest an interface whose frames cross the channel, and a route through it. Connections
// to the `host_ports` of the guest's loopback are passed on to the host's.
void connect_network(UniqueFd channel, const std::vector<uint16_t>& host_ports);

}  // namespace kfdctl
