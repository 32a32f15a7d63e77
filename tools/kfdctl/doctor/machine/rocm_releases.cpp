// SPDX-License-Identifier: MIT
// The release in which ROCr first knows a target comes from its list of instruction sets at each
// release tag. AMD's official support comes from the system requirements of each release, for
// Instinct and for Radeon.
#include "tools/kfdctl/doctor/machine/rocm_releases.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

struct TargetRow {
  std::string_view target;
  std::string_view runs_from;  // empty if it is older than ROCm 2
  std::string_view supported_from;
  std::string_view supported_until;
  std::string_view overrides;
};

// gfx1100, gfx1101 and gfx1151 have 50% more vector registers than the rest of gfx11, so their code
// is the second choice as an override for the others.
constexpr TargetRow kTargetRows[] = {
    {"gfx700", "", "", "", ""},
    {"gfx701", "", "", "", ""},
    {"gfx801", "", "", "", ""},
    {"gfx802", "", "", "", ""},
    {"gfx803", "", "1.0", "3.10", ""},
    {"gfx900", "", "1.6", "4.5", ""},
    {"gfx902", "", "", "", "gfx900"},
    {"gfx904", "", "", "", ""},
    {"gfx906", "", "2.0", "6.3", ""},
    {"gfx908", "2.8", "4.0", "", ""},
    {"gfx909", "4.3", "", "", "gfx900"},
    {"gfx90a", "4.3", "5.0", "", ""},
    {"gfx90c", "4.3", "", "", "gfx900"},
    {"gfx942", "5.7", "6.0", "", ""},
    {"gfx950", "6.4", "7.0", "", ""},
    {"gfx1010", "2.10", "", "", ""},
    {"gfx1011", "2.10", "", "", "gfx1010 gfx1012"},
    {"gfx1012", "2.10", "", "", "gfx1010 gfx1011"},
    {"gfx1013", "5.0", "", "", "gfx1010"},
    {"gfx1030", "3.9", "5.0", "", ""},
    {"gfx1031", "3.9", "", "", "gfx1030"},
    {"gfx1032", "4.1", "", "", "gfx1030"},
    {"gfx1033", "4.2", "", "", "gfx1030"},
    {"gfx1034", "4.5", "", "", "gfx1030"},
    {"gfx1035", "4.5", "", "", "gfx1030"},
    {"gfx1036", "5.3", "", "", "gfx1030"},
    {"gfx1100", "5.3", "5.7", "", "gfx1102"},
    {"gfx1101", "5.5", "6.2", "", "gfx1100 gfx1102"},
    {"gfx1102", "5.3", "7.12", "", "gfx1100"},
    {"gfx1103", "5.3", "7.12", "", "gfx1102 gfx1100"},
    {"gfx1150", "6.1", "6.4", "", "gfx1152 gfx1102"},
    {"gfx1151", "6.1", "6.4", "", "gfx1150 gfx1100"},
    {"gfx1152", "6.3", "7.13", "", "gfx1150 gfx1102"},
    {"gfx1153", "6.4", "7.14", "", "gfx1150 gfx1102"},
    {"gfx1200", "6.2", "6.4", "", "gfx1201"},
    {"gfx1201", "6.2", "6.4", "", "gfx1200"},
};

// The version in a library's name, such as "1.14.60204".
std::string_view version_of(std::string_view file) {
  return text_after(file.substr(file.rfind('/') + 1), ".so.").value_or("");
}

}  // namespace

std::optional<Release> Release::parse(std::string_view text) {
  const auto first = parse_number(take_until(text, '.'));
  const auto second = parse_number(take_until(text, '.'));
  if (!first || !second)
    return std::nullopt;
  return Release{static_cast<unsigned>(*first), static_cast<unsigned>(*second)};
}

std::string Release::text() const { return fmt::format("{}.{}", first, second); }

std::optional<TargetReleases> releases_for(Gfx gfx) {
  const auto row = std::ranges::find(kTargetRows, gfx.name(), &TargetRow::target);
  if (row == std::end(kTargetRows))
    return std::nullopt;
  TargetReleases releases{.runs_from = Release::parse(row->runs_from),
                          .supported_from = Release::parse(row->supported_from),
                          .supported_until = Release::parse(row->supported_until)};
  if (has_trait(gfx, KFDKIT_REFUSED_BY_ROCR_7))
    releases.runs_until = kLastReleaseForGfx8;
  for (std::string_view names = row->overrides; !names.empty();)
    releases.overrides.push_back(*Gfx::parse(take_word(names)));
  return releases;
}

bool are_of_one_family(const kfdkit_target& real, const kfdkit_target& presented) {
  if (kfdkit_target_has(&presented, KFDKIT_EXTRA_DOT_PRODUCTS) &&
      !kfdkit_target_has(&real, KFDKIT_EXTRA_DOT_PRODUCTS))
    return false;
  if (real.generic && presented.generic)
    return std::string_view(real.generic) == presented.generic;
  if (real.early_family != KFDKIT_EARLY_NONE)
    return real.early_family == presented.early_family;
  return real.version == presented.version;
}

std::optional<Release> release_of_rocr(const InstalledRocm& rocm) {
  if (const auto release = Release::parse(rocm.release))
    return release;
  std::string_view version = version_of(rocm.runtime_file);
  take_until(version, '.');
  const auto minor = parse_number(take_until(version, '.'));
  // AMD's own builds end in the release: 60204 is 6.2.4.
  if (const auto build = parse_number(version); build >= 30000U && build < 1000000U)
    return Release{static_cast<unsigned>(*build / 10000),
                   static_cast<unsigned>(*build / 100 % 100)};
  // Other builds have only the library's own minor version. This maps each to the last release with
  // it.
  static constexpr std::pair<unsigned, Release> kMinors[] = {
      {3, {4, 3}},  {4, {4, 5}},  {5, {5, 2}},  {7, {5, 4}},  {8, {5, 5}},  {9, {5, 6}},
      {11, {5, 7}}, {12, {6, 0}}, {13, {6, 1}}, {14, {6, 3}}, {15, {6, 4}}, {18, {7, 2}}};
  if (!minor)
    return std::nullopt;
  const auto row =
      std::ranges::find_if(kMinors, [&](const auto& entry) { return entry.first >= *minor; });
  return row == std::end(kMinors) ? kNewestRelease : row->second;
}

std::optional<Release> release_of_hip(const InstalledRocm& rocm) {
  return Release::parse(version_of(rocm.hip_file));
}

}  // namespace kfdctl
