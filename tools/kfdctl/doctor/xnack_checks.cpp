// SPDX-License-Identifier: MIT
// XNACK, the retrying of GPU page faults, is a mode of a whole process. Linux allows it only if
// every GPU of gfx9 or later supports it. That includes GPUs that a variable hides or whose render
// node is missing, but not those that a device cgroup hides.
#include <fmt/format.h>
#include <linux/kfd_sysfs.h>

#include <algorithm>

#include "tools/kfdctl/doctor/checks.h"
#include "tools/kfdctl/doctor/rocm_releases.h"

namespace kfdctl {
namespace {

using enum Check::Status;

bool has_svm(const TopologyNode& node) {
  return node.property("capability") & HSA_CAP_SVMAPI_SUPPORTED;
}

// As Gfx::xnack(), for the kernel and the boot options of this machine.
std::string_view xnack_on(const Machine& machine, Gfx gfx) {
  constexpr Gfx kRenoir{90012};
  constexpr Release kLastLinuxWithoutRetriesOnRenoir{6, 8};
  const std::string_view mode = gfx.xnack();
  if (machine.has_virtual_gpus())
    return mode == "per-boot" ? "never" : mode;
  const std::string noretry = machine.files.line(kNoRetryFile);
  if (mode == "never")
    return mode;
  if (noretry == "0")
    return "by-default";
  const std::optional<Release> kernel = Release::parse(machine.files.line(kKernelReleaseFile));
  const bool turned_off =
      noretry == "1" || (gfx == kRenoir && kernel && *kernel <= kLastLinuxWithoutRetriesOnRenoir);
  return mode == "by-default" && turned_off ? "per-boot" : mode;
}

std::string_view explain_mode(std::string_view mode) {
  return mode == "by-default"    ? "page faults are retried (XNACK) by default"
         : mode == "per-process" ? "HSA_XNACK=1 turns page faults on"
         : mode == "per-boot"    ? "page faults need amdgpu.noretry=0"
                                 : "Linux allows no XNACK on it";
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
             gfx.major() >= 9 ? "Linux's KFD has it if built with CONFIG_HSA_AMD_SVM" : ""}]
          .push_back(node);
  }
  for (const auto& [words, nodes] : alike) {
    examination.add(
        "svm", has_svm(*nodes.front()) ? kOk : kNote,
        fmt::format("{} {} {}", name_nodes(nodes), nodes.size() > 1 ? "have" : "has", words.first),
        words.second);
  }
}

bool allows_xnack(const Machine& machine, const TopologyNode& node) {
  const std::string_view mode = xnack_on(machine, node.gfx());
  return node.gfx().major() < 9 ||
         (has_svm(node) && (mode == "by-default" || mode == "per-process"));
}

std::string advise_on_blocker(const Machine& machine, const TopologyNode& blocker,
                              bool blocks_another) {
  const std::string_view mode = xnack_on(machine, blocker.gfx());
  if (mode != "never" && !has_svm(blocker))
    return machine.has_virtual_gpus() ? "leave svm=off out of its profile"
                                      : "use a kernel that was built with CONFIG_HSA_AMD_SVM";
  if (mode == "per-boot")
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
  // Only gfx9 has two modes, so only there can a program get the one that it was not built for.
  const auto is_gfx9 = [](const TopologyNode* node) { return node->gfx().major() == 9; };
  const auto victim = std::ranges::find_if(gpus, [&](const TopologyNode* node) {
    return is_gfx9(node) && allows_xnack(machine, *node);
  });
  const bool is_asked_for = machine.variable("HSA_XNACK") == "1";
  if (!is_asked_for && victim == gpus.end())
    return;
  examination.add(
      "svm", is_asked_for && std::ranges::any_of(gpus, is_gfx9) ? kProblem : kNote,
      fmt::format("{}{} (node {}) cannot retry page faults{}",
                  is_asked_for ? "HSA_XNACK=1 has no effect: " : "", describe(*blocker),
                  blocker->id,
                  victim == gpus.end()
                      ? ""
                      : fmt::format(", which turns XNACK off for {} too", describe(**victim))),
      advise_on_blocker(machine, *blocker, victim != gpus.end()));
}

}  // namespace kfdctl
