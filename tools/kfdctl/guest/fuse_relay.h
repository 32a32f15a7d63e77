// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/protocol/spec.h"

namespace kfdctl {

// Starts the threads that carry messages between /dev/fuse and the channel to the file server.
void start_fuse_relay(UniqueFd device, UniqueFd channel, GuestSpec::Ports ports);

}  // namespace kfdctl
