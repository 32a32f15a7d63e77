// SPDX-License-Identifier: MIT
#include "engine/queue/monitor.h"

#include <fmt/core.h>

namespace kfdkit::engine {

std::string Monitor::with_packet(std::string text) const {
  if (const std::string packet = describe_packet_ ? describe_packet_() : ""; !packet.empty())
    text += "; packet: " + packet;
  return text;
}

void Monitor::say(const vgpu_queue_info& queue, std::string_view text) const {
  log_(queue.format == VGPU_QUEUE_SDMA_JOBS
           ? fmt::format("pid {}, a job of the render node: {}", queue.pid, text)
           : fmt::format("pid {}, queue {}: {}", queue.pid, queue.queue_id, text));
}

void Monitor::warn(const vgpu_queue_info& queue, std::string_view text) {
  warned_ = true;
  say(queue, fmt::format("warning: {}", text));
}

void Monitor::report(Activity activity) {
  if (activity == reported_)
    return;
  vgpu_queue_report report = {};
  report.activity = activity.kind;
  report.address = activity.address;
  report.value = activity.value;
  activity.text.copy(report.text, sizeof report.text - 1);
  if (handle_.report_activity(report))
    reported_ = std::move(activity);
}

}  // namespace kfdkit::engine
