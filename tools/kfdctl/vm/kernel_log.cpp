// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/kernel_log.h"

#include <syslog.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

constexpr size_t kRecentLines = 25;
constexpr size_t kReportLimit = 64 * 1024;

constexpr auto kReportOpenings = std::to_array<std::string_view>({
    "------------[ cut here ]",
    "BUG ",
    "BUG:",
    "INFO: task ",
    "INFO: trying to register non-static key",
    "Kernel panic",
    "Oops:",
    "UBSAN:",
    "WARNING:",
    "general protection fault",
    "int3:",
    "kernel BUG at",
    "rcu: INFO:",
    "watchdog: BUG:",
});

// Removes the timestamp and the caller id from "[    1.234567][    T1] text".
std::string_view message_of(std::string_view line) {
  while (line.starts_with('[') && line.find(']') != std::string_view::npos)
    line.remove_prefix(line.find(']') + 1);
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  return line;
}

// Removes and returns the syslog(3) priority in "<4>text". Lines from before the console is set up
// have none, and count as urgent.
uint64_t take_priority(std::string_view& line) {
  const size_t end = line.find('>');
  if (!line.starts_with('<') || end == std::string_view::npos)
    return LOG_EMERG;
  const std::optional<uint64_t> priority = parse_number(line.substr(1, end - 1));
  line.remove_prefix(priority ? end + 1 : 0);
  return priority.value_or(LOG_EMERG);
}

// Whether a line starts the report of a kernel bug. A program must not be able to fake one. Some
// kernel lines begin with the program's name, which it chooses: the line about its crash has a low
// priority, and the two about memory are excluded here. Lines that a program writes to /dev/kmsg
// have a larger priority value than any of the kernel's.
bool opens_report(uint64_t priority, std::string_view message) {
  if (priority <= LOG_DEBUG && message.starts_with("kmemleak:"))
    return contains(message, "suspected memory leak");
  if (priority > LOG_WARNING || contains(message, " invoked oom-killer: ") ||
      contains(message, ": page allocation failure: "))
    return false;
  return std::any_of(kReportOpenings.begin(), kReportOpenings.end(),
                     [&](std::string_view opening) { return message.starts_with(opening); });
}

}  // namespace

std::string KernelLog::append(std::string_view text) {
  std::string lines;
  for (const char character : text) {
    if (character != '\r')
      partial_ += character;
    if (character == '\n' || partial_.size() == kReportLimit) {
      lines += add_line(partial_);
      partial_.clear();
    }
  }
  return lines;
}

std::string KernelLog::add_line(std::string_view text) {
  const uint64_t priority = take_priority(text);
  const std::string line(text);
  const std::string_view message = message_of(line);
  if (report_.empty() ? opens_report(priority, message) : report_.size() < kReportLimit)
    report_ += line;
  ran_out_of_memory_ |=
      message.starts_with("Out of memory:") || message.starts_with("kfdkit_amdgpu: out of memory");
  recent_.push_back(line);
  if (recent_.size() > kRecentLines)
    recent_.pop_front();
  return line;
}

bool KernelLog::hit_stale_breakpoint() const {
  const std::string_view message = message_of(report_);
  return message.starts_with("int3:") || message.starts_with("Oops: int3:");
}

std::string KernelLog::last_lines() const {
  return std::accumulate(recent_.begin(), recent_.end(), std::string()) + partial_;
}

}  // namespace kfdctl
