// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/protocol/spec.h"

namespace kfdctl {

void raise_loopback();

// Creates a TAP interface whose frames travel over the channel, and a default route through it.
// Connections to the `host_ports` on the guest's loopback are forwarded to the host's loopback.
void connect_network(UniqueFd channel, const std::vector<uint16_t>& host_ports);

}  // namespace kfdctl
