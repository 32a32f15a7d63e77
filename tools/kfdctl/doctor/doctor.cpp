// SPDX-License-Identifier: MIT
// The exit status answers one question: would a HIP program find a GPU, with nothing wrong with the
// GPUs that it finds, and with no GPU missing because of a fault?
#include "tools/kfdctl/doctor/doctor.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/doctor/checks/checks.h"
#include "tools/kfdctl/doctor/pci/lspci.h"
#include "tools/kfdctl/doctor/pci/sysfs_pci.h"

namespace kfdctl {
namespace {

using enum Check::Status;

// `counted` are the GPUs whose verdicts matter to a program.
void conclude(Diagnosis& diagnosis, const std::vector<const Gpu*>& counted, bool has_usable_gpu) {
  std::set<Check::Status> found{has_usable_gpu ? kOk : kUnknown};
  for (const Gpu* gpu : counted) {
    const AtomicsVerdict verdict = gpu->atomics.verdict;
    found.insert(verdict == AtomicsVerdict::kWorks     ? kOk
                 : verdict == AtomicsVerdict::kUnknown ? kUnknown
                                                       : kProblem);
  }
  for (Check& check : diagnosis.checks) {
    if (check.status == kLosesGpu)
      check.status = has_usable_gpu ? kNote : kProblem;
    found.insert(check.status);
  }
  diagnosis.exit_status = found.contains(kProblem) ? 1 : found.contains(kUnknown) ? 2 : 0;
}

// Whether so little is known of a device that it could be an AMD GPU.
bool may_be_gpu(const PciDevice& device) {
  return !device.is_gpu.has_value() && !device.secondary_bus && !device.is_amd_gpu() &&
         device.vendor_id.value_or(kAmdGraphicsVendor) == kAmdGraphicsVendor;
}

std::string name_devices(const std::vector<const PciDevice*>& devices) {
  constexpr size_t kMostNames = 8;
  Strings names;
  for (const PciDevice* device : devices) {
    if (names.size() < kMostNames)
      names.push_back(device->address.text());
  }
  return fmt::format(
      "{}{}", fmt::join(names, ", "),
      devices.size() > kMostNames ? fmt::format(" and {} more", devices.size() - kMostNames) : "");
}

// Returns whether an AMD GPU may be among these devices, or behind them.
bool check_unreadable_devices(Diagnosis& diagnosis) {
  std::vector<const PciDevice*> silent;
  std::vector<const PciDevice*> blank;
  bool silent_gpu = false;
  for (const PciDevice& device : diagnosis.tree.devices()) {
    if (!device.answers) {
      silent.push_back(&device);
      silent_gpu |=
          may_be_gpu(device) || (device.vendor_id == kAmdGraphicsVendor && diagnosis.gpus.empty());
    } else if (may_be_gpu(device)) {
      blank.push_back(&device);
    }
  }
  const Check::Status status = diagnosis.tree.whole() && !diagnosis.gpus.empty() ? kNote : kUnknown;
  if (!silent.empty()) {
    diagnosis.checks.push_back(
        {"pci", silent_gpu ? status : kNote,
         fmt::format(
             "a device that reads as all ones does not answer, as when it is powered off: {}{}",
             name_devices(silent), silent_gpu ? ". An AMD GPU may be there" : ""),
         silent_gpu ? kKeepItPowered : ""});
  }
  if (!blank.empty()) {
    diagnosis.checks.push_back(
        {"pci", status,
         fmt::format("too little is known of {}, which may be a GPU", name_devices(blank)),
         ask_for_whole_dump()});
  }
  return silent_gpu || !blank.empty();
}

void check_lack_of_gpus(Diagnosis& diagnosis) {
  if (check_unreadable_devices(diagnosis) || !diagnosis.gpus.empty())
    return;
  if (std::ranges::any_of(diagnosis.tree.devices(), &PciDevice::is_wsl_adapter)) {
    diagnosis.checks.push_back({"pci", kUnknown,
                                "this is WSL 2, where Windows drives the GPU, and Linux sees only "
                                "Microsoft's stand-in for it",
                                "run 'kfdctl doctor' there"});
  } else {
    diagnosis.checks.push_back(
        {"pci", kUnknown, "there is no AMD GPU",
         diagnosis.tree.whole() ? "use 'kfdctl run' for a virtual one" : ask_for_whole_dump()});
  }
}

// Puts the lines of all inputs into one list, and returns where each input ends.
std::vector<size_t> read_pastes(std::vector<Input>& inputs, PastedLines& lines) {
  std::vector<size_t> ends;
  for (Input& input : inputs) {
    std::ranges::move(read_paste(std::move(input.bytes), input.name), std::back_inserter(lines));
    if (&input != &inputs.back())
      lines.emplace_back();
    ends.push_back(lines.size());
  }
  return ends;
}

void keep_unread_lines(PastedLines& lines, const std::vector<size_t>& ends, Diagnosis& diagnosis) {
  for (size_t i = 0, input = 0; i < lines.size(); ++i) {
    while (i == ends[input])
      ++input;
    if (!lines[i].understood && !lines[i].text.empty())
      diagnosis.unread_lines.push_back({input, lines[i].number, std::move(lines[i].text)});
  }
  if (const size_t count = diagnosis.unread_lines.size())
    diagnosis.checks.push_back(
        {"input", kNote,
         fmt::format("{} line{} not understood", count, count == 1 ? " was" : "s were")});
}

// The GPUs that failed to start according to a kernel log, for matching against a dump.
class FailedStarts {
 public:
  explicit FailedStarts(const std::vector<LogFinding>& log) {
    for (const LogFinding& finding : log) {
      if (!finding.is_failed_start())
        continue;
      if (finding.address) {
        addresses_.insert(*finding.address);
      } else if (finding.device_id) {
        ids_.insert(*finding.device_id);
        chips_.insert(find_chip(*finding.device_id));
      }
    }
  }

  bool has(const Gpu& gpu) const {
    const std::optional<uint16_t> id = gpu.device->device_id;
    return addresses_.contains(gpu.device->address) ||
           (id ? ids_.contains(*id) : gpu.chip && chips_.contains(gpu.chip));
  }

 private:
  std::set<PciAddress> addresses_;
  std::set<uint16_t> ids_;       // where the log gives no address
  std::set<const Chip*> chips_;  // where the log gives no address and the dump no ids
};

// Returns the GPUs that amdgpu may give to KFD.
std::vector<const Gpu*> check_gpus_of_dump(Diagnosis& diagnosis, const FailedStarts& failed) {
  std::vector<const Gpu*> candidates;
  for (const Gpu& gpu : diagnosis.gpus) {
    if (gpu.is_refused_anywhere)
      continue;
    const std::optional<Check> held = explain_other_driver(gpu);
    if (!held)
      candidates.push_back(&gpu);
    else if (gpu.device->driver != kNoDriver || !failed.has(gpu))
      diagnosis.checks.push_back({"driver", held->status,
                                  fmt::format("{}: {}", gpu.device->address.text(), held->finding),
                                  held->advice});
  }
  return candidates;
}

// Where the log alone can only ask for more information, a dump given with it may have the answer.
void complete_from_dump(std::vector<LogFinding>& findings, const std::vector<Gpu>& gpus) {
  std::map<PciAddress, const Gpu*> by_address;
  std::map<const Chip*, const Gpu*> blocked_by_chip;
  for (const Gpu& gpu : gpus) {
    by_address[gpu.device->address] = &gpu;
    if (gpu.chip && gpu.atomics.blocked_by)
      blocked_by_chip.try_emplace(gpu.chip, &gpu);
  }
  for (LogFinding& finding : findings) {
    const Gpu* gpu = finding.address     ? by_address[*finding.address]
                     : finding.device_id ? blocked_by_chip[find_chip(*finding.device_id)]
                                         : nullptr;
    std::string& advice = finding.check.advice;
    const Check::Cause cause = finding.check.cause;
    if (gpu && cause == Check::Cause::kUnknownPort && gpu->atomics.blocked_by)
      advice = gpu->atomics.advice;
    if (gpu && cause == Check::Cause::kLeftToRadeon && gpu->is_refused_anywhere)
      advice = gpu->atomics.advice;
    if (gpu && cause == Check::Cause::kUnknownChip)
      advice = gpu->is_refused_anywhere ? gpu->atomics.advice : kUpdateLinux;
  }
}

}  // namespace

Diagnosis::Diagnosis(PciTree pci, Topology nodes, const FileSet& files)
    : tree(std::move(pci)), topology(std::move(nodes)), gpus(judge_gpus(tree, topology, files)) {}

Diagnosis examine_machine(const Machine& machine) {
  Topology topology = parse_topology(machine.files);
  std::vector<PciDevice> devices = parse_pci_devices(machine.files);
  add_gpus_of_kfd(topology, devices);
  Diagnosis diagnosis(PciTree(std::move(devices), true), std::move(topology), machine.files);
  Examination examination{machine, diagnosis.topology, diagnosis.gpus, diagnosis.checks};
  if (machine.is_wsl()) {
    check_driver(examination);
    conclude(diagnosis, {}, examination.is_known_to_run());
    return diagnosis;
  }
  check_lack_of_gpus(diagnosis);
  for (const auto check : {check_driver, check_kfd_nodes, check_override_values, check_runtime,
                           check_override_effects, check_xnack, check_libraries})
    check(examination);

  const std::set<const TopologyNode*> usable(examination.hip_gpus.begin(),
                                             examination.hip_gpus.end());
  std::vector<const Gpu*> counted;
  for (const Gpu& gpu : diagnosis.gpus) {
    if (std::ranges::any_of(gpu.nodes,
                            [&usable](const TopologyNode* node) { return usable.contains(node); }))
      counted.push_back(&gpu);
  }
  diagnosis.hip_devices = examination.hip_gpus;
  conclude(diagnosis, counted, !usable.empty());
  return diagnosis;
}

Diagnosis examine_pastes(std::vector<Input> inputs) {
  PastedLines lines;
  const std::vector<size_t> ends = read_pastes(inputs, lines);
  LogReading log = read_kernel_log(lines);
  FileSet settings;  // what the log tells of the machine's files
  if (log.allows_experiments)
    settings.put(kExperimentsFile, "1");
  Diagnosis diagnosis(PciTree(read_lspci(lines), false), {}, settings);
  for (const Input& input : inputs)
    diagnosis.inputs.push_back(input.name);
  const bool has_dump = !diagnosis.tree.devices().empty();
  if (!has_dump && !log.messages)
    fail("{} has neither a PCI device nor a kernel log; give the output of '{}' or 'sudo dmesg'",
         fmt::join(diagnosis.inputs, " with "), kDumpCommand);

  bool has_usable_gpu = false;
  bool log_tells = false;
  bool log_has_problem = false;
  for (const LogFinding& finding : log.findings) {
    has_usable_gpu |= finding.check.status == kOk;
    log_tells |= finding.check.status != kNote;
    log_has_problem |= finding.check.status == kProblem;
  }
  if (has_dump && !(log_tells && diagnosis.gpus.empty()))
    check_lack_of_gpus(diagnosis);
  const FailedStarts failed(log.findings);
  std::vector<const Gpu*> counted = check_gpus_of_dump(diagnosis, failed);
  has_usable_gpu |=
      std::ranges::any_of(counted, [&failed](const Gpu* gpu) { return !failed.has(*gpu); });
  for (const Gpu& gpu : diagnosis.gpus) {
    if (!has_usable_gpu && gpu.is_refused_anywhere)
      counted.push_back(&gpu);
  }
  complete_from_dump(log.findings, diagnosis.gpus);
  for (LogFinding& finding : log.findings)
    diagnosis.checks.push_back(std::move(finding.check));
  if (!has_dump && !log_tells) {
    diagnosis.checks.push_back(
        {"kernel log", kUnknown,
         fmt::format("none of its {} messages says whether KFD has taken a GPU", log.messages),
         "give the whole log of one boot, from 'sudo journalctl -k -b'"});
  }
  // Beside a known problem, further errors are most likely its effects.
  if (log_tells && !log_has_problem && log.has_unexplained_error) {
    diagnosis.checks.push_back({"kernel log", kUnknown,
                                "amdgpu reports an error that kfdctl cannot explain; it is among "
                                "the lines that were not understood",
                                "run 'kfdctl doctor' on that machine, which tries the runtime"});
  }
  keep_unread_lines(lines, ends, diagnosis);
  conclude(diagnosis, counted, has_usable_gpu);
  return diagnosis;
}

}  // namespace kfdctl
