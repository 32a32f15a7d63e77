// SPDX-License-Identifier: MIT
// Which ROCm releases there are for a target, and which other target's code it can run.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/kfdctl/doctor/machine/machine.h"
#include "tools/kfdctl/gpu/target.h"

namespace kfdctl {

struct Release {
  unsigned first = 0;
  unsigned second = 0;

  // Reads the first two numbers of "6.2.4".
  static std::optional<Release> parse(std::string_view text);
  std::string text() const;

  auto operator<=>(const Release&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The newest release that the table covers.
constexpr Release kNewestRelease{7, 14};
// Later releases fail to start on any GPU while KFD lists a gfx7 or gfx8 GPU.
constexpr Release kLastReleaseForGfx8{6, 4};

struct TargetReleases {
  std::optional<Release> runs_from{};  // ROCr knows the target
  std::optional<Release> runs_until{};
  std::optional<Release> supported_from{};  // AMD lists a GPU with it as supported
  std::optional<Release> supported_until{};
  std::vector<Gfx> overrides{};  // targets whose code it runs, the best first
};

// Nothing for a target that no release has had.
std::optional<TargetReleases> releases_for(Gfx gfx);

// Whether the two targets have the same instruction set, apart from a few instructions and errata.
bool are_of_one_family(const kfdkit_target& real, const kfdkit_target& presented);

// Distributions mix releases, so ROCr and HIP each have their own.
std::optional<Release> release_of_rocr(const InstalledRocm& rocm);
std::optional<Release> release_of_hip(const InstalledRocm& rocm);

}  // namespace kfdctl
