// SPDX-License-Identifier: MIT
#pragma once

#include <string>

#include "tools/kfdctl/process.h"

namespace kfdctl {

fs::path find_qemu();

// Whether a guest really boots under KVM: the device can open and yet run nothing. The answer is
// kept in the user's cache folder until the host restarts.
bool kvm_works(const fs::path& qemu, const fs::path& kernel_image);

// A guest's hardware. It has no disk, display or network device.
struct Machine {
  fs::path kernel_image;
  Strings kernel_arguments;
  bool verbose_console = false;
  bool kvm = false;
  unsigned memory_mib = 0;
  unsigned cpus = 0;
  unsigned numa_nodes = 1;
  Strings shares;
  bool virtio_link = true;
  // Descriptors for QEMU to inherit.
  int initramfs = -1;
  int console = -1;
  int link = -1;

  Strings command_line(const fs::path& qemu) const;
};

}  // namespace kfdctl
