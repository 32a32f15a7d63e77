// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/protocol/spec.h"

namespace kfdctl {

// The mount point of all that kfdctl's file server exports. Only root can enter it.
constexpr const char* kExportsFolder = "/dev/kfdctl/mounts/exports";

// Makes the folder if it is missing. An empty `type` is for binding or moving a mount.
void mount_at(const fs::path& target, const std::string& type, const std::string& source,
              unsigned long flags = 0, const std::string& options = "");

// Mounts /dev, /proc and /sys in the initramfs.
void mount_kernel_filesystems();
// Mounts devpts, debugfs and the other file systems below /dev and /sys. Call it after the boot
// modules are loaded, since they provide some of these.
void mount_kernel_interfaces();

// Changes this process's root to one of the exported root folders, and mounts the kernel's file
// systems and the private folders in it.
void enter_root(const GuestSpec& spec, const std::string& root);

}  // namespace kfdctl
