// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/doctor.h"

#include <fcntl.h>

#include <set>

#include "tools/kfdctl/doctor/dump.h"
#include "tools/kfdctl/failure.h"

namespace kfdctl {
namespace {

// `lspci -vvvxxxx` prints about 20 KiB for a device, and a large server has some hundreds.
constexpr size_t kMaxDumpMib = 16;

std::string read_dump(const std::string& file) {
  if (fs::is_directory(file))
    fail("{} is a folder; give --lspci the output of '{}'", file, kDumpCommand);
  const UniqueFd input = file == "-" ? duplicate(STDIN_FILENO) : open_file(file, O_RDONLY);
  std::string text = read_all(input.get(), kMaxDumpMib << 20);
  if (text.size() > kMaxDumpMib << 20)
    fail("{} has more than {} MiB; give the output of '{}'", file, kMaxDumpMib, kDumpCommand);
  return text;
}

}  // namespace

Diagnosis::Diagnosis(PciTree pci, Topology nodes, const std::optional<fs::path>& verdicts)
    : tree(std::move(pci)), topology(std::move(nodes)), gpus(judge_gpus(tree, topology, verdicts)) {
  if (gpus.empty()) {
    checks.push_back(
        {"pci", Check::Status::kUnknown, "there is no AMD GPU",
         tree.whole() ? "" : fmt::format("give the whole output of '{}'", kDumpCommand)});
  }
}

int Diagnosis::exit_status() const {
  using enum Check::Status;
  std::set<Check::Status> found;
  for (const Gpu& gpu : gpus) {
    const Verdict verdict = gpu.atomics.verdict;
    found.insert(verdict == Verdict::kWorks     ? kOk
                 : verdict == Verdict::kUnknown ? kUnknown
                                                : kProblem);
  }
  for (const Check& check : checks)
    found.insert(check.status);
  return found.contains(kProblem) ? 1 : found.contains(kUnknown) ? 2 : 0;
}

Diagnosis examine_machine(const fs::path& root) {
  Diagnosis diagnosis(PciTree::of_machine(root), read_topology(root), root / kAtomicsSysfs);
  const Topology visible = check_driver(root, diagnosis.gpus, diagnosis.topology, diagnosis.checks);
  check_runtime(visible, diagnosis.checks);
  check_overrides(Environment::of_this_process(), visible, diagnosis.checks);
  return diagnosis;
}

Diagnosis examine_dump(const std::string& file) {
  Dump dump = parse_dump(read_dump(file));
  Diagnosis diagnosis(PciTree(std::move(dump.devices), false), {}, std::nullopt);
  if (!dump.unreadable.empty()) {
    diagnosis.checks.push_back(
        {"pci", Check::Status::kUnknown,
         fmt::format("the dump lacks the rows of {} device(s), first {}; a GPU may be among them",
                     dump.unreadable.size(), dump.unreadable.front().text()),
         fmt::format("give the whole output of '{}'", kDumpCommand)});
  }
  return diagnosis;
}

}  // namespace kfdctl
