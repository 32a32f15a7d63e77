// SPDX-License-Identifier: MIT
#include "libhsakmt/topology/chips.h"

#include <kfdkit/gpu_chips.h>

#include <array>
#include <cstdio>

#include "libhsakmt/base/address.h"

namespace hsakmt {
namespace {

SaveAreaLayout computed_layout(kfdkit_compute_unit cu, const HsaNodeProperties& node) {
  if (node.NumSIMDPerCU == 0)
    return {};
  // AMD's thunk sizes the area for the LDS that the node reports, and so does Linux on targets with
  // more than 64 KiB. The table's figure serves a node that reports none.
  if (node.LDSSizeInKB)
    cu.lds_kib = node.LDSSizeInKB;
  const uint32_t cus_per_die = node.NumFComputeCores / node.NumSIMDPerCU / node.NumXcc;
  const kfdkit_save_area_sizes sizes = kfdkit_size_save_area(&cu, cus_per_die, node.NumShaderBanks);
  return {.control_stack = sizes.control_stack,
          .per_die = sizes.context,
          .debug = sizes.debugger,
          .dies = node.NumXcc};
}

}  // namespace

Gfx identify_gfx(uint16_t device_id, Gfx reported) {
  // AMD's library trusts the device id of the chips that it has a name for, because some kernels
  // report Renoir as gfx902.
  const kfdkit_chip* chip = kfdkit_find_chip(device_id);
  return chip && chip->thunk_name ? Gfx{chip->gfx_target_version} : reported;
}

std::string amd_name(uint16_t device_id, Gfx gfx) {
  if (const char* name = kfdkit_thunk_name(device_id))
    return name;
  std::array<char, 32> name;
  snprintf(name.data(), name.size(), "GFX%02x%02x%02x", gfx.major(), gfx.minor(), gfx.stepping());
  return name.data();
}

uint64_t SaveAreaLayout::total() const {
  return align_up((uint64_t{per_die} + debug) * dies, kPageSize);
}

SaveAreaLayout save_area_layout(const kfdkit_target& target, const HsaNodeProperties& node,
                                uint32_t reported_per_die, uint32_t reported_control_stack) {
  SaveAreaLayout layout = computed_layout(*target.cu, node);
  if (reported_control_stack) {
    layout.per_die += reported_control_stack - layout.control_stack;
    layout.control_stack = reported_control_stack;
  }
  if (reported_per_die)
    layout.per_die = reported_per_die;
  return layout;
}

// Linux began to check the sizes in 6.12, and at first gave gfx1151 256 KiB of VGPRs in each CU.
std::optional<SaveAreaLayout> undersized_save_area_layout(const kfdkit_target& target,
                                                          const HsaNodeProperties& node) {
  if (!kfdkit_target_has(&target, KFDKIT_UNDERSIZED_SAVE_AREA))
    return std::nullopt;
  kfdkit_compute_unit cu = *target.cu;
  cu.vgpr_kib = 256;
  return computed_layout(cu, node);
}

}  // namespace hsakmt
