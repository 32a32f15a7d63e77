// SPDX-License-Identifier: MIT
// Checks HSA_OVERRIDE_GFX_VERSION, which the two thunks treat differently. AMD's applies any
// override, fails on a malformed value, and knows the per-node variables only from ROCm 6.3. Ours
// ignores an override that cannot be right.
#include <fmt/format.h>

#include <algorithm>

#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/checks/checks.h"
#include "tools/kfdctl/doctor/machine/rocm_releases.h"
#include "tools/kfdctl/doctor/machine/visibility.h"

namespace kfdctl {
namespace {

using enum Check::Status;

const std::string kOverride = "HSA_OVERRIDE_GFX_VERSION";

// A thunk numbers its nodes without gaps, so these numbers are not KFD's if a GPU is left out.
size_t thunk_number(const Examination& examination, const TopologyNode& node) {
  return std::ranges::lower_bound(examination.thunk_nodes, &node) - examination.thunk_nodes.begin();
}

std::string node_override(const Examination& examination, const TopologyNode& node) {
  return fmt::format("{}_{}", kOverride, thunk_number(examination, node));
}

// Advice that lists the exact per-node variable for each GPU.
std::string per_node_choices(const Examination& examination) {
  constexpr size_t kMostChoices = 4;
  Strings choices;
  for (const TopologyNode* node : examination.thunk_gpus) {
    if (choices.size() < kMostChoices)
      choices.push_back(
          fmt::format("{} for the {}", node_override(examination, *node), node->target_name()));
  }
  return fmt::format("to override one GPU, set {}; AMD's thunk knows these from ROCm 6.3",
                     fmt::join(choices, ", or "));
}

bool thunk_knows_node_overrides(const Machine& machine) {
  constexpr Release kFirstWithNodeOverrides{6, 3};
  return release_of_rocr(machine.rocm).value_or(kNewestRelease) >= kFirstWithNodeOverrides;
}

struct Override {
  std::string name;
  Gfx target;
};

std::optional<Override> override_of(const Examination& examination, const TopologyNode& node) {
  // Our thunk knows the per-node variables with any ROCr. If the runtime has started, its list of
  // agents shows whether the override took effect.
  const bool per_node =
      examination.machine.runtime.started || thunk_knows_node_overrides(examination.machine);
  for (const std::string& name :
       {per_node ? node_override(examination, node) : kOverride, kOverride}) {
    if (const std::optional<Gfx> target =
            Gfx::parse_override(examination.machine.variable(name).value_or("")))
      return Override{name, *target};
  }
  return std::nullopt;
}

void check_override_value(Examination& examination, const std::string& name,
                          const std::string& value) {
  const bool for_all = name == kOverride;
  const auto id = for_all ? std::nullopt : parse_number(name.substr(kOverride.size() + 1));
  const NodeList& nodes = examination.thunk_nodes;
  const Check::Status status = examination.is_known_to_run() ? kNote : kProblem;
  if (value.empty()) {
    if (for_all)
      examination.add("override", status,
                      name + " is set but empty. Our thunk takes that as unset, but AMD's fails",
                      "unset it");
  } else if (!Gfx::parse_override(value)) {
    examination.add(
        "override", status,
        fmt::format("{}={} is malformed. Our thunk ignores it, but AMD's fails", name, value),
        "write MAJOR.MINOR.STEPPING in decimal and without quotes, such as 10.3.0");
  } else if (examination.thunk_gpus.empty()) {
    examination.add("override", kNote, fmt::format("{}={} is set", name, value));
  } else if (!for_all && !(id && *id < nodes.size() && nodes[*id]->gpu_id)) {
    examination.add("override", kNote,
                    name + " does nothing: its suffix must be a GPU's node, and CPUs count too",
                    per_node_choices(examination));
  } else if (!for_all && !examination.machine.runtime.started &&
             !thunk_knows_node_overrides(examination.machine)) {
    examination.add("override", kNote, name + " does nothing with AMD's thunk before ROCm 6.3",
                    fmt::format("set {} in its place, and hide the other GPUs with {}", kOverride,
                                kRocrVariable));
  }
}

void check_override_effect(Examination& examination, const TopologyNode& node,
                           const Override& override) {
  const kfdkit_target* real = find_target(node.gfx());
  const kfdkit_target* presented = find_target(override.target);
  const std::string setting = fmt::format("{}={}", override.name, override.target.override_value());
  Check check{
      "override", kNote,
      fmt::format("{} presents node {}, a {}, as {}", setting, thunk_number(examination, node),
                  node.target_name(), override.target.name())};
  if (presented_target(examination, node) != override.target) {
    check.finding =
        fmt::format("{} has no effect on {}: this thunk ignores it", setting, describe(node));
  } else if (!real || !presented) {
    if (node.gfx().version && node.gfx() != override.target) {
      check.status = kUnknown;
      check.advice = "try the program with and without the override";
      check.finding +=
          fmt::format(". kfdctl does not know {}, so it cannot tell whether the code runs",
                      (real ? override.target : node.gfx()).name());
    }
  } else if (!are_of_one_family(*real, *presented)) {
    check.status = kProblem;
    check.finding += ". That is another instruction set, whose code this GPU cannot run";
    check.advice = examination.thunk_gpus.size() > 1 ? "unset it; " + per_node_choices(examination)
                                                     : "unset it";
  }
  examination.checks.push_back(std::move(check));
}

}  // namespace

Gfx presented_target(const Examination& examination, const TopologyNode& node) {
  const std::optional<Override> override = override_of(examination, node);
  if (!override)
    return node.gfx();
  const std::vector<Agent>& agents = examination.machine.runtime.agents;
  const auto agent = std::ranges::find(agents, node.address().text(), &Agent::address);
  return agent == agents.end() ? override->target
                               : Gfx::parse(agent->name).value_or(override->target);
}

std::string setting_to_present(const Examination& examination, const TopologyNode& node,
                               Gfx target) {
  const std::string value = target.override_value();
  const bool suits_all =
      std::ranges::all_of(examination.hip_gpus, [target](const TopologyNode* other) {
        return other->gfx() == target ||
               std::ranges::count(releases_for(other->gfx()).value_or(TargetReleases{}).overrides,
                                  target);
      });
  if (suits_all)
    return fmt::format("{}={}", kOverride, value);
  if (thunk_knows_node_overrides(examination.machine))
    return fmt::format("{}={}", node_override(examination, node), value);
  const NodeList& gpus = examination.thunk_gpus;
  return fmt::format("{}={} {}={}", kRocrVariable, std::ranges::find(gpus, &node) - gpus.begin(),
                     kOverride, value);
}

void check_override_values(Examination& examination) {
  for (const auto& [name, value] : examination.machine.variables) {
    if (name == kOverride || name.starts_with(kOverride + '_'))
      check_override_value(examination, name, value);
  }
}

// An override does no harm to a GPU that programs do not see.
void check_override_effects(Examination& examination) {
  for (const TopologyNode* node : examination.hip_gpus) {
    if (const std::optional<Override> override = override_of(examination, *node))
      check_override_effect(examination, *node, *override);
  }
}

}  // namespace kfdctl
