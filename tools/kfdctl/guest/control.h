// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>

#include "tools/kfdctl/protocol/spec.h"

namespace kfdctl {

void load_module_file(const fs::path& file, const std::string& parameters = "");

// Controls the module and the engine inside a guest, for init and for `kfdctl guest`. The state is
// kept in files, so that all processes share it.
class GuestControl {
 public:
  // Creates the state files. Returns the FIFO that carries the engine's output.
  static UniqueFd create(GuestSpec spec);
  // Throws unless this process runs in a guest of `kfdctl run`.
  GuestControl();
  explicit GuestControl(GuestSpec spec) : spec_(std::move(spec)) {}

  // An empty list means the GPUs that the guest started with.
  void load_module(const Strings& profiles = {}) const;
  // Makes the command's user the owner of the GPU device nodes, since a guest has no udev.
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
