// SPDX-License-Identifier: MIT
// Which performance counters each GPU has. The slot counts and the ranges of counter ids in kRows
// follow the tables of AMD's libhsakmt (pmc_table.c, MIT licence); LICENSE has AMD's notice.
#include "libhsakmt/counters/catalog.h"

#include <kfdkit/gpu_chips.h>

#include <algorithm>

#include "libhsakmt/base/error.h"
#include "libhsakmt/topology/sysfs.h"

namespace hsakmt {
namespace {

constexpr char kIommuFolder[] = "/sys/bus/event_source/devices/amd_iommu_0";

enum Family : unsigned {
  kKaveri = 1,
  kHawaii = 2,
  kCarrizo = 4,
  kFiji = 8,
  kPolaris = 16,
  kGfx8 = kCarrizo | kFiji | kPolaris,
  kGfx9 = 32,
  kGfx10 = 64,
};

// How one hardware block is built in some families of GPUs.
struct Design {
  unsigned families;
  uint32_t slots;        // how many counters can run at once
  const char* counters;  // their ids, as parse_list() takes them
};

// A hardware block. A family that is in none of its designs lacks the block.
struct Row {
  Block index;
  const HSA_UUID* id;
  Design designs[7];
};

// clang-format off
constexpr Row kRows[] = {
    {kCb, &HSA_PROFILEBLOCK_AMD_CB,
     {{kHawaii, 7, "0-225"}, {kGfx8, 7, "0-395"}, {kGfx9, 7, "0-437"}, {kGfx10, 7, "0-460"}}},
    {kCpf, &HSA_PROFILEBLOCK_AMD_CPF,
     {{kHawaii, 5, "0-16"}, {kGfx8, 5, "0-19"}, {kGfx9, 5, "0-31"}, {kGfx10, 6, "0-39"}}},
    {kCpg, &HSA_PROFILEBLOCK_AMD_CPG,
     {{kHawaii, 5, "0-45"}, {kGfx8, 5, "0-48"}, {kGfx9, 5, "0-58"}, {kGfx10, 6, "0-81"}}},
    {kDb, &HSA_PROFILEBLOCK_AMD_DB,
     {{kHawaii | kGfx8, 12, "0-256"}, {kGfx9, 12, "0-327"}, {kGfx10, 12, "0-369"}}},
    {kGds, &HSA_PROFILEBLOCK_AMD_GDS,
     {{kHawaii | kGfx8 | kGfx9, 4, "0-120"}, {kGfx10, 10, "0-122"}}},
    {kGrbm, &HSA_PROFILEBLOCK_AMD_GRBM,
     {{kHawaii | kGfx8, 2, "0-33"}, {kGfx9, 2, "0-37"}, {kGfx10, 2, "0-46"}}},
    {kGrbmSe, &HSA_PROFILEBLOCK_AMD_GRBMSE,
     {{kHawaii | kGfx8, 1, "0-14"}, {kGfx9, 1, "0-15"}, {kGfx10, 1, "0-18"}}},
    {kIa, &HSA_PROFILEBLOCK_AMD_IA,
     {{kHawaii, 7, "0-17"}, {kGfx8, 7, "0-23"}, {kGfx9, 7, "0-31"}}},
    {kPaSc, &HSA_PROFILEBLOCK_AMD_PASC,
     {{kHawaii, 11, "0-394"}, {kGfx8, 11, "0-396"}, {kGfx9, 11, "0-490"}, {kGfx10, 11, "0-551"}}},
    {kPaSu, &HSA_PROFILEBLOCK_AMD_PASU,
     {{kHawaii | kGfx8, 10, "0-152"}, {kGfx9, 10, "0-291"}, {kGfx10, 16, "0-265"}}},
    {kSpi, &HSA_PROFILEBLOCK_AMD_SPI,
     {{kHawaii, 4, "0-185"}, {kGfx8, 4, "0-196"}, {kGfx9, 18, "0-195"}, {kGfx10, 18, "0-328"}}},
    {kSrbm, &HSA_PROFILEBLOCK_AMD_SRBM, {{kHawaii, 2, "0-18"}, {kGfx8, 2, "0-27"}}},
    {kSq, &HSA_PROFILEBLOCK_AMD_SQ,
     {{kKaveri | kHawaii, 8, "0-162,168-250"}, {kCarrizo | kFiji, 8, "1-165,167-291,298"},
      {kPolaris, 8, "1-165,168-274,276-295"}, {kGfx9, 16, "1-183,255-372"}, {kGfx10, 16, "0-511"}}},
    {kSx, &HSA_PROFILEBLOCK_AMD_SX,
     {{kHawaii | kGfx8, 4, "0-33"}, {kGfx9, 4, "0-207"}, {kGfx10, 4, "0-224"}}},
    {kTa, &HSA_PROFILEBLOCK_AMD_TA,
     {{kHawaii, 6, "0-110"}, {kGfx8 | kGfx9, 6, "0-118"}, {kGfx10, 5, "0-225"}}},
    {kTca, &HSA_PROFILEBLOCK_AMD_TCA, {{kHawaii, 10, "0-38"}, {kGfx8 | kGfx9, 10, "1-34"}}},
    {kTcc, &HSA_PROFILEBLOCK_AMD_TCC,
     {{kHawaii, 10, "0-44,64-159"}, {kCarrizo, 10, "0-107,128-191"},
      {kFiji | kPolaris | kGfx9, 10, "0-107,128-255"}}},
    {kTcp, &HSA_PROFILEBLOCK_AMD_TCP,
     {{kHawaii, 10, "0-153"}, {kGfx8, 10, "0-182"}, {kGfx9, 10, "0-84"}, {kGfx10, 10, "0-76"}}},
    {kTcs, &HSA_PROFILEBLOCK_AMD_TCS, {{kHawaii, 7, "0-20,64-127"}}},
    {kTd, &HSA_PROFILEBLOCK_AMD_TD,
     {{kHawaii | kGfx8, 6, "0-54"}, {kGfx9, 6, "0-56"}, {kGfx10, 5, "0-60"}}},
    {kVgt, &HSA_PROFILEBLOCK_AMD_VGT,
     {{kHawaii, 10, "0-139"}, {kCarrizo | kFiji, 10, "0-145"}, {kPolaris, 10, "0-146"},
      {kGfx9, 10, "0-147"}}},
    {kWd, &HSA_PROFILEBLOCK_AMD_WD, {{kHawaii, 4, "0-9"}, {kGfx8, 4, "0-36"}, {kGfx9, 4, "0-57"}}},
};
// clang-format on

Family family_of(const Node& node) {
  switch (node.target ? node.target->counters : KFDKIT_COUNTERS_NONE) {
    case KFDKIT_COUNTERS_KAVERI:
      return kKaveri;
    case KFDKIT_COUNTERS_HAWAII:
      return kHawaii;
    case KFDKIT_COUNTERS_CARRIZO:
      return kCarrizo;
    case KFDKIT_COUNTERS_FIJI_OR_POLARIS: {
      const kfdkit_chip* chip = kfdkit_find_chip(node.properties.DeviceId);
      return chip && (chip->flags & KFDKIT_FIJI_COUNTERS) ? kFiji : kPolaris;
    }
    case KFDKIT_COUNTERS_GFX9:
      return kGfx9;
    case KFDKIT_COUNTERS_GFX10:
      return kGfx10;
    case KFDKIT_COUNTERS_NONE:
      break;
  }
  fail(HSAKMT_STATUS_INVALID_PARAMETER, "there is no list of counters for %s",
       node.gpu_id() ? node.gfx.name().c_str() : "a CPU");
}

CounterBlock iommu_block() {
  Folder node("/sys/devices/virtual/kfd/kfd/topology/nodes/0");
  const auto slots =
      static_cast<uint32_t>(node.read_number("perf/iommu/max_concurrent").value_or(0));
  CounterBlock block{kIommu, HSA_PROFILEBLOCK_AMD_IOMMUV2, slots, {}};
  Folder events(Folder(kIommuFolder), "events");
  for (const std::string& name : events.entries()) {
    std::string_view text = events.read(name).value_or("");  // "csource=0x01"
    kfdkit::take_until(text, 'x');
    if (const auto counter = kfdkit::parse_number(text, 16))
      block.counters.push_back(*counter);
  }
  std::ranges::sort(block.counters);
  return block;
}

}  // namespace

std::vector<CounterBlock> counter_blocks(const Node& node) {
  const Family family = family_of(node);
  std::vector<CounterBlock> blocks;
  for (const Row& row : kRows) {
    for (const Design& design : row.designs) {
      if (design.families & family)
        blocks.push_back({row.index, *row.id, design.slots, parse_list(design.counters)});
    }
  }
  if (CounterBlock iommu = iommu_block(); iommu.slots && !iommu.counters.empty())
    blocks.push_back(std::move(iommu));
  return blocks;
}

uint32_t iommu_event_type() {
  return kfdkit::parse_number(Folder(kIommuFolder).must_read("type")).value_or(0);
}

}  // namespace hsakmt
