// SPDX-License-Identifier: MIT
// LLVM describes what code runs on by a target id: a processor, and the features that must be on or
// off, as in "gfx90a:sramecc+:xnack-". Code runs with either setting of a feature that its id does
// not name.
#include "tools/kfdctl/run/gpu_advice.h"

#include <fmt/format.h>
#include <kfdkit/gpu_profiles.h>

#include <algorithm>

#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/gpu/offload_bundle.h"
#include "tools/kfdctl/gpu/target.h"

namespace kfdctl {
namespace {

using Targets = std::set<std::string>;

std::string processor_of(const kfdkit_gpu_profile& gpu) {
  return kfdkit_profile_target(&gpu)->name;
}

kfdkit_xnack xnack_of(const kfdkit_gpu_profile& gpu) {
  return kfdkit_default_xnack(kfdkit_profile_target(&gpu));
}

bool has_ecc(const kfdkit_gpu_profile& gpu) {
  return kfdkit_target_has(kfdkit_profile_target(&gpu), KFDKIT_SRAM_ECC);
}

bool target_fits(std::string_view target, const kfdkit_gpu_profile& gpu, bool xnack) {
  if (!processor_fits(take_until(target, ':'), {gpu.gfx_target_version}))
    return false;
  while (!target.empty()) {
    const std::string_view feature = take_until(target, ':');
    if (feature == (xnack ? "xnack-" : "xnack+") ||
        feature == (has_ecc(gpu) ? "sramecc-" : "sramecc+"))
      return false;
  }
  return true;
}

// `wants_xnack` is the mode that the process asks for. A GPU without XNACK ignores the request.
bool any_target_fits(const Targets& targets, const kfdkit_gpu_profile& gpu, bool wants_xnack) {
  return std::ranges::any_of(targets, [&](const std::string& target) {
    return target_fits(target, gpu, wants_xnack && xnack_of(gpu) != KFDKIT_XNACK_NEVER);
  });
}

bool wants_xnack(const kfdkit_gpu_profile& gpu, const Environment* environment) {
  const auto setting = environment ? environment->get("HSA_XNACK") : std::nullopt;
  return setting == "1" || (setting != "0" && xnack_of(gpu) == KFDKIT_XNACK_BY_DEFAULT);
}

// The options of `kfdctl run` with which the code runs on `gpu`, if there are any.
std::optional<std::string> options_for(const Targets& targets, const kfdkit_gpu_profile& gpu,
                                       const Environment* environment) {
  const bool xnack = wants_xnack(gpu, environment);
  if (any_target_fits(targets, gpu, xnack))
    return fmt::format("--gpu {}", gpu.name);
  if (any_target_fits(targets, gpu, !xnack))
    return fmt::format("--gpu {} --env HSA_XNACK={:d}", gpu.name, !xnack);
  return std::nullopt;
}

std::vector<const kfdkit_gpu_profile*> profiles_of(const Strings& gpus) {
  std::vector<const kfdkit_gpu_profile*> profiles;
  for (const kfdkit_gpu_profile& profile : kfdkit_gpu_profiles) {
    const auto is_named = [&](std::string_view spec) {
      return take_until(spec, ':') == profile.name;
    };
    if (gpus.empty() ? profiles.empty() : std::ranges::any_of(gpus, is_named))
      profiles.push_back(&profile);
  }
  return profiles;
}

std::string cure_for(const Targets& targets, const kfdkit_gpu_profile& chosen,
                     const Environment* environment) {
  Strings choices;
  for (const kfdkit_gpu_profile& gpu : kfdkit_gpu_profiles) {
    if (const auto options = options_for(targets, gpu, environment))
      choices.push_back(*options);
  }
  if (choices.empty())
    return "no profile fits, so build it with --offload-arch=" + processor_of(chosen);
  return fmt::format("use {}", fmt::join(choices, " or "));
}

}  // namespace

std::optional<std::string> advise_on_gpu(const std::vector<fs::path>& files, const Strings& gpus,
                                         const Environment* environment) {
  const std::vector<const kfdkit_gpu_profile*> chosen = profiles_of(gpus);
  // With an override, the runtime loads code for another target than the GPU's own.
  if (chosen.empty() || (environment && environment->get("HSA_OVERRIDE_GFX_VERSION")))
    return std::nullopt;

  Strings names;
  for (const kfdkit_gpu_profile* gpu : chosen)
    names.push_back(fmt::format("{} ({})", gpu->name, processor_of(*gpu)));

  for (const fs::path& file : files) {
    const Targets targets = read_offload_targets(file);
    const auto runs_on = [&](const kfdkit_gpu_profile* gpu) {
      const bool xnack = wants_xnack(*gpu, environment);
      return any_target_fits(targets, *gpu, xnack) ||
             (!environment && any_target_fits(targets, *gpu, !xnack));
    };
    if (!targets.empty() && std::ranges::none_of(chosen, runs_on))
      return fmt::format("{} has code for {}, which does not fit {}; {}", file.native(),
                         fmt::join(targets, ", "), fmt::join(names, " or "),
                         cure_for(targets, *chosen.front(), environment));
  }
  return std::nullopt;
}

}  // namespace kfdctl
