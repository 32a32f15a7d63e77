// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/protocol/spec.h"

namespace kfdctl {

// Mounts the exports, and passes FUSE's messages between the guest's kernel and the channel.
void mount_host_files(GuestSpec::Ports ports);

// Whether any FUSE request is still waiting for the host's reply.
bool host_files_are_busy();

// Returns once all that was written, through mappings too, has reached the host.
void flush_host_files();

}  // namespace kfdctl
