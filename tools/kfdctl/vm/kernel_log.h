// SPDX-License-Identifier: MIT
#pragma once

#include <deque>
#include <string>
#include <string_view>

namespace kfdctl {

// Parses a guest's console output, and picks out reports of kernel bugs. The kernel must be booted
// with `console_msg_format=syslog`, so that each line begins with its facility and level.
class KernelLog {
 public:
  // Takes more console output. Returns the lines that it completes, without their priority prefix.
  std::string append(std::string_view text);

  // The log from the first warning, oops or lockdep report on. Empty if there was none.
  const std::string& report() const { return report_; }
  // Linux patches its own code with temporary int3 breakpoints. With several emulated CPUs, QEMU
  // 7.2 sometimes executes a breakpoint that has already been removed, mostly during boot.
  bool hit_stale_breakpoint() const;
  std::string last_lines() const;
  bool ran_out_of_memory() const { return ran_out_of_memory_; }

 private:
  std::string add_line(std::string_view text);

  std::string partial_;
  std::deque<std::string> recent_;
  std::string report_;
  bool ran_out_of_memory_ = false;
};

}  // namespace kfdctl
