// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/guest/spec.h"

namespace kfdctl {

// Makes the folder if it is missing. An empty `type` is for binding or moving a mount.
void mount_at(const fs::path& target, const std::string& type, const std::string& source,
              unsigned long flags = 0, const std::string& options = "");

// Mounts /dev, /proc and /sys in the initramfs.
void mount_kernel_filesystems();
// Mounts what goes inside those. Some of it comes with modules.
void mount_kernel_interfaces();

// Makes one of the exported root folders that of this process, with the kernel's file systems and
// the private folders on top.
void enter_root(const GuestSpec& spec, const std::string& root);

}  // namespace kfdctl
