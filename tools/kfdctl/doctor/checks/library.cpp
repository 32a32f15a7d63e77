// SPDX-License-Identifier: MIT
// A library without code for a GPU fails when it is first used, with "invalid device function" or
// an abort. Programs that do not use it run, so that is a note.
#include <fmt/format.h>

#include <algorithm>

#include "tools/kfdctl/doctor/checks/checks.h"
#include "tools/kfdctl/doctor/machine/rocm_releases.h"
#include "tools/kfdctl/gpu/offload_bundle.h"

namespace kfdctl {
namespace {

using enum Check::Status;

bool has_code_for(const GpuLibrary& library, Gfx gfx) {
  return std::ranges::any_of(library.targets, [gfx](std::string_view target) {
    return processor_fits(target.substr(0, target.find(':')), gfx);
  });
}

// The libraries that are known to have no code for a target.
std::vector<const GpuLibrary*> libraries_without(const std::vector<GpuLibrary>& libraries,
                                                 Gfx gfx) {
  std::vector<const GpuLibrary*> lacking;
  for (const GpuLibrary& library : libraries) {
    if (!library.targets.empty() && !has_code_for(library, gfx))
      lacking.push_back(&library);
  }
  return lacking;
}

// Proposes the target for which the most libraries have code. There may be none that all have:
// hipBLASLt has no code for any RDNA 2 target.
std::string advise_on_target(const Examination& examination, const TopologyNode& node,
                             Gfx presented) {
  const std::vector<GpuLibrary>& libraries = examination.machine.rocm.libraries;
  std::vector<Gfx> candidates = releases_for(node.gfx()).value_or(TargetReleases{}).overrides;
  candidates.insert(candidates.begin(), {presented, node.gfx()});
  const Gfx best = std::ranges::min(
      candidates, {}, [&libraries](Gfx gfx) { return libraries_without(libraries, gfx).size(); });
  if (best == presented)
    return fmt::format("install a build for {}; no {}override would work", node.target_name(),
                       presented == node.gfx() ? "" : "other ");
  std::string advice = best == node.gfx()
                           ? "unset the override"
                           : fmt::format("set {}, to run the code for {}",
                                         setting_to_present(examination, node, best), best.name());
  Strings left;
  for (const GpuLibrary* library : libraries_without(libraries, best))
    left.push_back(library->name);
  return left.empty() ? advice
                      : fmt::format("{}; that still leaves out {}", advice, fmt::join(left, ", "));
}

void check_target(Examination& examination, const TopologyNode& node, Gfx presented) {
  const std::vector<GpuLibrary>& libraries = examination.machine.rocm.libraries;
  Strings with_code;
  Strings without;
  for (const GpuLibrary& library : libraries) {
    if (has_code_for(library, presented))
      with_code.push_back(library.name);
    else if (!library.targets.empty())
      without.push_back(fmt::format("{} ({})", library.name, library.path));
  }
  if (!with_code.empty())
    examination.add(
        "libraries", kOk,
        fmt::format("there is code for {} in {}", presented.name(), fmt::join(with_code, ", ")));
  if (without.empty())
    return;
  examination.add(
      "libraries", kNote,
      fmt::format("there is no code for {} in {}, so programs that use {} fail", presented.name(),
                  fmt::join(without, ", "), without.size() > 1 ? "them" : "it"),
      advise_on_target(examination, node, presented));
}

}  // namespace

void check_libraries(Examination& examination) {
  std::set<std::pair<unsigned, unsigned>> seen;
  for (const TopologyNode* node : examination.hip_gpus) {
    const Gfx presented = presented_target(examination, *node);
    if (presented.version && seen.emplace(node->gfx().version, presented.version).second)
      check_target(examination, *node, presented);
  }
  for (const GpuLibrary& library : examination.machine.rocm.libraries) {
    if (library.targets.empty() && !seen.empty())
      examination.add(
          "libraries", kNote,
          fmt::format("the targets of {} ({}) cannot be read", library.name, library.path));
  }
}

}  // namespace kfdctl
