// SPDX-License-Identifier: MIT
#include "tools/kfdctl/kfd/gfx.h"

#include <fmt/core.h>

namespace kfdctl {

std::string Gfx::name() const { return fmt::format("gfx{}{:x}{:x}", major(), minor(), stepping()); }

std::string_view Gfx::generation() const {
  struct Range {
    unsigned first;
    unsigned last;
    std::string_view name;
  };
  static constexpr Range kRanges[] = {
      {70000, 70099, "GCN 2"},    {80003, 80003, "GCN 3 or 4"}, {80000, 80199, "GCN 3"},
      {90008, 90008, "CDNA 1"},   {90010, 90010, "CDNA 2"},     {90000, 90099, "GCN 5"},
      {90400, 90499, "CDNA 3"},   {90500, 90599, "CDNA 4"},     {100100, 100199, "RDNA 1"},
      {100300, 100399, "RDNA 2"}, {110000, 110099, "RDNA 3"},   {110500, 110599, "RDNA 3.5"},
      {120000, 120099, "RDNA 4"},
  };
  for (const Range& range : kRanges) {
    if (range.first <= version && version <= range.last)
      return range.name;
  }
  return "unknown generation";
}

std::string_view Gfx::xnack() const {
  if (major() != 9)
    return "never";
  return version == 90010 || minor() >= 4 ? "per-process" : "per-boot";
}

}  // namespace kfdctl
