// SPDX-License-Identifier: MIT
#include <fmt/format.h>

#include <algorithm>

#include "tools/kfdctl/base/output.h"
#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/base/boot_options.h"
#include "tools/kfdctl/doctor/checks/checks.h"
#include "tools/kfdctl/doctor/machine/device_access.h"
#include "tools/kfdctl/doctor/machine/visibility.h"
#include "tools/kfdctl/module/module.h"

namespace kfdctl {
namespace {

using enum Check::Status;

std::optional<Check> find_in_modprobe_rules(const Machine& machine) {
  for (const char* folder : kModprobeFolders) {
    for (const std::string& name : machine.files.list(folder)) {
      const std::string path = fmt::format("{}/{}", folder, name);
      const std::string_view rules = machine.files.find(path).value_or("");
      for (const std::string_view rule : {"blacklist amdgpu", "install amdgpu", "alias amdgpu"}) {
        if (contains(rules, rule)) {
          return Check{
              "driver", kProblem,
              fmt::format("/{} has the line '{}', which keeps amdgpu from loading", path, rule),
              "remove that line, rebuild the initramfs and restart"};
        }
      }
    }
  }
  return std::nullopt;
}

// The variable that hides all GPUs from the runtime, if any. WSL has no KFD topology against which
// the variable's value could be evaluated.
std::optional<std::string> find_hiding_variable(const Machine& machine) {
  if (!machine.runtime.agents.empty())
    return variable_for_hip(machine, kNewestRelease);
  if (machine.runtime.started && machine.variable(kRocrVariable))
    return kRocrVariable;
  return std::nullopt;
}

void check_wsl(Examination& examination) {
  const std::string finding =
      "this is WSL, where Windows drives the GPU, and Linux has neither amdgpu nor KFD";
  const std::string advice =
      "install AMD's Windows driver and its ROCm for WSL, which works through /dev/dxg";
  const RuntimeProbe& probe = examination.machine.runtime;
  if (!examination.machine.has("dev/dxg")) {
    examination.add("driver", kProblem,
                    finding + ". There is no /dev/dxg, through which WSL passes a GPU on",
                    "use WSL 2, and give a container '--device /dev/dxg'");
  } else if (examination.is_known_to_run()) {
    examination.add("driver", kOk, finding + ". The runtime finds a GPU through /dev/dxg");
  } else if (const auto name = find_hiding_variable(examination.machine)) {
    examination.add("visibility", kProblem,
                    fmt::format("{}. The runtime finds no GPU with {}={}", finding, *name,
                                *examination.machine.variable(*name)),
                    "unset " + *name);
  } else if (probe.asked) {
    examination.add("driver", kProblem,
                    finding + ". The installed runtime finds no GPU through /dev/dxg", advice);
  } else {
    examination.add("driver", kUnknown,
                    finding + ". Only the runtime there can tell whether it finds a GPU", advice);
  }
}

Check explain_amdgpu_without_kfd(const Machine& machine) {
  constexpr uint64_t kLastPolicy = 2;
  const std::string policy = machine.files.line(kSchedulerFile);
  if (policy.empty()) {
    return {"driver", kProblem, "amdgpu is loaded, but has no KFD",
            "use a kernel that was built with CONFIG_HSA_AMD"};
  }
  if (const auto number = parse_number(policy); number && *number <= kLastPolicy)
    return {"driver", kProblem, "amdgpu is loaded, but its KFD failed to start", kReadTheLog};
  return {"driver", kProblem,
          fmt::format("amdgpu is loaded, but its KFD refuses amdgpu.sched_policy={}", policy),
          kRemoveKfdOption};
}

void explain_missing_kfd(Examination& examination) {
  const Machine& machine = examination.machine;
  const std::vector<Gpu>& gpus = examination.gpus;
  const bool driver_would_help = std::ranges::any_of(gpus, [](const Gpu& gpu) {
    return !gpu.is_refused_anywhere && gpu.device->answers && !explain_other_driver(gpu);
  });
  if (!gpus.empty() && !driver_would_help) {
    examination.add("driver", kNote, "no KFD driver is loaded");
  } else if (const std::optional<Check> cause = explain_kept_out(machine)) {
    examination.checks.push_back(*cause);
  } else if (machine.has("sys/module/amdgpu")) {
    examination.checks.push_back(explain_amdgpu_without_kfd(machine));
  } else if (gpus.empty()) {
    examination.add(
        "driver", kProblem, "no KFD driver is loaded",
        "use 'kfdctl run' for a virtual GPU; for a real one, run 'sudo modprobe amdgpu'");
  } else {
    examination.add(
        "driver", kProblem, "no KFD driver is loaded",
        fmt::format("run 'sudo modprobe amdgpu'{}", machine.in_container() ? " on the host" : ""));
  }
}

// Null if the device was not tried, as in a copy of a machine that lacks its dev folder.
const DeviceAccess* access_to(const Machine& machine, const std::string& path) {
  const auto found = machine.devices.find(path);
  return found == machine.devices.end() ? nullptr : &found->second;
}

void check_kfd_device(Examination& examination) {
  const std::string path = "/dev/kfd";
  const DeviceAccess* access = access_to(examination.machine, path);
  if (!access) {
    examination.add(path, kUnknown,
                    "this copy has no dev folder, so it does not show who may open the GPUs",
                    "copy the machine with 'kfdctl doctor --collect FILE'");
  } else if (access->error) {
    examination.checks.push_back(explain_open_error(examination.machine, path, *access));
    examination.checks.back().layer = path;
  } else {
    examination.add(path, kOk, "it opens");
  }
}

// AMD's thunk leaves out a GPU whose render node does not open, but still sets the memory policy of
// every GPU that KFD reports, and fails on that GPU. So only a device cgroup, which also hides the
// GPU in KFD, can keep a GPU from a container, and a rootless container has no device cgroup. Our
// thunk starts anyway.
Check explain_closed_render_node(const Examination& examination, const TopologyNode& node,
                                 const DeviceAccess& access) {
  Check check = explain_open_error(examination.machine, node.render_node(), access);
  if (examination.machine.runtime.started) {
    check.status = kLosesGpu;
    check.finding += ". This runtime leaves the GPU out; AMD's thunk would start on no GPU";
    return check;
  }
  check.finding += ". With AMD's thunk this keeps ROCm from starting on any GPU";
  if (access.error == ENOENT)
    check.advice += fmt::format(". To use only some GPUs, set {}", kRocrVariable);
  return check;
}

void check_render_nodes(Examination& examination) {
  constexpr const char* kLayer = "render node";
  NodeList hidden;
  std::set<uint64_t> opened;
  for (const TopologyNode& node : examination.topology) {
    const DeviceAccess* access =
        node.gpu_id ? access_to(examination.machine, node.render_node()) : nullptr;
    if (node.hidden) {
      hidden.push_back(&node);
    } else if (access && access->error) {
      examination.checks.push_back(explain_closed_render_node(examination, node, *access));
      examination.checks.back().layer = kLayer;
    } else {
      examination.thunk_nodes.push_back(&node);
      if (node.gpu_id)
        examination.thunk_gpus.push_back(&node);
      if (access)
        opened.insert(node.property("drm_render_minor"));
    }
  }
  if (!hidden.empty()) {
    examination.add(kLayer, kLosesGpu,
                    fmt::format("a device cgroup hides KFD {} (EPERM), which ROCm leaves out",
                                name_nodes(hidden)),
                    kAskForTheGpu);
  }
  if (!opened.empty())
    examination.add(kLayer, kOk,
                    fmt::format("/dev/dri/renderD{} open{}", format_ranges(opened),
                                opened.size() > 1 ? "" : "s"));
}

}  // namespace

std::string describe(const TopologyNode& node) {
  return fmt::format("the {} at {}", node.gfx().version ? node.gfx().name() : "GPU",
                     node.address().text());
}

std::string name_nodes(const NodeList& nodes) {
  std::set<uint64_t> ids;
  for (const TopologyNode* node : nodes)
    ids.insert(node->id);
  return fmt::format("node{} {}", ids.size() > 1 ? "s" : "", format_ranges(ids));
}

std::string advise_hiding(const NodeList& nodes) {
  Strings paths;
  for (const TopologyNode* node : nodes)
    paths.push_back(node->render_node());
  return fmt::format(
      "run the program in a device cgroup without {}, such as in a container that root starts",
      fmt::join(paths, " and "));
}

std::optional<Check> explain_kept_out(const Machine& machine) {
  const std::string options = machine.files.line(kCommandLineFile);
  // A blacklist comes first, since nomodeset does not keep amdgpu from an accelerator.
  for (const std::optional<Check>& blacklist :
       {explain_blacklist(options), find_in_modprobe_rules(machine)}) {
    if (blacklist && !machine.has("sys/module/amdgpu"))
      return blacklist;
  }
  return explain_nomodeset(options);
}

void check_driver(Examination& examination) {
  const Machine& machine = examination.machine;
  if (machine.is_wsl()) {
    check_wsl(examination);
  } else if (!machine.has_kfd()) {
    explain_missing_kfd(examination);
  } else {
    examination.add("driver", kOk,
                    machine.has_virtual_gpus()
                        ? fmt::format("{} is loaded, and its GPUs are virtual", kModuleName)
                        : "KFD is loaded");
    check_kfd_device(examination);
    check_render_nodes(examination);
  }
}

}  // namespace kfdctl
