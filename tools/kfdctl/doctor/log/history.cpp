// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/log/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

namespace kfdctl {
namespace {

using enum Check::Status;
using Kind = LogTopic::Kind;
using Subject = LogTopic::Subject;
using Boot = LogHistory::Boot;
using Start = LogHistory::Start;
using Event = LogHistory::Event;

std::string name_of(const Start& start) {
  std::string name = start.address ? start.address->text() : "";
  if (start.device_id) {
    name +=
        fmt::format("{}{}[1002:{:04x}]", name.empty() ? "" : " ",
                    start.chip() ? std::string(start.chip()->name) + ' ' : "", *start.device_id);
  }
  return name.empty() ? "" : name + ": ";
}

std::optional<Check> weigh_failed_start(Check check, const Start& start, const Boot& boot) {
  const bool is_refused = boot.nomodeset && !start.named && start.error == EINVAL;
  if (start.has(Kind::kFirmware) || start.has(Kind::kPlain) || start.has(Kind::kNotSupported) ||
      is_refused)
    return std::nullopt;
  if (start.error == ENOMEM) {
    check.finding += " (ENOMEM), most often because its BARs were given no address space";
    check.advice =
        "turn on Above 4G Decoding in the board's firmware; if it is on, use another slot";
  }
  return check;
}

Check weigh_missing_firmware(Check check, const Start& start) {
  if (check.status == kUnknown)
    check.status = start.has(Kind::kFailedStart) ? kProblem : kNote;
  if (start.added || start.running || check.status == kNote)
    return {"", kNote, check.finding + ", which amdgpu can do without"};
  return check;
}

// What an event during the start of the driver or of a GPU means, given how that start ended.
// Nothing if the event did no harm, or another event explains it.
std::optional<Check> weigh_by_outcome(const Event& event, const Start& start, const Boot& boot) {
  const auto unless = [&event](bool dropped) {
    return dropped ? std::nullopt : std::optional(event.check);
  };
  switch (event.topic->kind) {
    case Kind::kCommandLine:
      // Some users blacklist amdgpu on purpose, and load it by hand once the machine is up.
      if (event.check.cause == Check::Cause::kBlacklist && boot.has_driver)
        return boot.nomodeset;
      return event.check;
    case Kind::kPlain:
      return unless(start.added && event.topic->subject == Subject::kStartOfGpu);
    case Kind::kAdded:
      return unless(start.removed);
    case Kind::kRemoved:
      return unless(start.has(Kind::kFailedStart) || (start.decided && !start.added));
    case Kind::kNoAtomics:
      // An APU needs no PCIe, whatever amdgpu says of its path.
      return unless(start.has(Kind::kSkipped) || start.has(Kind::kNotSupported) ||
                    start.has(Kind::kFailedStart) ||
                    (start.chip() && start.chip()->integrated &&
                     has_trait(start.chip()->gfx, KFDKIT_APU_BYPASSES_PCIE)));
    case Kind::kNotSupported:
      return unless(start.has(Kind::kPlain));
    case Kind::kFailedStart:
      return weigh_failed_start(event.check, start, boot);
    case Kind::kFirmware:
      return weigh_missing_firmware(event.check, start);
    default:
      return event.check;
  }
}

class Weigher {
 public:
  explicit Weigher(const LogHistory& history)
      : history_(history),
        keeps_gpu_(std::ranges::any_of(history.starts, [&history](const Start& start) {
          return start.added && !start.removed && start.boot == history.last_boot();
        })) {}

  std::optional<Check> weigh(const Event& event) const {
    const Start& start = history_.starts[event.start];
    const Boot& boot = history_.boots[event.boot];
    std::optional<Check> check = event.fault ? event.fault->explain() : event.check;
    if (event.is_about_start())
      check = weigh_by_outcome(event, start, boot);
    if (!check || (event.topic->subject == Subject::kStartOfDriver && check->status == kProblem &&
                   boot.has_gpu))
      return std::nullopt;

    const bool is_last_boot = event.boot == history_.last_boot();
    // KFD counts an unbound GPU as suspended until the module is loaded anew.
    if (event.topic->kind == Kind::kRemoved && is_last_boot && keeps_gpu_ &&
        start.loads == boot.loads) {
      check->status = kUnknown;
      check->finding += ". Most kernels then keep /dev/kfd locked for every GPU";
    } else if (!is_last_boot || (event.is_about_start() && was_started_again(start))) {
      check = {"", kNote, "in an earlier start, " + check->finding};
    } else if (event.is_about_start() && check->status == kProblem && !start.added &&
               start.chip() && start.chip()->is_processor_graphics()) {
      check->status = kLosesGpu;
    }
    return check;
  }

 private:
  bool was_started_again(const Start& start) const {
    const Start* latest =
        start.address ? &history_.starts[history_.latest.at(*start.address)] : &start;
    return latest != &start && latest->added;
  }

  const LogHistory& history_;
  bool keeps_gpu_;  // whether KFD has a GPU at the end of the log
};

}  // namespace

std::vector<LogFinding> weigh_history(const LogHistory& history) {
  const Weigher weigher(history);
  std::vector<LogFinding> findings;
  for (const Event& event : history.events) {
    std::optional<Check> check = weigher.weigh(event);
    if (!check)
      continue;
    const Start& start = history.starts[event.start];
    check->layer = "kernel log";
    check->finding = name_of(start) + check->finding;
    if (event.count > 1 && !event.is_about_start())
      check->finding += fmt::format(" ({} messages)", event.count);
    findings.push_back({std::move(*check), start.address, start.device_id, event.is_about_start()});
  }
  return findings;
}

}  // namespace kfdctl
