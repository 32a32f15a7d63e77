// SPDX-License-Identifier: MIT
#pragma once

#include <memory>

#include "tools/kfdctl/protocol/spec.h"
#include "tools/kfdctl/vm/kernel.h"
#include "tools/kfdctl/vm/kernel_log.h"

namespace kfdctl {

// The parameters of one boot. The launcher's process inherits the file descriptors.
struct BootOptions {
  unsigned memory_mib = 0;
  Strings kernel_arguments;
  int initramfs = -1;
  int console = -1;             // a socket for the kernel's log
  int messages = -1;            // for the standard output and error of QEMU or User-Mode Linux
  std::vector<int> channels{};  // sockets, in the order of GuestSpec::Channel
};

// One way to run a guest. Files, streams and the network are the same in all of them.
class Launcher {
 public:
  virtual ~Launcher() = default;

  // For messages, such as "QEMU with KVM".
  virtual std::string name() const = 0;
  virtual const GuestKernel& kernel() const = 0;
  // The kind of device that carries the channels, and the modules that the guest must load for
  // those devices and for `features`, which are module names too.
  virtual GuestSpec::Ports ports() const = 0;
  virtual Strings needed_modules(Strings features) const = 0;
  // Fails if the resource limits rule out a guest of this size.
  virtual void require_room_for_memory(unsigned /*mib*/) const {}
  // Whether the guest consists of host processes of which only one runs at a time.
  virtual bool runs_in_turns() const { return false; }
  // Killing the child ends the whole guest.
  virtual std::unique_ptr<Child> start(const BootOptions& boot) const = 0;
  // Whether this log shows a known intermittent failure, so that another boot may work.
  virtual bool worth_booting_again(const KernelLog&) const { return false; }
};

}  // namespace kfdctl
