// SPDX-License-Identifier: MIT
// The contents of a kernel log in order: boots, attempts to start a GPU, and the events of each.
// How serious an event is depends on what followed it, so the whole log is read before any event is
// judged.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "tools/kfdctl/doctor/base/check.h"
#include "tools/kfdctl/doctor/log/faults.h"
#include "tools/kfdctl/doctor/log/topics.h"
#include "tools/kfdctl/gpu/chips.h"
#include "tools/kfdctl/gpu/pci_address.h"

namespace kfdctl {

// One finding in a kernel log. Repeated messages make one finding.
struct LogFinding {
  Check check;
  std::optional<PciAddress> address;  // of the GPU, as far as the log names it
  std::optional<uint16_t> device_id;
  bool about_start = false;  // about starting the driver or a GPU, and not about a program's work

  bool is_failed_start() const { return about_start && check.status >= Check::Status::kProblem; }
};

struct LogHistory {
  struct Boot {
    size_t loads = 0;  // how many messages have said that the amdgpu module was loaded
    std::optional<Check> nomodeset{};  // the finding about nomodeset, if that option was given
    bool allows_experiments = false;   // amdgpu.exp_hw_support=1
    bool has_driver = false;           // amdgpu has tried to start a GPU
    bool has_gpu = false;              // KFD has taken one
  };

  // One attempt to start one GPU.
  struct Start {
    std::optional<PciAddress> address{};
    std::optional<uint16_t> device_id{};
    size_t boot = 0;
    size_t loads = 0;      // the value of Boot::loads when this start began
    bool named = false;    // the line that names the chip has been seen
    bool decided = false;  // KFD has taken or refused it, or amdgpu has failed
    bool added = false;
    bool running = false;  // amdgpu has finished
    bool removed = false;
    std::optional<uint64_t> error{};  // the errno that amdgpu failed with
    std::set<LogTopic::Kind> causes{};

    const Chip* chip() const { return device_id ? find_chip(*device_id) : nullptr; }
    bool has(LogTopic::Kind cause) const { return causes.contains(cause); }
  };

  struct Event {
    const LogTopic* topic;
    size_t start;  // an index into `starts`; 0 if the event names no GPU
    Check check;
    size_t count = 1;
    size_t boot = 0;
    std::optional<PageFault> fault{};

    bool is_about_start() const { return topic->subject != LogTopic::Subject::kRunningGpu; }
  };

  std::vector<Boot> boots{1};
  std::vector<Start> starts{1};
  std::map<PciAddress, size_t> latest;  // each GPU's last start
  std::vector<Event> events;

  size_t last_boot() const { return boots.size() - 1; }
};

// Leaves out the events that did no harm, and those whose cause another event names.
std::vector<LogFinding> weigh_history(const LogHistory& history);

}  // namespace kfdctl
