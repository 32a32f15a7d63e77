// SPDX-License-Identifier: MIT
// The checks of a machine, from the driver up to the libraries. Each layer receives the GPUs that
// the layer below has let through, and passes on those that it accepts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/kfdctl/doctor/base/check.h"
#include "tools/kfdctl/doctor/checks/atomics.h"
#include "tools/kfdctl/doctor/log/reader.h"
#include "tools/kfdctl/doctor/machine/machine.h"

namespace kfdctl {

struct Examination {
  const Machine& machine;
  const Topology& topology;
  const std::vector<Gpu>& gpus;
  Checks& checks;

  NodeList thunk_nodes{};  // all nodes, CPUs too, in the thunk's order
  NodeList thunk_gpus{};
  NodeList rocr_gpus{};
  NodeList hip_gpus{};

  void add(std::string layer, Check::Status status, std::string finding, std::string advice = "") {
    checks.push_back({std::move(layer), status, std::move(finding), std::move(advice)});
  }
  // Whether the runtime was started and found a GPU. That result overrules any prediction.
  bool is_known_to_run() const {
    const RuntimeProbe& probe = machine.runtime;
    return !(probe.hip_answered ? probe.hip_devices : probe.agents).empty();
  }
};

// Such as "the gfx90a at 0000:03:00.0".
std::string describe(const TopologyNode& node);
// Such as "node 1" or "nodes 1-8".
std::string name_nodes(const NodeList& nodes);
// Advice on hiding GPUs from KFD itself, which neither a variable nor a rootless container can do.
std::string advise_hiding(const NodeList& nodes);

// The checks, in the order in which they must run.

// The module and the device nodes. Finds thunk_nodes and thunk_gpus.
void check_driver(Examination& examination);
// Whether each GPU has a KFD node, and if not, why. Also reports the kernel's log.
void check_kfd_nodes(Examination& examination);
void check_override_values(Examination& examination);
// The thunk, ROCr, HIP and the variables that choose GPUs. Finds rocr_gpus and hip_gpus.
void check_runtime(Examination& examination);
void check_override_effects(Examination& examination);
void check_xnack(Examination& examination);
void check_libraries(Examination& examination);

// Explains that a driver other than amdgpu, or no driver, is bound to the GPU, if so.
std::optional<Check> explain_other_driver(const Gpu& gpu);
// The settings that keep amdgpu from loading or from taking a GPU.
std::optional<Check> explain_kept_out(const Machine& machine);
// The target that the runtime sees, which an override changes.
Gfx presented_target(const Examination& examination, const TopologyNode& node);
// The variable settings that make the runtime treat `node` as `target` without breaking other GPUs.
std::string setting_to_present(const Examination& examination, const TopologyNode& node,
                               Gfx target);

}  // namespace kfdctl
