// SPDX-License-Identifier: MIT
// XNACK, the retrying of GPU page faults, is a mode of a whole process. Linux allows it only if
// every GPU of gfx9 or later supports it. That includes GPUs that a variable hides or whose render
// node is missing, but not those that a device cgroup hides.
#include <fmt/format.h>
#include <linux/kfd_sysfs.h>

#include <algorithm>

#include "tools/kfdctl/doctor/checks/checks.h"
#include "tools/kfdctl/doctor/machine/rocm_releases.h"

namespace kfdctl {
namespace {

using enum Check::Status;

bool has_svm(const TopologyNode& node) {
  return node.property("capability") & HSA_CAP_SVMAPI_SUPPORTED;
}

// When a process can have XNACK on this target, given the machine's kernel and boot options.
// Nothing for an unknown target.
std::optional<kfdkit_xnack> xnack_on(const Machine& machine, Gfx gfx) {
  const kfdkit_target* target = find_target(gfx);
  if (!target)
    return std::nullopt;
  if (machine.has_virtual_gpus() || target->xnack == KFDKIT_XNACK_NEVER)
    return kfdkit_default_xnack(target);
  const std::string noretry = machine.files.line(kNoRetryFile);
  if (noretry == "0")
    return KFDKIT_XNACK_BY_DEFAULT;
  const std::optional<Release> kernel = Release::parse(machine.files.line(kKernelReleaseFile));
  const bool kernel_is_too_old =
      kfdkit_target_has(target, KFDKIT_XNACK_SINCE_LINUX_6_9) && kernel && *kernel < Release{6, 9};
  const bool turned_off = noretry == "1" || kernel_is_too_old;
  return target->xnack == KFDKIT_XNACK_BY_DEFAULT && turned_off ? KFDKIT_XNACK_PER_BOOT
                                                                : target->xnack;
}

std::string_view explain_mode(std::optional<kfdkit_xnack> mode) {
  return mode == KFDKIT_XNACK_BY_DEFAULT   ? "page faults are retried (XNACK) by default"
         : mode == KFDKIT_XNACK_ON_REQUEST ? "HSA_XNACK=1 turns page faults on"
         : mode == KFDKIT_XNACK_PER_BOOT   ? "page faults need amdgpu.noretry=0"
         : mode == KFDKIT_XNACK_NEVER      ? "Linux allows no XNACK on it"
                                           : "whether its target has XNACK is unknown";
}

void report_svm(Examination& examination) {
  std::map<std::pair<std::string, std::string>, NodeList> alike;
  for (const TopologyNode* node : examination.hip_gpus) {
    const Gfx gfx = node->gfx();
    if (has_svm(*node))
      alike[{fmt::format("shared virtual memory; {}",
                         explain_mode(xnack_on(examination.machine, gfx))),
             ""}]
          .push_back(node);
    else
      alike[{"no shared virtual memory, so no XNACK and no migration",
             has_trait(gfx, KFDKIT_SVM) ? "Linux's KFD has it if built with CONFIG_HSA_AMD_SVM"
                                        : ""}]
          .push_back(node);
  }
  for (const auto& [words, nodes] : alike) {
    examination.add(
        "svm", has_svm(*nodes.front()) ? kOk : kNote,
        fmt::format("{} {} {}", name_nodes(nodes), nodes.size() > 1 ? "have" : "has", words.first),
        words.second);
  }
}

// CPU nodes, GPUs that predate SVM and unknown targets are never named as the obstacle.
bool allows_xnack(const Machine& machine, const TopologyNode& node) {
  const std::optional<kfdkit_xnack> mode = xnack_on(machine, node.gfx());
  return !has_trait(node.gfx(), KFDKIT_SVM) ||
         (has_svm(node) && (mode == KFDKIT_XNACK_BY_DEFAULT || mode == KFDKIT_XNACK_ON_REQUEST));
}

std::string advise_on_blocker(const Machine& machine, const TopologyNode& blocker,
                              bool blocks_another) {
  const std::optional<kfdkit_xnack> mode = xnack_on(machine, blocker.gfx());
  if (mode != KFDKIT_XNACK_NEVER && !has_svm(blocker))
    return machine.has_virtual_gpus() ? "leave svm=off out of its profile"
                                      : "use a kernel that was built with CONFIG_HSA_AMD_SVM";
  if (mode == KFDKIT_XNACK_PER_BOOT)
    return "boot with amdgpu.noretry=0";
  if (!blocks_another)
    return "unset HSA_XNACK, or use a GPU that has it, such as an MI210";
  return advise_hiding({&blocker}) + "; no variable hides a GPU from KFD";
}

}  // namespace

void check_xnack(Examination& examination) {
  report_svm(examination);
  const Machine& machine = examination.machine;
  const NodeList& gpus = examination.hip_gpus;
  const auto blocker = std::ranges::find_if(
      examination.topology,
      [&machine](const TopologyNode& node) { return !allows_xnack(machine, node); });
  if (blocker == examination.topology.end() || gpus.empty())
    return;
  // Only on a target with both modes can a program get the mode that it was not built for.
  const auto has_both_modes = [](const TopologyNode* node) {
    const kfdkit_target* target = find_target(node->gfx());
    return target && target->xnack != KFDKIT_XNACK_NEVER;
  };
  const auto victim = std::ranges::find_if(gpus, [&](const TopologyNode* node) {
    return has_both_modes(node) && allows_xnack(machine, *node);
  });
  const bool is_asked_for = machine.variable("HSA_XNACK") == "1";
  if (!is_asked_for && victim == gpus.end())
    return;
  examination.add(
      "svm", is_asked_for && std::ranges::any_of(gpus, has_both_modes) ? kProblem : kNote,
      fmt::format("{}{} (node {}) cannot retry page faults{}",
                  is_asked_for ? "HSA_XNACK=1 has no effect: " : "", describe(*blocker),
                  blocker->id,
                  victim == gpus.end()
                      ? ""
                      : fmt::format(", which turns XNACK off for {} too", describe(**victim))),
      advise_on_blocker(machine, *blocker, victim != gpus.end()));
}

}  // namespace kfdctl
