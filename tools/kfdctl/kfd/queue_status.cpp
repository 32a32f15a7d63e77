// SPDX-License-Identifier: MIT
#include "tools/kfdctl/kfd/queue_status.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <thread>
#include <tuple>
#include <utility>

#include "common/doorbell.h"
#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

using kfdkit::DoorbellMistake;
using kfdkit::QueuePointers;

// A line "kfd-queue: KEY=VALUE ...". The value of `text` is the rest of the line.
class QueueLine {
 public:
  explicit QueueLine(std::string_view line) {
    while (!(line = trim(line)).empty()) {
      const std::string_view key = take_until(line, '=');
      fields_.emplace(key, take_until(line, key == "text" ? '\n' : ' '));
    }
  }

  std::string text(const std::string& key) const {
    const auto found = fields_.find(key);
    return found == fields_.end() ? "" : found->second;
  }
  std::optional<uint64_t> number(const std::string& key) const { return parse_number(text(key)); }

  // Nothing if there are no pointers to judge, or if a store to the doorbell is under way.
  std::optional<QueuePointers> pointers() const {
    using enum QueuePointers::Format;
    constexpr uint8_t kInvalidAqlType = 1;

    if (!number("read") || !number("write") || number("ringing") == 1)
      return std::nullopt;
    const std::string format = text("format");
    return QueuePointers{
        .format = format == "aql"   ? kAql
                  : format == "pm4" ? kPm4
                                    : kSdma,
        .ring_bytes = number("ring_bytes").value_or(0),
        .narrow = number("doorbell_bytes") == sizeof(uint32_t),
        .read = number("read").value_or(0),
        .doorbell = number("doorbell"),
        .write = number("write").value_or(0),
        .ignores_valid_packet =
            status().state == "idle" &&
            static_cast<uint8_t>(number("header").value_or(kInvalidAqlType)) != kInvalidAqlType,
        .awaits_rest = text("activity") == "rest-of-packet"};
  }

  QueueStatus status() const {
    QueueStatus status = {.format = text("format"),
                          .ring_address = number("ring").value_or(0),
                          .read_pointer = number("read"),
                          .write_pointer = number("write"),
                          .doorbell = number("doorbell"),
                          .detail = text("text")};
    std::tie(status.state, status.waits_for) = state_and_wait();
    if (number("address").value_or(0) != 0) {
      status.address = number("address");
      if (text("activity") != "kernel" && text("activity") != "error")
        status.value = number("value");
    }
    if (status.detail.empty() && text("hold") == "error")
      status.detail = "an error of another queue, or a GPU reset, has stopped it";
    else if (text("hold") == "save-area-lost")
      status.detail = "the process has unmapped the queue's save area";
    return status;
  }

 private:
  std::pair<std::string, std::string> state_and_wait() const {
    const std::string hold = text("hold");
    const std::string activity = text("activity");
    if (activity == "error" || hold == "error" || hold == "save-area-lost")
      return {"stopped", "error"};
    if (!hold.empty())
      return {"suspended", hold == "client" ? "resume" : hold};
    if (text("worker") == "none")
      return {"waiting", "engine"};
    if (!activity.empty())
      return {activity == "kernel" ? "running" : "waiting", activity};
    if (text("worker") == "asleep")
      return {"idle", "doorbell"};
    return {"running", "packet"};
  }

  std::map<std::string, std::string, std::less<>> fields_;
};

// A process may have several descriptors for the same queues, and a
// forked child those of its parent as well.
using QueueLines = std::map<QueueName, QueueLine>;

void read_fdinfo(const fs::path& file, QueueLines& lines) {
  const std::string contents = read_file(file);
  QueueName name;
  for (std::string_view rest = contents; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    const std::string_view key = take_until(line, ':');
    if (key == "kfd-pid") {
      name.pid = parse_number(trim(line)).value_or(0);
    } else if (key == "kfd-context") {
      name.context = parse_number(trim(line));
    } else if (key == "kfd-queue") {
      const QueueLine queue(line);
      name.id = queue.number("id").value_or(0);
      lines.emplace(name, queue);
    }
  }
}

QueueLines read_queue_lines(const fs::path& process) {
  QueueLines lines;
  try {
    for (const fs::path& link : entries_of(process / "fd")) {
      std::error_code closed;
      if (fs::read_symlink(link, closed).filename().native().starts_with("kfd"))
        read_fdinfo(process / "fdinfo" / link.filename(), lines);
    }
  } catch (const std::system_error&) {
    // Expected: the process has ended, has closed the file, or is another user's.
  }
  return lines;
}

DoorbellMistake mistake_of(const QueueLine& line) {
  const std::optional<QueuePointers> pointers = line.pointers();
  return pointers ? find_mistake(*pointers) : DoorbellMistake::kNone;
}

std::string describe_queue(const QueueStatus& queue) {
  const auto shown = [](const std::optional<uint64_t>& number, const char* otherwise) {
    return number ? std::to_string(*number) : otherwise;
  };
  return fmt::format(
      "queue {} ({}): {}, waits for: {}; read pointer {}, write pointer {}, doorbell {}{}{}",
      queue.name.text(), queue.format, queue.state, queue.waits_for,
      shown(queue.read_pointer, "unreadable"), shown(queue.write_pointer, "unreadable"),
      shown(queue.doorbell, "never rung"), queue.detail.empty() ? "" : "; " + queue.detail,
      queue.warning.empty() ? "" : "; warning: " + queue.warning);
}

}  // namespace

// A correct program may be caught between its stores, so a mistake counts only if it is seen twice.
std::vector<QueueStatus> read_queue_statuses(const fs::path& process) {
  constexpr std::chrono::milliseconds kSecondLook{200};

  QueueLines lines = read_queue_lines(process);
  QueueLines earlier;
  if (std::ranges::any_of(lines, [](const auto& line) {
        return mistake_of(line.second) != DoorbellMistake::kNone;
      })) {
    std::this_thread::sleep_for(kSecondLook);
    earlier = std::exchange(lines, read_queue_lines(process));
  }

  std::vector<QueueStatus> queues;
  for (const auto& [name, line] : lines) {
    QueueStatus& status = queues.emplace_back(line.status());
    status.name = name;
    const std::optional<QueuePointers> pointers = line.pointers();
    if (const auto before = earlier.find(name);
        pointers && before != earlier.end() && before->second.pointers() == pointers)
      status.warning = explain(find_mistake(*pointers), *pointers);
  }
  return queues;
}

Strings describe_queues_of(const Pids& pids) {
  Strings lines;
  std::set<QueueName> described;  // A forked child shows its parent's too.
  for (const pid_t pid : pids) {
    size_t idle = 0;
    for (const QueueStatus& queue : read_queue_statuses(fmt::format("/proc/{}", pid))) {
      if (!described.insert(queue.name).second)
        continue;
      if (queue.state == "idle" && queue.warning.empty())
        ++idle;
      else
        lines.push_back(fmt::format("pid {}, {}", pid, describe_queue(queue)));
    }
    if (idle != 0)
      lines.push_back(fmt::format("pid {}: {} idle queue{}, with no packet left to run", pid, idle,
                                  idle == 1 ? "" : "s"));
  }
  return lines;
}

}  // namespace kfdctl
