// SPDX-License-Identifier: MIT
//
// Tells a developer what a queue is doing: with lines on the client's standard error, and with the
// report that the driver shows to `kfdctl ps`. Nothing is formatted for a packet that completes
// quickly, unless the packet log is on.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "engine/driver/queue_handle.h"

namespace kfdkit::engine {

using Log = std::function<void(std::string_view line)>;

// What keeps a queue from its next packet. The members are those of vgpu_queue_report.
struct Activity {
  bool operator==(const Activity&) const = default;

  vgpu_activity kind = VGPU_ACTIVITY_NONE;
  uint64_t address = 0;
  uint64_t value = 0;
  std::string text{};
};

// Says when a wait has lasted long enough to be reported, and when to report it again.
class ReportTimer {
 public:
  bool is_due() {
    const Clock::time_point now = Clock::now();
    due_ = std::min(due_, now + kInterval);
    if (now < due_)
      return false;
    due_ = now + kInterval;
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::milliseconds kInterval{50};

  Clock::time_point due_ = Clock::time_point::max();
};

// There is one for a queue's whole life. Only one thread may use it at a time.
class Monitor {
 public:
  Monitor(QueueHandle& handle, const Log& log, bool log_packets)
      : handle_(handle), log_(log), log_packets_(log_packets) {}

  // `describe` gives the place and fields of the queue's current packet, or an empty string.
  void describe_packets_with(std::function<std::string()> describe) {
    describe_packet_ = std::move(describe);
  }
  // Appends the current packet, if there is one, to a sentence about it.
  std::string with_packet(std::string text) const;

  // Writes a line that starts with the queue's name.
  void say(const vgpu_queue_info& queue, std::string_view text) const;
  // Call it when a packet has been fetched, and before it runs.
  void begin_packet(const vgpu_queue_info& queue) const {
    if (log_packets_) [[unlikely]]
      say(queue, describe_packet_());
  }
  // A queue gets only one warning, because a wrong doorbell is wrong at each submission.
  bool has_warned() const { return warned_; }
  void warn(const vgpu_queue_info& queue, std::string_view text);

  // The report stays until the next one, or until clear_report().
  void report(Activity activity);
  void clear_report() {
    if (reported_.kind != VGPU_ACTIVITY_NONE) [[unlikely]]
      report({});
  }

 private:
  QueueHandle& handle_;
  const Log& log_;
  const bool log_packets_;
  std::function<std::string()> describe_packet_;
  bool warned_ = false;
  Activity reported_;
};

}  // namespace kfdkit::engine
