// SPDX-License-Identifier: MIT
//
// The kernels that a distribution has installed. Each has a folder lib/modules/RELEASE. Its image
// is boot/vmlinuz-RELEASE, or `vmlinuz` in that folder, as on Arch and Fedora.
#pragma once

#include "tools/kfdctl/vm/kernel.h"

namespace kfdctl {

// The kernels under `root` that have an image, the newest first. An image may be unreadable: on
// Ubuntu, only root may read them.
std::vector<GuestKernel> installed_kernels(const fs::path& root);

}  // namespace kfdctl
