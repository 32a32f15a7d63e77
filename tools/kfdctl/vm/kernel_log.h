// SPDX-License-Identifier: MIT
#pragma once

#include <deque>
#include <string>
#include <string_view>

namespace kfdctl {

// Reads a guest's console and picks out what shows a bug in its kernel. The kernel must be told
// `console_msg_format=syslog`, so that each line begins with its level and its origin.
class KernelLog {
 public:
  // Returns the lines that the text has completed, as a console usually shows them.
  std::string append(std::string_view text);

  // The log from the first warning, oops or lock report on, or nothing.
  const std::string& report() const { return report_; }
  // Linux patches its code by way of breakpoints. With several emulated CPUs, QEMU 7.2 now and then
  // still runs one after it has gone, mostly while the kernel boots.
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
