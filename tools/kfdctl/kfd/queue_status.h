// SPDX-License-Identifier: MIT
// What a process's queues are doing, from the fdinfo of its /dev/kfd. Only kfdkit's module provides
// that, and only to those who may inspect the process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/kfdctl/base/descendants.h"
#include "tools/kfdctl/base/files.h"
#include "tools/kfdctl/base/process.h"

namespace kfdctl {

// Tells a queue from all others on the machine.
struct QueueName {
  auto operator<=>(const QueueName&) const = default;
  // "ID", or "CONTEXT/ID".
  std::string text() const {
    return (context ? std::to_string(*context) + "/" : "") + std::to_string(id);
  }

  uint64_t pid = 0;                   // as in KFD's sysfs
  std::optional<uint64_t> context{};  // if it is in a secondary context
  uint64_t id = 0;
};

// docs/kfdctl.md describes the members, as `kfdctl ps --json` prints them.
struct QueueStatus {
  QueueName name{};
  std::string format{};
  uint64_t ring_address = 0;
  std::optional<uint64_t> read_pointer{};  // empty if its memory cannot be read
  std::optional<uint64_t> write_pointer{};
  std::optional<uint64_t> doorbell{};  // empty if it was never rung
  std::string state{};
  std::string waits_for{};
  std::optional<uint64_t> address{};
  std::optional<int64_t> value{};
  std::string detail{};
  std::string warning{};
};

// `process` is a folder of /proc. If a doorbell looks wrong, this takes a moment to look again.
std::vector<QueueStatus> read_queue_statuses(const fs::path& process);

// Lines that tell why these processes may be stuck. There are none for a process without queues.
Strings describe_queues_of(const Pids& pids);

}  // namespace kfdctl
