// SPDX-License-Identifier: MIT
#include <fmt/format.h>

#include <algorithm>

#include "tools/kfdctl/doctor/checks/checks.h"
#include "tools/kfdctl/module/module.h"

namespace kfdctl {
namespace {

using enum Check::Status;

class NodeChecker {
 public:
  explicit NodeChecker(Examination& examination)
      : examination_(examination),
        machine_(examination.machine),
        kept_out_(explain_kept_out(machine_)),
        some_hidden_(std::ranges::any_of(examination.topology, &TopologyNode::hidden)) {
    if (const auto log = machine_.files.find(kKernelLogFile)) {
      PastedLines lines = read_paste(std::string(*log), kKernelLogFile);
      log_ = read_kernel_log(lines).findings;
    }
    for (const LogFinding& finding : log_) {
      if (finding.is_failed_start() && finding.address)
        failed_starts_.try_emplace(*finding.address, &finding.check);
    }
  }

  void check(const Gpu& gpu) {
    const std::string address = gpu.device->address.text();
    if (!gpu.nodes.empty() && !gpu.device->answers) {
      examination_.add("node", kProblem,
                       fmt::format("{} is still KFD {}, but {}", address, name_nodes(gpu.nodes),
                                   gpu.atomics.reason),
                       gpu.atomics.advice);
    } else if (gpu.nodes.empty()) {
      if (std::optional<Check> check = explain_missing_node(gpu)) {
        check->layer = "node";
        check->finding = fmt::format("{} has no KFD node{}{}", address,
                                     check->finding.empty() ? "" : ": ", check->finding);
        if (gpu.is_processor_graphics())
          check->status = kLosesGpu;
        examination_.checks.push_back(std::move(*check));
      }
    } else if (gpu.nodes.size() == 1) {
      examination_.add("node", kOk, fmt::format("{} is KFD {}", address, name_nodes(gpu.nodes)));
    } else {
      examination_.add("node", kOk,
                       fmt::format("{} has {} partitions, which are KFD {}", address,
                                   gpu.nodes.size(), name_nodes(gpu.nodes)));
    }
  }

  // A past error does not tell what a program finds now, so findings from the log are only notes.
  void report_log() {
    for (LogFinding& finding : log_) {
      const bool is_about_driver =
          !finding.address && !finding.device_id && examination_.thunk_gpus.empty();
      if (finding.check.status != kOk && (!finding.about_start || is_about_driver)) {
        finding.check.status = kNote;
        examination_.checks.push_back(std::move(finding.check));
      }
    }
  }

 private:
  // Returns nothing if the cause is a missing driver, which check_driver() has already reported.
  std::optional<Check> explain_missing_node(const Gpu& gpu) const {
    const Atomics& atomics = gpu.atomics;
    if (!gpu.device->answers)
      return Check{"", kProblem, atomics.reason, atomics.advice};
    if (gpu.is_refused_anywhere)
      return Check{"", kLosesGpu, atomics.reason, atomics.advice};
    if (std::optional<Check> check = explain_other_driver(gpu))
      return check;
    if (!machine_.has_kfd())
      return std::nullopt;
    if (machine_.has_virtual_gpus() && gpu.device->driver != kOurDriver) {
      return Check{"", kLosesGpu, "kfdkit's module serves only its own virtual GPUs",
                   "for this one, run 'sudo kfdctl gpu unload' and load amdgpu"};
    }
    if (atomics.verdict == AtomicsVerdict::kRejected)
      return Check{"", kProblem, atomics.reason, atomics.advice};
    if (some_hidden_) {
      return Check{"", kLosesGpu, "a device cgroup hides some nodes, and may hide this one",
                   kAskForTheGpu};
    }
    if (const auto found = failed_starts_.find(gpu.device->address); found != failed_starts_.end())
      return Check{"", kProblem, fmt::format("see the kernel log ({})", found->second->finding),
                   found->second->advice};
    return kept_out_ ? *kept_out_ : Check{"", kProblem, "", kReadTheLog};
  }

  Examination& examination_;
  const Machine& machine_;
  std::optional<Check> kept_out_;
  bool some_hidden_;
  std::vector<LogFinding> log_;
  std::map<PciAddress, const Check*> failed_starts_;
};

}  // namespace

std::optional<Check> explain_other_driver(const Gpu& gpu) {
  const std::string& driver = gpu.device->driver;
  if (driver.empty() || driver == "amdgpu" || driver == kOurDriver)
    return std::nullopt;
  if (driver == kNoDriver) {
    return Check{"", gpu.is_processor_graphics() ? kLosesGpu : kProblem, "amdgpu does not hold it",
                 kReadTheLog};
  }
  if (driver == "radeon") {
    return Check{"", kLosesGpu, "the driver radeon holds it, which has no KFD",
                 "boot with 'amdgpu.cik_support=1 radeon.cik_support=0'"};
  }
  const bool for_guest =
      driver == "vfio-pci" || driver == "pci-stub" || driver == "pciback" || driver == "gim";
  return Check{"", kLosesGpu,
               fmt::format("the driver {} holds it{}", driver,
                           for_guest ? ", to pass it to a virtual machine" : ""),
               fmt::format("to use it here, take it out of the options of {}, on the kernel's "
                           "command line or in /etc/modprobe.d, and restart",
                           driver)};
}

void check_kfd_nodes(Examination& examination) {
  NodeChecker checker(examination);
  for (const Gpu& gpu : examination.gpus)
    checker.check(gpu);
  checker.report_log();
}

}  // namespace kfdctl
