// SPDX-License-Identifier: MIT
// What differs between GPU generations.
#pragma once

#include <hsakmt/hsakmttypes.h>

#include <compare>
#include <optional>
#include <string>

namespace hsakmt {

struct Gfx {
  uint32_t major = 0;
  uint32_t minor = 0;
  uint32_t stepping = 0;

  std::string name() const;  // "gfx90a"
  auto operator<=>(const Gfx&) const = default;
};

constexpr Gfx kKaveri{7, 0, 0};
constexpr Gfx kTonga{8, 0, 2};

struct Chip {
  Gfx gfx;                     // all 0 if unknown
  const char* name = nullptr;  // from gfx11 on, chips have only numbers
};

// `target_version` is the driver's, which is 0 before Linux 5.15.
Chip identify_chip(uint16_t device_id, uint32_t target_version);

uint32_t vgpr_bytes_per_cu(Gfx gfx);
uint32_t sgpr_bytes_per_cu(Gfx gfx);

// Some gfx8 chips have a TLB fault that makes their pages 32 KiB in effect.
uint64_t address_alignment(Gfx gfx);
uint32_t doorbell_size(Gfx gfx);
uint32_t end_of_pipe_size(Gfx gfx, bool aql);

// Where a compute queue's waves go when it is preempted. Each compute die has a context, which
// starts with the control stack. The debugger's areas follow the last context.
struct SaveAreaLayout {
  uint32_t control_stack = 0;
  uint32_t context = 0;
  uint32_t debug = 0;
  uint32_t dies = 0;

  uint64_t total() const;
  bool operator==(const SaveAreaLayout&) const = default;
};

// The driver refuses any other sizes, so those that it reports win over those that we compute.
SaveAreaLayout save_area_layout(Gfx gfx, const HsaNodeProperties& node, uint32_t reported_context,
                                uint32_t reported_control_stack);
// The smaller layout on which some drivers that report no sizes insist, if there is one.
std::optional<SaveAreaLayout> undersized_save_area_layout(Gfx gfx, const HsaNodeProperties& node);

}  // namespace hsakmt
