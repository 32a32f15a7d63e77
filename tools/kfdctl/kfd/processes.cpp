// SPDX-License-Identifier: MIT
#include "tools/kfdctl/kfd/processes.h"

#include <fmt/core.h>

#include <functional>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/kfd/topology.h"

namespace kfdctl {
namespace {

// A sysfs file that holds one number.
uint64_t read_number(const fs::path& file) {
  const std::optional<uint64_t> number = parse_number(read_line(file));
  if (!number)
    fail("{} does not hold a number", file.native());
  return *number;
}

// Runs `read`, and ignores the errors that mean that the process or queue has ended meanwhile. A
// sysfs file that was already open then gives ENODEV.
void unless_gone(const std::function<void()>& read) {
  try {
    read();
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory &&
        error.code() != std::errc::no_such_device && error.code() != std::errc::no_such_process)
      throw;
  }
}

std::string queue_type_name(uint64_t type) {
  switch (type) {
    case 0:
      return "compute";
    case 1:
    case 5:  // an SDMA queue on an engine that the process has chosen
      return "sdma";
    case 4:
      return "xgmi-sdma";
    default:
      return fmt::format("type{}", type);
  }
}

// A secondary context has VRAM of its own, but no shared virtual memory.
void read_gpus(const fs::path& folder, bool is_secondary, ProcessInfo& process) {
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.filename();
    std::string_view rest = name;
    const std::string_view kind = take_until(rest, '_');
    const std::optional<uint64_t> gpu = parse_number(rest);
    if (gpu && kind == "vram") {
      process.gpus[*gpu].vram_bytes += read_number(entry);
    } else if (gpu && kind == "counters" && !is_secondary) {
      process.gpus[*gpu].svm = {read_number(entry / "faults"), read_number(entry / "page_in"),
                                read_number(entry / "page_out")};
    }
  }
}

void read_queue(const QueueName& name, const fs::path& folder, ProcessInfo& process) {
  const uint64_t gpu = read_number(folder / "gpuid");
  QueueInfo queue{name, queue_type_name(read_number(folder / "type")),
                  read_number(folder / "size")};
  process.gpus[gpu].queues.push_back(std::move(queue));
}

void read_queues(std::optional<uint64_t> context, const fs::path& folder, ProcessInfo& process) {
  for (const auto& queue : numbered_entries(folder / "queues"))
    unless_gone([&] { read_queue({process.pid, context, queue.first}, queue.second, process); });
}

ProcessInfo read_process(const fs::path& root, uint64_t pid, const fs::path& folder) {
  ProcessInfo process;
  process.pid = pid;
  read_gpus(folder, false, process);
  read_queues(std::nullopt, folder, process);
  for (const fs::path& entry : entries_of(folder)) {
    const std::string name = entry.filename();
    if (const auto context = text_after(name, "context_")) {
      unless_gone([&] {
        read_gpus(entry, true, process);
        read_queues(parse_number(*context), entry, process);
      });
    }
  }
  unless_gone([&] { process.command = read_line(root / "proc" / folder.filename() / "comm"); });
  process.pasid = read_number(folder / "pasid");  // read last: if it works, the process was alive
  return process;
}

}  // namespace

std::vector<ProcessInfo> read_processes(const fs::path& root) {
  require_kfd(root);
  std::vector<ProcessInfo> processes;
  for (const auto& entry : numbered_entries(root / kKfdSysfs / "proc"))
    unless_gone([&] { processes.push_back(read_process(root, entry.first, entry.second)); });
  return processes;
}

// In a container, sysfs and /proc may mean different processes by one pid. The names then differ.
void add_queue_statuses(const fs::path& root, std::vector<ProcessInfo>& processes) {
  for (ProcessInfo& process : processes) {
    const std::vector<QueueStatus> statuses =
        read_queue_statuses(root / "proc" / std::to_string(process.pid));
    for (auto& [gpu_id, use] : process.gpus) {
      for (QueueInfo& queue : use.queues) {
        if (const auto found = std::ranges::find(statuses, queue.name, &QueueStatus::name);
            found != statuses.end())
          queue.status = *found;
      }
    }
  }
}

}  // namespace kfdctl
