// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/kfdctl/doctor/base/check.h"
#include "tools/kfdctl/doctor/checks/atomics.h"
#include "tools/kfdctl/doctor/machine/machine.h"

namespace kfdctl {

// A file that the user has given, with the name to use for it in messages.
struct Input {
  std::string name;
  std::string bytes;
};

struct UnreadLine {
  size_t input;  // an index into Diagnosis::inputs
  size_t number;
  std::string text;
};

// `gpus` points into `tree` and `topology`, so a Diagnosis cannot be copied.
struct Diagnosis {
  Diagnosis(PciTree pci, Topology nodes, const FileSet& files);
  Diagnosis(Diagnosis&&) = default;

  PciTree tree;
  Topology topology;
  std::vector<Gpu> gpus;
  Checks checks;
  std::optional<NodeList> hip_devices;  // in HIP's order; absent for pastes
  Strings inputs;                       // the names of pastes
  std::vector<UnreadLine> unread_lines;
  // 0 if all is well, 1 if there is a problem, or else 2 if something is unknown.
  int exit_status = 0;
};

Diagnosis examine_machine(const Machine& machine);
// Pastes of lspci's output and of kernel logs, all from one machine.
Diagnosis examine_pastes(std::vector<Input> inputs);

}  // namespace kfdctl
