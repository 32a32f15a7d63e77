// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/uml.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include "tools/kfdctl/base/failure.h"

namespace kfdctl {

std::optional<GuestKernel> UmlLauncher::find_kernel(const Layout& layout) {
  const fs::path folder = layout.fast_guest_folder();
  if (access((folder / "linux").c_str(), X_OK) != 0)
    return std::nullopt;
  return GuestKernel{read_line(folder / "release"), folder / "linux", folder};
}

void UmlLauncher::require_room_for_memory(unsigned mib) const {
  if (hard_limit(RLIMIT_FSIZE) >> 20 < mib)
    fail(
        "the fast guest's {} MiB of RAM are a file, which the hard limit on file size forbids; "
        "lower --memory, or set only the soft limit, with 'ulimit -S -f'",
        mib);
}

std::unique_ptr<Child> UmlLauncher::start(const BootOptions& boot) const {
  Strings arguments{
      kernel_.image,
      fmt::format("mem={}M", boot.memory_mib),
      fmt::format("initrd=/proc/self/fd/{}", boot.initramfs),
      fmt::format("hostfd.fds={}", fmt::join(boot.channels, ",")),
      "seccomp=auto",
      "noreboot",
      "console=tty0",
      "con=null",
      fmt::format("con0=null,fd:{}", boot.console),
  };
  arguments.insert(arguments.end(), boot.kernel_arguments.begin(), boot.kernel_arguments.end());
  Child::Options options{
      .output = boot.messages, .error = boot.messages, .inherited = boot.channels};
  options.inherited.insert(options.inherited.end(), {boot.initramfs, boot.console});
  // User-Mode Linux finds the top of its address space from its first environment variable, and
  // obeys some others, so it gets exactly one.
  options.environment = {"UML=1"};
  return std::make_unique<Child>(arguments, options);
}

}  // namespace kfdctl
