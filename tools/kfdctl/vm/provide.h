// SPDX-License-Identifier: MIT
//
// Finds a guest's kernel, and our module for it. A build folder contains both. An installation uses
// what DKMS has built, or else fetches the kernel and builds the module once, in the user's cache.
#pragma once

#include "tools/kfdctl/vm/kernel.h"

namespace kfdctl {

// `given` is a series or release, or the path of a built tree or an image. The host's own kernels
// are those under `root`.
GuestKernel provide_kernel(const std::optional<std::string>& given, const Layout& layout,
                           const fs::path& root = "/");
fs::path provide_module(const GuestKernel& kernel, const Layout& layout);

// Whether QEMU's default kernel and its module are available without fetching or building anything.
bool default_kernel_is_ready(const Layout& layout);

}  // namespace kfdctl
