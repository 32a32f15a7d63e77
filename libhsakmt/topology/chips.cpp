// SPDX-License-Identifier: MIT
#include "libhsakmt/topology/chips.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "libhsakmt/base/address.h"

namespace hsakmt {
namespace {

struct DeviceIds {
  uint16_t first;
  uint16_t last;
  Chip chip;
};

// PCI device ids, in blocks as AMD assigns them. The first match counts.
constexpr DeviceIds kDevices[] = {
    {0x1312, 0x1312, {{7, 0, 0}, "Spooky"}},
    {0x1316, 0x1317, {{7, 0, 0}, "Spooky"}},
    {0x1304, 0x131d, {{7, 0, 0}, "Spectre"}},
    {0x13f9, 0x13fe, {{10, 1, 3}, "cyan_skillfish"}},
    {0x143f, 0x143f, {{10, 1, 3}, "cyan_skillfish"}},
    {0x15d8, 0x15dd, {{9, 0, 2}, "Raven"}},
    {0x15e7, 0x15e7, {{9, 0, 12}, "Renoir"}},
    {0x1636, 0x1638, {{9, 0, 12}, "Renoir"}},
    {0x163f, 0x163f, {{10, 3, 3}, "VanGogh"}},
    {0x164c, 0x164c, {{9, 0, 12}, "Renoir"}},
    {0x164d, 0x164d, {{10, 3, 5}, "YELLOW_CARP"}},
    {0x1681, 0x1681, {{10, 3, 5}, "YELLOW_CARP"}},
    {0x66a0, 0x66af, {{9, 0, 6}, "Vega20"}},
    {0x67a0, 0x67bf, {{7, 0, 1}, "Hawaii"}},
    {0x67c0, 0x67df, {{8, 0, 3}, "Polaris10"}},
    {0x67e0, 0x67ff, {{8, 0, 3}, "Polaris11"}},
    {0x6860, 0x687f, {{9, 0, 0}, "Vega10"}},
    {0x6920, 0x6939, {{8, 0, 2}, "Tonga"}},
    {0x694c, 0x694f, {{8, 0, 3}, "VegaM"}},
    {0x6980, 0x699f, {{8, 0, 3}, "Polaris12"}},
    {0x69a0, 0x69af, {{9, 0, 4}, "Vega12"}},
    {0x6fdf, 0x6fdf, {{8, 0, 3}, "Polaris10"}},
    {0x7300, 0x730f, {{8, 0, 3}, "Fiji"}},
    {0x7310, 0x731f, {{10, 1, 0}, "Navi10"}},
    {0x7340, 0x734f, {{10, 1, 2}, "Navi14"}},
    {0x7360, 0x7362, {{10, 1, 1}, "Navi12"}},
    {0x7388, 0x7390, {{9, 0, 8}, "Arcturus"}},
    {0x73a0, 0x73bf, {{10, 3, 0}, "SIENNA_CICHLID"}},
    {0x73c0, 0x73df, {{10, 3, 1}, "NAVY_FLOUNDER"}},
    {0x73e0, 0x73ef, {{10, 3, 2}, "DIMGREY_CAVEFISH"}},
    {0x73ff, 0x73ff, {{10, 3, 2}, "DIMGREY_CAVEFISH"}},
    {0x7408, 0x7410, {{9, 0, 10}, "Aldebaran"}},
    {0x7420, 0x743f, {{10, 3, 4}, "BEIGE_GOBY"}},
    {0x9870, 0x9877, {{8, 0, 1}, "Carrizo"}},
};

// gfx908, gfx90a, gfx94x and gfx950.
bool is_cdna(Gfx gfx) {
  return gfx.major == 9 && (gfx.minor >= 4 || gfx.stepping == 8 || gfx.stepping == 10);
}

bool is_gfx125x(Gfx gfx) { return gfx.major == 12 && gfx.minor == 5; }

SaveAreaLayout computed_layout(Gfx gfx, const HsaNodeProperties& node, uint32_t vgpr_bytes) {
  if (gfx.major < 8 || node.NumSIMDPerCU == 0)
    return {};
  const bool rdna = gfx.major >= 10;
  const uint32_t cus = node.NumFComputeCores / node.NumSIMDPerCU / node.NumXcc;
  const uint32_t waves =
      rdna ? cus * (is_gfx125x(gfx) ? 64 : 32) : std::min(cus * 40, node.NumShaderBanks * 512);

  uint32_t stack =
      align_up(sizeof(HsaUserContextSaveAreaHeader) + 8 + waves * (rdna ? 12 : 8), kPageSize);
  if (gfx.major == 10)
    stack = std::min(stack, 0x7000U);  // all that the hardware can address

  const uint32_t hardware_registers = is_gfx125x(gfx) ? 32 << 10 : 4 << 10;
  const uint32_t lds = std::max(node.LDSSizeInKB, 64U) << 10;
  const uint32_t per_cu = vgpr_bytes + sgpr_bytes_per_cu(gfx) + lds + hardware_registers;
  return {.control_stack = stack,
          .context = stack + static_cast<uint32_t>(align_up(cus * per_cu, kPageSize)),
          .debug = static_cast<uint32_t>(align_up(waves * 32, 64)),
          .dies = node.NumXcc};
}

}  // namespace

std::string Gfx::name() const {
  std::array<char, 32> text;
  snprintf(text.data(), text.size(), "gfx%u%x%x", major, minor, stepping);
  return text.data();
}

Chip identify_chip(uint16_t device_id, uint32_t target_version) {
  const Gfx reported{target_version / 10000, target_version / 100 % 100, target_version % 100};
  // Up to gfx10 the id wins, because some kernels report Renoir as gfx902.
  if (reported.major <= 10) {
    for (const DeviceIds& ids : kDevices) {
      if (ids.first <= device_id && device_id <= ids.last)
        return ids.chip;
    }
  }
  return {reported};
}

uint32_t vgpr_bytes_per_cu(Gfx gfx) {
  constexpr Gfx kLargeRdna[] = {{11, 0, 0}, {11, 0, 1}, {11, 5, 1}, {12, 0, 0}, {12, 0, 1}};
  if (is_cdna(gfx) || is_gfx125x(gfx))
    return 512 << 10;
  return std::ranges::count(kLargeRdna, gfx) ? 384 << 10 : 256 << 10;
}

uint32_t sgpr_bytes_per_cu(Gfx gfx) { return is_gfx125x(gfx) ? 32 << 10 : 16 << 10; }

uint64_t address_alignment(Gfx gfx) {
  return gfx == kTonga || gfx == Gfx{8, 0, 1} ? 32 << 10 : kPageSize;
}

uint32_t doorbell_size(Gfx gfx) { return gfx.major >= 9 ? 8 : 4; }

uint32_t end_of_pipe_size(Gfx gfx, bool aql) {
  if (gfx.major < 8 || (aql && gfx.major == 9 && gfx.minor == 4))
    return 0;
  return gfx == kTonga ? 32 << 10 : 4096;
}

uint64_t SaveAreaLayout::total() const {
  return align_up((uint64_t{context} + debug) * dies, kPageSize);
}

SaveAreaLayout save_area_layout(Gfx gfx, const HsaNodeProperties& node, uint32_t reported_context,
                                uint32_t reported_control_stack) {
  SaveAreaLayout layout = computed_layout(gfx, node, vgpr_bytes_per_cu(gfx));
  if (reported_control_stack) {
    layout.context += reported_control_stack - layout.control_stack;
    layout.control_stack = reported_control_stack;
  }
  if (reported_context)
    layout.context = reported_context;
  return layout;
}

// Linux began to check the sizes in 6.12, and at first gave gfx1151 256 KiB of VGPRs in each CU.
std::optional<SaveAreaLayout> undersized_save_area_layout(Gfx gfx, const HsaNodeProperties& node) {
  if (gfx != Gfx{11, 5, 1})
    return std::nullopt;
  return computed_layout(gfx, node, 256 << 10);
}

}  // namespace hsakmt
