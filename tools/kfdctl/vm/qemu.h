// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/vm/launcher.h"

namespace kfdctl {

// A PC in QEMU, with no disk, display or network card.
class QemuLauncher final : public Launcher {
 public:
  // If no suitable QEMU is installed, a message that says why and what to install.
  static std::optional<std::string> obstacle();

  struct Hardware {
    bool kvm = false;
    unsigned cpus = 1;
    unsigned numa_nodes = 1;
  };

  QemuLauncher(GuestKernel kernel, Hardware hardware)
      : kernel_(std::move(kernel)), hardware_(hardware) {}

  std::string name() const override { return hardware_.kvm ? "QEMU with KVM" : "QEMU"; }
  const GuestKernel& kernel() const override { return kernel_; }
  GuestSpec::Ports ports() const override { return GuestSpec::Ports::kVirtio; }
  Strings needed_modules(Strings features) const override {
    features.insert(features.begin(), {"virtio_pci", "virtio_console"});
    return features;
  }
  std::unique_ptr<Child> start(const BootOptions& boot) const override;
  bool worth_booting_again(const KernelLog& log) const override {
    return !hardware_.kvm && log.hit_stale_breakpoint();
  }

 private:
  GuestKernel kernel_;
  Hardware hardware_;
};

}  // namespace kfdctl
