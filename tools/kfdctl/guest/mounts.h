// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/guest/spec.h"

namespace kfdctl {

// Mounts /dev, /proc and /sys in the initramfs.
void mount_kernel_filesystems();

// Leaves the initramfs for the host's read-only root, with the shared and scratch folders on top.
void enter_host_root(const GuestSpec& spec);

}  // namespace kfdctl
