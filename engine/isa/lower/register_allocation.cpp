// SPDX-License-Identifier: MIT
#include "engine/isa/lower/register_allocation.h"

#include <fmt/core.h>

#include "engine/isa/register_counts.h"

namespace kfdkit::isa {
namespace {

// These lie at the end of a wave's SGPRs, in the order of their operand codes.
constexpr const char* kSpecialSgprs[] = {"flat_scratch_lo", "flat_scratch_hi", "xnack_mask_lo",
                                         "xnack_mask_hi",   "vcc_lo",          "vcc_hi"};

constexpr unsigned kSgprGranule = 16;

}  // namespace

RegisterAllocation::RegisterAllocation(const Target& target, const Dispatch& dispatch)
    : enforced_(dispatch.has_kernel_descriptor) {
  const RegisterCounts counts = count_registers(dispatch, target.facts);
  vgprs_ = counts.vgprs;
  first_agpr_ = counts.first_agpr;
  sgprs_ =
      target.has(KFDKIT_ISA_ALL_SGPRS) ? 0 : kfdkit_round_up(counts.declared_sgprs, kSgprGranule);
}

bool RegisterAllocation::has(unsigned code) const {
  if (code >= code::kFirstAgpr)
    return code - code::kFirstAgpr < agprs();
  if (code >= code::kFirstVgpr)
    return code - code::kFirstVgpr < vgprs_;
  return sgprs_ == 0 || code < sgprs_ || code >= code::kFlatScratch;
}

bool RegisterAllocation::has_general_sgpr(uint64_t number) const {
  return sgprs_ == 0 ? number < code::kVcc : number < sgprs_ && number < code::kFlatScratch;
}

std::string RegisterAllocation::describe_missing(unsigned code) const {
  const auto message = [](char file, unsigned number, unsigned count, const char* kind) {
    return fmt::format("it uses {}{}, but the kernel's descriptor declares only {} {}", file,
                       number, count, kind);
  };
  if (code >= code::kFirstAgpr)
    return message('a', code - code::kFirstAgpr, agprs(), "AGPRs");
  if (code >= code::kFirstVgpr)
    return message('v', code - code::kFirstVgpr, vgprs_, "VGPRs");
  return message('s', code, sgprs_, "SGPRs");
}

std::optional<std::string> RegisterAllocation::find_overlap(const RegisterSet& used) const {
  for (unsigned agpr = 0; agpr < aliased_agprs(); ++agpr) {
    if (used[code::kFirstAgpr + agpr] && used[code::kFirstVgpr + first_agpr_ + agpr])
      return fmt::format(
          "the kernel uses both v{} and a{}, which are one register because it declares only {} "
          "VGPRs before its AGPRs (accum_offset)",
          first_agpr_ + agpr, agpr, first_agpr_);
  }
  for (unsigned special = 0; sgprs_ != 0 && special < std::size(kSpecialSgprs); ++special) {
    const unsigned sgpr = sgprs_ - std::size(kSpecialSgprs) + special;
    if (sgpr < code::kFlatScratch && used[sgpr] && used[code::kFlatScratch + special])
      return fmt::format(
          "the kernel uses both s{} and {}, which are one register because it declares only {} "
          "SGPRs",
          sgpr, kSpecialSgprs[special], sgprs_);
  }
  return std::nullopt;
}

}  // namespace kfdkit::isa
