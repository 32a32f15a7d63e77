// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>

#include "tools/kfdctl/guest/spec.h"

namespace kfdctl {

void load_module_file(const fs::path& file, const std::string& parameters = "");

// Works the module and the engine inside a guest, for its init and for `kfdctl guest`. The state
// is in files, so that every process sees the same.
class GuestControl {
 public:
  // Sets up the state. Returns the descriptor from which to read what any engine prints.
  static UniqueFd create(GuestSpec spec);
  // Throws unless this process runs in a guest of `kfdctl run`.
  GuestControl();
  explicit GuestControl(GuestSpec spec) : spec_(std::move(spec)) {}

  // Empty `profiles` stand for the GPUs that the guest started with.
  void load_module(const Strings& profiles = {}) const;
  // A guest has no udev to do this.
  void give_devices_to_user() const;
  void unload_module() const;
  void start_engine() const;
  void stop_engine() const;
  void signal_engine(int signal) const;
  // The engine that was started last, unless it was stopped or is known to have died.
  std::optional<pid_t> engine_pid() const;
  void forget_engine() const;

  void modprobe(const Strings& arguments) const;
  void enable_swap(unsigned mib) const;

 private:
  GuestSpec spec_;
};

}  // namespace kfdctl
