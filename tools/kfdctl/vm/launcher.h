// SPDX-License-Identifier: MIT
#pragma once

#include <memory>

#include "tools/kfdctl/guest/spec.h"
#include "tools/kfdctl/vm/kernel.h"
#include "tools/kfdctl/vm/kernel_log.h"

namespace kfdctl {

// What a launcher is given to start a guest with. The descriptors are for its process to inherit.
struct Boot {
  unsigned memory_mib = 0;
  Strings kernel_arguments;
  int initramfs = -1;
  int console = -1;             // a socket for the kernel's log
  int messages = -1;            // for what the launcher's own program has to say
  std::vector<int> channels{};  // sockets, in the order of GuestSpec::Channel
};

// One way to run a guest. Files, streams and the network are the same in all of them.
class Launcher {
 public:
  virtual ~Launcher() = default;

  // For messages, such as "QEMU with KVM".
  virtual std::string name() const = 0;
  virtual const Kernel& kernel() const = 0;
  // How the guest finds its channels, and which modules it must load to reach them and to have
  // the `features`, which are named like their modules.
  virtual GuestSpec::Ports ports() const = 0;
  virtual Strings needed_modules(Strings features) const = 0;
  // Fails if the resource limits rule out a guest of this size.
  virtual void require_room_for_memory(unsigned /*mib*/) const {}
  // Whether the guest is made of processes that only ever run in turns.
  virtual bool runs_in_turns() const { return false; }
  // Killing the child ends the whole guest.
  virtual std::unique_ptr<Child> start(const Boot& boot) const = 0;
  // Whether a boot that failed with this log is known to fail only now and then.
  virtual bool worth_booting_again(const KernelLog&) const { return false; }
};

}  // namespace kfdctl
