// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/run/options.h"
#include "tools/kfdctl/vm/launcher.h"

namespace kfdctl {

// Yields the kinds of guest that can serve a run, the fastest first: QEMU with KVM, User-Mode
// Linux, and QEMU's software emulation. --accel restricts the choice to one.
class Accelerators {
 public:
  // Throws if --accel names a kind that cannot serve the other options.
  Accelerators(const RunOptions& options, const Layout& layout);

  // The next launcher to try. Call it again if the guest did not boot. Null if none is left.
  std::unique_ptr<Launcher> next();
  // If next() fell back to emulation, a line that tells the user why and how to avoid it.
  std::optional<std::string> emulation_notice() const;

 private:
  enum class Kind { kKvm, kUml, kTcg, kNone };

  std::optional<std::string> option_that_needs_qemu() const;
  bool allowed(const char* name) const;
  std::unique_ptr<Launcher> try_kvm();
  std::unique_ptr<Launcher> try_uml();
  std::unique_ptr<Launcher> try_emulation();
  std::unique_ptr<Launcher> make_qemu(bool kvm) const;

  const RunOptions& options_;
  const Layout& layout_;
  std::optional<GuestKernel> fast_guest_;
  std::optional<std::string> needs_qemu_;
  bool module_needs_uml_ = false;
  Kind next_ = Kind::kKvm;
  bool offered_ = false;
  std::string why_no_kvm_;
};

}  // namespace kfdctl
