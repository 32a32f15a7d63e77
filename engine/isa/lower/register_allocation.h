// SPDX-License-Identifier: MIT
//
// The registers that a GPU gives each wave of a dispatch: as many as COMPUTE_PGM_RSRC1 and RSRC3
// declare, rounded up to the blocks in which the target allocates them.
#pragma once

#include <algorithm>
#include <bitset>
#include <compare>
#include <optional>
#include <string>

#include "engine/isa/core.h"
#include "engine/isa/decode/instruction.h"
#include "engine/isa/decode/target.h"

namespace kfdkit::isa {

inline constexpr unsigned kRegistersPerFile = 256;  // Of the VGPRs, and of the AGPRs.

// A bit for each operand code.
using RegisterSet = std::bitset<code::kFirstAgpr + kRegistersPerFile>;

class RegisterAllocation {
 public:
  RegisterAllocation() = default;
  RegisterAllocation(const Target& target, const Dispatch& dispatch);

  // Whether a wave has the register with this operand code.
  bool has(unsigned code) const;
  // Whether it has this SGPR as a general one, and not as VCC or another special register.
  bool has_general_sgpr(uint64_t number) const;
  // Whether it is an error to name a register that the wave does not have.
  bool is_enforced() const { return enforced_; }
  // The error message for such a register.
  std::string describe_missing(unsigned code) const;
  // Some registers have two names: VCC is the last two SGPRs before gfx10, and the AGPRs are the
  // last VGPRs. Returns an error message if `used` has both names of one.
  std::optional<std::string> find_overlap(const RegisterSet& used) const;

  // The number of AGPRs that also have a name as a VGPR: a0 is v[first_agpr()], and so on.
  unsigned aliased_agprs() const { return std::min(agprs(), kRegistersPerFile - first_agpr_); }
  unsigned first_agpr() const { return first_agpr_; }

  auto operator<=>(const RegisterAllocation&) const = default;

 private:
  unsigned agprs() const { return vgprs_ - first_agpr_; }

  unsigned sgprs_ = 0;       // With VCC, FLAT_SCRATCH and XNACK_MASK. Zero if a wave has them all.
  unsigned vgprs_ = 0;       // With the AGPRs.
  unsigned first_agpr_ = 0;  // The VGPR that is also a0.
  bool enforced_ = false;
};

}  // namespace kfdkit::isa
