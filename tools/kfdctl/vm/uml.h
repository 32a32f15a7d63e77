// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/vm/launcher.h"

namespace kfdctl {

// The fast guest: User-Mode Linux, a kernel that is an ordinary program. It has one CPU.
class UmlLauncher final : public Launcher {
 public:
  // Nothing if the fast guest was not built or installed.
  static std::optional<GuestKernel> find_kernel(const Layout& layout);

  explicit UmlLauncher(GuestKernel kernel) : kernel_(std::move(kernel)) {}

  std::string name() const override { return "the fast guest"; }
  const GuestKernel& kernel() const override { return kernel_; }
  GuestSpec::Ports ports() const override { return GuestSpec::Ports::kHostFd; }
  Strings needed_modules(Strings) const override { return {}; }  // all are built in
  void require_room_for_memory(unsigned mib) const override;
  bool runs_in_turns() const override { return true; }
  std::unique_ptr<Child> start(const BootOptions& boot) const override;

 private:
  GuestKernel kernel_;
};

}  // namespace kfdctl
