// SPDX-License-Identifier: MIT
// AMD's and ATI's GPUs, by PCI device id and by name. The table is <kfdkit/gpu_chips.h>.
#pragma once

#include <cstdint>
#include <string_view>

#include "tools/kfdctl/gpu/target.h"

namespace kfdctl {

struct Chip {
  // Whether Linux's KFD gives the chip a node, if the kernel is new enough for it.
  enum class Support {
    kTaken,
    kExperimental,  // Only with the boot option amdgpu.exp_hw_support=1.
    kNever,
    kUnknown,  // Only the chip's name is known.
  };

  // Such as "Navi 31". Before GCN it is a whole family, such as "TeraScale".
  std::string_view name;
  // The chip's target. Its version is 0 for chips before GCN, and if it is not known.
  Gfx gfx;
  // The GPU is known to be part of a processor or of a chipset.
  bool integrated;
  Support support;
  // KFD accepts an SR-IOV virtual function of this chip, if the chip has any.
  bool takes_virtual_functions;

  // Whether this is the graphics of a desktop or laptop processor, which users with a card rarely
  // want to compute on. The MI300A is integrated too, but is made for computing.
  bool is_processor_graphics() const { return integrated && !has_trait(gfx, KFDKIT_COMPUTE_ONLY); }
};

// nullptr for an id that the table lacks, and for what is no GPU, such as a card's audio function.
const Chip* find_chip(uint16_t device_id);

// `name` is what `lspci` prints after the vendor for a display controller or an accelerator, such
// as "Navi 31 [Radeon RX 7900 XT/7900 XTX] (rev c8)", or "Device 744c" if its pci.ids lacks the id.
// White space and case do not count. nullptr if the name is unknown or fits several chips.
const Chip* find_chip_by_name(std::string_view name);

// Whether this is the id that a guest sees when it is given an SR-IOV virtual function.
bool is_virtual_function(uint16_t device_id);

// Like is_virtual_function(), for a name as lspci prints it. False if a whole card has the same
// name, as with "MI300X HF".
bool names_virtual_function(std::string_view name);

}  // namespace kfdctl
