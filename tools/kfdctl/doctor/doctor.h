// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <vector>

#include "tools/kfdctl/doctor/checks.h"

namespace kfdctl {

// The GPUs point into the tree and the topology, so this cannot be copied.
struct Diagnosis {
  Diagnosis(PciTree pci, Topology nodes, const std::optional<fs::path>& verdicts);
  Diagnosis(Diagnosis&&) = default;

  // 0 if all is well, 1 if there is a problem, or else 2 if something is unknown.
  int exit_status() const;

  PciTree tree;
  Topology topology;
  std::vector<Gpu> gpus;
  Checks checks;
};

Diagnosis examine_machine(const fs::path& root);
// "-" is standard input.
Diagnosis examine_dump(const std::string& file);

void print_diagnosis(const Diagnosis& diagnosis, bool json);

}  // namespace kfdctl
