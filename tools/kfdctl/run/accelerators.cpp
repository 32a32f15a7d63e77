// SPDX-License-Identifier: MIT
#include "tools/kfdctl/run/accelerators.h"

#include <sched.h>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/vm/kvm.h"
#include "tools/kfdctl/vm/provide.h"
#include "tools/kfdctl/vm/qemu.h"
#include "tools/kfdctl/vm/uml.h"

namespace kfdctl {
namespace {

constexpr int kDefaultCpuLimit = 4;
constexpr const char* kGetFastGuest =
    "run 'make fast-guest', or install the package kfdkit-fast-guest";

unsigned count_cpus(const RunOptions& options) {
  if (options.cpus)
    return options.cpus;
  cpu_set_t allowed;
  const int host =
      sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : kDefaultCpuLimit;
  return std::max<unsigned>(std::min(host, kDefaultCpuLimit), options.numa_nodes);
}

}  // namespace

Accelerators::Accelerators(const RunOptions& options, const Layout& layout)
    : options_(options), layout_(layout), fast_guest_(UmlLauncher::find_kernel(layout)) {
  if (options.cpus && options.cpus < options.numa_nodes)
    fail("each NUMA node needs a CPU; raise --cpus to {}", options.numa_nodes);
  module_needs_uml_ = fast_guest_ && !options.module.empty() &&
                      read_module_release(options.module) == fast_guest_->release;
  needs_qemu_ = option_that_needs_qemu();
  if (options.accelerator != "uml")
    return;
  if (needs_qemu_)
    fail("{} needs QEMU; leave it out, or --accel uml", *needs_qemu_);
  if (!fast_guest_)
    fail("the fast guest is not there; {}", kGetFastGuest);
}

std::optional<std::string> Accelerators::option_that_needs_qemu() const {
  if (options_.kernel)
    return "--kernel " + *options_.kernel;
  if (options_.numa_nodes > 1)
    return fmt::format("--numa {}", options_.numa_nodes);
  if (options_.driver == "amdgpu")
    return "--driver amdgpu";
  if (options_.cpus > 1)
    return fmt::format("--cpus {}", options_.cpus);
  if (!options_.module.empty() && !module_needs_uml_)
    return "--module for Linux " + read_module_release(options_.module);
  return std::nullopt;
}

bool Accelerators::allowed(const char* name) const {
  return options_.accelerator == name || options_.accelerator == "auto";
}

std::unique_ptr<Launcher> Accelerators::make_qemu(bool kvm) const {
  if (const std::optional<std::string> obstacle = QemuLauncher::obstacle())
    fail("{}{}", *obstacle,
         allowed("uml") && !needs_qemu_ && !fast_guest_ ? fmt::format(", or {}", kGetFastGuest)
                                                        : "");
  return std::make_unique<QemuLauncher>(
      provide_kernel(options_.kernel, layout_),
      QemuLauncher::Hardware{kvm, count_cpus(options_), options_.numa_nodes});
}

std::unique_ptr<Launcher> Accelerators::try_kvm() {
  if (!allowed("kvm"))
    return nullptr;
  // If the fast guest is available, KVM is not worth downloading a kernel or building a module.
  const bool has_fast_guest = allowed("uml") && fast_guest_ && !needs_qemu_;
  if (has_fast_guest && (module_needs_uml_ || !default_kernel_is_ready(layout_))) {
    why_no_kvm_ = "QEMU is not set up";
    return nullptr;
  }
  const std::optional<std::string> obstacle = kvm_obstacle();
  if (obstacle && options_.accelerator == "kvm")
    fail("cannot use KVM: {}", *obstacle);
  why_no_kvm_ = obstacle.value_or("it did not boot");
  if (obstacle)
    return nullptr;
  if (has_fast_guest && QemuLauncher::obstacle()) {
    why_no_kvm_ = "QEMU is not set up";
    return nullptr;
  }
  return make_qemu(true);
}

std::unique_ptr<Launcher> Accelerators::try_uml() {
  if (!allowed("uml") || !fast_guest_ || needs_qemu_)
    return nullptr;
  return std::make_unique<UmlLauncher>(*fast_guest_);
}

std::unique_ptr<Launcher> Accelerators::try_emulation() {
  if (!allowed("tcg") || (offered_ && (module_needs_uml_ || QemuLauncher::obstacle())))
    return nullptr;
  return make_qemu(false);
}

std::unique_ptr<Launcher> Accelerators::next() {
  std::unique_ptr<Launcher> launcher;
  while (!launcher && next_ != Kind::kNone) {
    const Kind kind = std::exchange(next_, Kind{static_cast<int>(next_) + 1});
    launcher = kind == Kind::kKvm ? try_kvm() : kind == Kind::kUml ? try_uml() : try_emulation();
  }
  offered_ |= launcher != nullptr;
  return launcher;
}

std::optional<std::string> Accelerators::emulation_notice() const {
  if (next_ != Kind::kNone || options_.accelerator != "auto")
    return std::nullopt;
  std::string cure = fmt::format("the fast guest is not there; {}", kGetFastGuest);
  if (needs_qemu_)
    cure = fmt::format("{} needs QEMU; leave it out to use the fast guest", *needs_qemu_);
  else if (fast_guest_)
    cure = "the fast guest did not boot; --accel uml shows why";
  return fmt::format("using slow software emulation, since there is no KVM ({}) and {}",
                     why_no_kvm_, cure);
}

}  // namespace kfdctl
