// SPDX-License-Identifier: MIT
// Thunks differ here. AMD's, up to 6.2.4, knows only the variable for all GPUs, applies it blindly
// and fails on a value that it cannot read. Ours also takes one for each node, and ignores what
// cannot be right.
#include <fmt/format.h>

#include "tools/kfdctl/doctor/checks.h"
#include "tools/kfdctl/text.h"

namespace kfdctl {
namespace {

using enum Check::Status;

const std::string kOverride = "HSA_OVERRIDE_GFX_VERSION";

std::optional<Gfx> parse_override(std::string_view value) {
  const auto major = parse_number(take_until(value, '.'));
  const auto minor = parse_number(take_until(value, '.'));
  const auto stepping = parse_number(value);
  if (!major || !minor || !stepping || *major > 63 || *minor > 99 || *stepping > 99)
    return std::nullopt;
  return Gfx{static_cast<unsigned>(*major * 10000 + *minor * 100 + *stepping)};
}

std::string node_override(size_t id) { return fmt::format("{}_{}", kOverride, id); }

// The exact names to set.
std::string per_node_choices(const Topology& visible) {
  Strings choices;
  for (size_t id = 0; id < visible.size(); ++id) {
    if (visible[id].gpu_id)
      choices.push_back(fmt::format("{} for the {}", node_override(id), visible[id].gfx().name()));
  }
  if (choices.empty())
    return "";
  return fmt::format("to override one GPU, set {}; AMD's thunk 6.2.4 and older ignores these",
                     fmt::join(choices, ", or "));
}

void check_override_value(const std::string& name, std::string_view value, const Topology& visible,
                          Checks& checks) {
  const bool for_all = name == kOverride;
  const auto id = for_all ? std::nullopt : parse_number(name.substr(kOverride.size() + 1));
  if (value.empty()) {
    if (for_all)
      checks.push_back({"override", kProblem,
                        name + " is set but empty. Our thunk takes that as unset, but AMD's fails",
                        "unset it"});
  } else if (!parse_override(value)) {
    checks.push_back({"override", kProblem, fmt::format("{}={} is malformed", name, value),
                      "write MAJOR.MINOR.STEPPING in decimal and without quotes, such as 10.3.0"});
  } else if (!for_all && !(id && *id < visible.size() && visible[*id].gpu_id)) {
    checks.push_back({"override", kProblem,
                      name + " does nothing: its suffix must be a GPU's node, and CPUs count too",
                      per_node_choices(visible)});
  } else if (for_all && per_node_choices(visible).empty()) {
    checks.push_back({"override", kNote, fmt::format("{}={} is set", name, value)});
  }
}

void check_override_effect(const Environment& environment, const Topology& visible, size_t id,
                           Checks& checks) {
  for (const std::string& name : {node_override(id), kOverride}) {
    const std::string value = environment.get(name).value_or("");
    const std::optional<Gfx> wanted = parse_override(value);
    if (!wanted)
      continue;
    const Gfx real = visible[id].gfx();
    Check check{"override", kNote,
                fmt::format("{}={} presents node {}, a {}, as {}", name, value, id, real.name(),
                            wanted->name())};
    if (wanted->major() != real.major()) {
      check.status = kProblem;
      check.finding +=
          ". That is another major version, whose code this GPU cannot run; our thunk "
          "refuses it, AMD's does not";
      check.advice = "unset it; " + per_node_choices(visible);
    }
    checks.push_back(std::move(check));
    return;
  }
}

}  // namespace

void check_overrides(const Environment& environment, const Topology& visible, Checks& checks) {
  for (std::string_view value : environment.entries()) {
    const std::string name(take_until(value, '='));
    if (name == kOverride || name.starts_with(kOverride + '_'))
      check_override_value(name, value, visible, checks);
  }
  for (size_t id = 0; id < visible.size(); ++id) {
    if (visible[id].gpu_id)
      check_override_effect(environment, visible, id, checks);
  }
  for (const std::string name : {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                 "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
    if (const std::optional<std::string> value = environment.get(name))
      checks.push_back({"override", kNote, fmt::format("{}={} may hide GPUs", name, *value)});
  }
  if (const std::optional<std::string> value = environment.get("HSA_XNACK"))
    checks.push_back({"override", kNote, fmt::format("HSA_XNACK={} is set", *value)});
}

}  // namespace kfdctl
