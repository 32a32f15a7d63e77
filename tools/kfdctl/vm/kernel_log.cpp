// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/kernel_log.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace kfdctl {
namespace {

constexpr size_t kRecentLines = 25;
constexpr size_t kReportLimit = 64 * 1024;

constexpr auto kReportOpenings = std::to_array<std::string_view>({
    "------------[ cut here ]",
    "BUG",
    "INFO: task ",
    "INFO: trying to register non-static key",
    "Kernel panic",
    "Oops",
    "UBSAN:",
    "WARNING:",
    "general protection fault",
    "int3:",
    "kernel BUG at",
    "rcu: INFO:",
    "watchdog: BUG:",
});

// Takes off the time and the caller: "[    1.234567][    T1] text".
std::string_view message_of(std::string_view line) {
  while (line.starts_with('[') && line.find(']') != std::string_view::npos)
    line.remove_prefix(line.find(']') + 1);
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  return line;
}

bool opens_report(std::string_view message) {
  if (message.starts_with("kmemleak:"))
    return message.find("suspected memory leak") != std::string_view::npos;
  return std::any_of(kReportOpenings.begin(), kReportOpenings.end(),
                     [&](std::string_view opening) { return message.starts_with(opening); });
}

}  // namespace

void KernelLog::append(std::string_view text) {
  for (const char character : text) {
    if (character != '\r')
      partial_ += character;
    if (character == '\n' || partial_.size() == kReportLimit) {
      add_line(partial_);
      partial_.clear();
    }
  }
}

void KernelLog::add_line(const std::string& line) {
  const std::string_view message = message_of(line);
  if (report_.empty() ? opens_report(message) : report_.size() < kReportLimit)
    report_ += line;
  ran_out_of_memory_ |= message.starts_with("Out of memory:");
  recent_.push_back(line);
  if (recent_.size() > kRecentLines)
    recent_.pop_front();
}

bool KernelLog::hit_stale_breakpoint() const {
  const std::string_view message = message_of(report_);
  return message.starts_with("int3:") || message.starts_with("Oops: int3:");
}

std::string KernelLog::last_lines() const {
  return std::accumulate(recent_.begin(), recent_.end(), std::string()) + partial_;
}

}  // namespace kfdctl
