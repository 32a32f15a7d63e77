// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/kfdctl/base/files.h"
#include "tools/kfdctl/kfd/queue_status.h"

namespace kfdctl {

struct QueueInfo {
  QueueName name;
  std::string type;
  uint64_t ring_bytes = 0;
  std::optional<QueueStatus> status{};  // if the driver shows it to this user
};

struct SvmCounts {
  uint64_t faults = 0;
  uint64_t pages_in = 0;  // migrated to the GPU
  uint64_t pages_out = 0;
};

// What one process has on one GPU.
struct GpuUse {
  uint64_t vram_bytes = 0;
  std::vector<QueueInfo> queues;
  std::optional<SvmCounts> svm;  // if the driver counts them for this GPU
};

struct ProcessInfo {
  uint64_t pid = 0;
  std::optional<std::string> command;  // absent if /proc does not show the process
  uint64_t pasid = 0;
  std::map<uint64_t, GpuUse> gpus;  // by GPU id
};

// The processes that have /dev/kfd open. One that ends meanwhile is left out.
std::vector<ProcessInfo> read_processes(const fs::path& root);
// Fills in QueueInfo::status where it can.
void add_queue_statuses(const fs::path& root, std::vector<ProcessInfo>& processes);

}  // namespace kfdctl
