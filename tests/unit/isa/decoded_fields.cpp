// SPDX-License-Identifier: MIT
#include "tests/unit/isa/decoded_fields.h"

#include <fmt/format.h>

#include <algorithm>

#include "tests/unit/isa/gpu.h"

namespace kfdkit::isa::test {
namespace {

using DecodedOperands = std::vector<DecodedOperand>;

DecodedOperand by_code(int64_t code) { return {DecodedOperand::Kind::kCode, code}; }
DecodedOperand immediate(int64_t value, unsigned bits) {
  return {DecodedOperand::Kind::kImmediate, value, bits};
}
constexpr DecodedOperand kOff = {DecodedOperand::Kind::kOff};

bool mentions(const Instruction& in, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return in.opcode->name.find(part) != part.npos; });
}

// Whether VOP3P's bits for neg_lo and neg_hi have that meaning, and not that of neg and abs.
bool is_packed(const Instruction& in) { return in.encoding == kVop3p && !mentions(in, {"_mix"}); }

// LLVM 15 or 17 takes the bits for neg and abs in these instructions, but does not print them.
bool hides_signs(const Instruction& in) {
  if (in.dpp)
    return mentions(in, {"v_cndmask", "c_i32_i"});
  return in.encoding == kVop3 && !mentions(in, {"v_cvt", "v_cmp", "v_frexp"}) &&
         mentions(in, {"_i16", "_u16", "c_i32_i", "v_permlane"});
}

DecodedOperands scalar_operands(const Instruction& in) {
  const DecodedOperand dst = by_code(in.dst.code);
  const DecodedOperand a = by_code(in.src[0].code);
  const DecodedOperand b = by_code(in.src[1].code);
  const DecodedOperand simm16 = immediate(in.immediate, 16);
  if (in.encoding == kSopp || mentions(in, {"s_version"}))
    return {simm16};
  if (mentions(in, {"s_setreg"}))
    return {simm16, in.opcode->is(Opcode::Form::kWithLiteral) ? immediate(in.literal, 32) : dst};
  if (in.encoding == kSopk)
    return {dst, simm16};
  if (mentions(in, {"s_set_gpr_idx_on"}))
    return {a, immediate(in.src[1].code, 8)};
  if (in.encoding == kSopc || mentions(in, {"s_setpc", "s_rfe", "s_cbranch", "s_set_gpr_idx"}))
    return {a, b};
  return {dst, a, b};
}

bool has_scalar_offset(const Instruction& in) { return in.soffset != code::kNone; }

DecodedOperands scalar_memory_operands(const Instruction& in) {
  // On gfx10, LLVM leaves out a register offset of `null`, unless the other offset is 0.
  const bool names_register =
      has_scalar_offset(in) && (in.soffset != code::kNull || in.immediate == 0);
  DecodedOperands all = {by_code(in.base),
                         names_register ? by_code(in.soffset) : immediate(in.immediate, 32)};
  if (mentions(in, {"s_atc_probe"}))
    all.insert(all.begin(), immediate(in.dst.code, 7));
  else if (!mentions(in, {"s_dcache"}))
    all.insert(all.begin(), by_code(mentions(in, {"store"}) ? in.src[1].code : in.dst.code));
  return all;
}

DecodedOperands vector_operands(const Target& target, const Instruction& in) {
  DecodedOperands all;
  if (!mentions(in, {"v_cmp"})) {
    // The decoder takes every destination for a VGPR, and lowering knows that these have an SGPR.
    all.push_back(by_code(in.dst.code - (mentions(in, {"v_read"}) ? code::kFirstVgpr : 0)));
  }
  if (in.opcode->is(Opcode::Form::kWithCarryOut) ||
      (mentions(in, {"v_cmp"}) && (generation_of(target) < 10 || !mentions(in, {"v_cmpx"}))))
    all.push_back(by_code(in.carry));

  const bool shows_signs = !is_packed(in);
  // Nor does it print abs on the integers that follow the float in these.
  const bool integers_follow = mentions(in, {"v_ldexp", "_u8_f32", "v_trig_preop", "_class_"});
  for (const Operand& source : in.src) {
    if (source.code == code::kNone)
      break;
    all.push_back(by_code(source.code));
    all.back().neg = source.neg && shows_signs;
    all.back().abs = source.abs && shows_signs && !(integers_follow && &source != in.src.data());
    all.back().sext = source.sext;
    all.back().signs_may_be_hidden = hides_signs(in);
  }
  if (in.opcode->is(Opcode::Form::kWithLiteral))
    all.insert(all.end() - mentions(in, {"mk_f"}),
               immediate(in.literal, mentions(in, {"f16"}) ? 16 : 32));
  else if (in.encoding == kVop2 &&
           (in.opcode->is(Opcode::Form::kWithCarryOut) || mentions(in, {"v_cndmask"})))
    all.push_back(by_code(code::kVcc));
  return all;
}

DecodedOperands lds_operands(const Instruction& in) {
  DecodedOperands all;
  if (mentions(in, {"read", "rtn", "permute", "swizzle", "append", "consume", "ordered"}))
    all.push_back(by_code(in.dst.code));
  for (size_t i = mentions(in, {"addtid"}); i < in.src.size(); ++i)
    all.push_back(by_code(in.src[i].code));
  return all;
}

DecodedOperands flat_operands(const Target& target, const Instruction& in) {
  DecodedOperands all;
  if (mentions(in, {"load"}) ? !in.lds : mentions(in, {"atomic"}) && in.glc)
    all.push_back(by_code(in.dst.code));
  const bool has_base = in.base != code::kNone;
  if (!mentions(in, {"addtid"}))
    all.push_back(in.encoding == kScratch && has_base ? kOff : by_code(in.src[0].code));
  if (!mentions(in, {"load"}))
    all.push_back(by_code(in.src[1].code));
  all.push_back(!has_base || (generation_of(target) >= 10 && in.base == code::kNull)
                    ? kOff
                    : by_code(in.base));
  return all;
}

DecodedOperands buffer_operands(const Instruction& in) {
  DecodedOperands all;
  if (!in.lds)
    all.push_back(by_code(mentions(in, {"load"}) ? in.dst.code : in.src[1].code));
  if (!mentions(in, {"store_lds"}))
    all.push_back(in.offen || in.idxen ? by_code(in.src[0].code) : kOff);
  all.push_back(by_code(in.base));
  all.push_back(by_code(in.soffset));
  return all;
}

std::string select_name(Field field) {
  return field.width == 32
             ? "DWORD"
             : fmt::format("{}_{}", field.width == 8 ? "BYTE" : "WORD", field.shift / field.width);
}

void add_sdwa_modifiers(Modifiers& all, const Instruction& in) {
  constexpr const char* kUnused[] = {"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"};
  if (in.encoding != kVopc) {
    all["dst_sel"] = select_name(in.dst.field);
    all["dst_unused"] = kUnused[static_cast<size_t>(in.unused)];
  }
  all["src0_sel"] = select_name(in.src[0].field);
  if (in.encoding != kVop1)
    all["src1_sel"] = select_name(in.src[1].field);
}

std::string list_of_fields(uint32_t value, size_t count, unsigned bits) {
  std::string list;
  for (size_t i = 0; i < count; ++i)
    list += fmt::format("{}{}", i == 0 ? '[' : ',', value >> i * bits & ((1U << bits) - 1));
  return list + "]";
}

std::pair<std::string, std::string> dpp_control(const Dpp& dpp) {
  static const std::map<uint32_t, std::pair<std::string, std::string>> kFixed = {
      {0x130, {"wave_shl", "1"}},   {0x134, {"wave_rol", "1"}},  {0x138, {"wave_shr", "1"}},
      {0x13c, {"wave_ror", "1"}},   {0x140, {"row_mirror", ""}}, {0x141, {"row_half_mirror", ""}},
      {0x142, {"row_bcast", "15"}}, {0x143, {"row_bcast", "31"}}};
  static const std::map<uint32_t, std::string> kCounted = {{0x10, "row_shl"},
                                                           {0x11, "row_shr"},
                                                           {0x12, "row_ror"},
                                                           {0x15, "row_share"},
                                                           {0x16, "row_xmask"}};
  if (dpp.eight_lanes)
    return {"dpp8", list_of_fields(dpp.control, 8, 3)};
  if (dpp.control < 0x100)
    return {"quad_perm", list_of_fields(dpp.control, 4, 2)};
  if (const auto found = kFixed.find(dpp.control); found != kFixed.end())
    return found->second;
  const auto found = kCounted.find(dpp.control >> 4);
  return {found != kCounted.end() ? found->second : "reserved", std::to_string(dpp.control % 16)};
}

void add_dpp_modifiers(Modifiers& all, const Dpp& dpp) {
  all.insert(dpp_control(dpp));
  if (dpp.reads_inactive)
    all["fi"] = "1";
  if (dpp.eight_lanes)
    return;
  all["row_mask"] = fmt::format("{:#x}", dpp.row_mask);
  all["bank_mask"] = fmt::format("{:#x}", dpp.bank_mask);
  if (dpp.zero_fill)
    all["bound_ctrl"] = "1";
}

void add_source_lists(Modifiers& all, const Instruction& in, size_t sources) {
  // LLVM leaves out a list that is all `usual`.
  const auto add = [&](const char* name, bool Operand::*bit, bool usual, bool with_result) {
    uint32_t bits = with_result ? in.dst.*bit << sources : 0;
    for (size_t i = 0; i < sources; ++i)
      bits |= in.src[i].*bit << i;
    if (bits != (usual ? (1U << sources) - 1 : 0))
      all[name] = list_of_fields(bits, sources + with_result, 1);
  };
  if (mentions(in, {"v_permlane"}))  // Its two bits are fi and bound_ctrl.
    sources = 2;
  add("op_sel", &Operand::high, false, in.encoding == kVop3 && !mentions(in, {"v_permlane"}));
  if (in.encoding != kVop3p || mentions(in, {"v_mfma", "v_accvgpr"}))
    return;
  add("op_sel_hi", &Operand::high_hi, is_packed(in), false);
  if (is_packed(in)) {
    add("neg_lo", &Operand::neg, false, false);
    add("neg_hi", &Operand::abs, false, false);
  }
}

void add_image_modifiers(Modifiers& all, const ImageOperands& image) {
  constexpr const char* kTypes[] = {"1D",       "2D",       "3D",      "CUBE",
                                    "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};
  if (image.dmask != 0)
    all["dmask"] = fmt::format("{:#x}", image.dmask);
  if (image.dim)
    all["dim"] = std::string("SQ_RSRC_IMG_") + kTypes[*image.dim];
  for (const auto& [name, is_set] : {std::pair{"da", image.da},
                                     {"unorm", image.unorm},
                                     {"r128", image.r128},
                                     {"a16", image.a16},
                                     {"d16", image.d16},
                                     {"lwe", image.lwe}}) {
    if (is_set)
      all[name] = "";
  }
}

void add_offsets(Modifiers& all, const Instruction& in) {
  const auto add = [&](const char* name, int32_t value) {
    if (value != 0)
      all[name] = std::to_string(value);
  };
  if (in.encoding == kDs && mentions(in, {"read2", "write2", "wrxchg2"})) {
    add("offset0", in.immediate & 0xff);
    add("offset1", in.immediate >> 8);
  } else if (in.encoding != kSmem ||
             scalar_memory_operands(in).back().kind == DecodedOperand::Kind::kCode) {
    add("offset", in.immediate);
  }
}

}  // namespace

DecodedOperands operands_in_order(const Target& target, const Instruction& in) {
  switch (in.encoding) {
    case kSop2:
    case kSopk:
    case kSop1:
    case kSopc:
    case kSopp:
      return scalar_operands(in);
    case kSmem:
      return scalar_memory_operands(in);
    case kDs:
      return lds_operands(in);
    case kFlat:
    case kScratch:
    case kGlobal:
      return flat_operands(target, in);
    case kMubuf:
      return buffer_operands(in);
    case kMimg:
      return {by_code(in.dst.code), by_code(in.src[0].code), by_code(in.base),
              by_code(in.image.sampler)};
    default:
      return vector_operands(target, in);
  }
}

Modifiers modifiers_of(const Instruction& in, size_t sources) {
  Modifiers all;
  for (const auto& [name, is_set] : {std::pair{"clamp", in.clamp},
                                     {"glc", in.glc},
                                     {"gds", in.gds},
                                     {"lds", in.lds},
                                     {"offen", in.offen},
                                     {"idxen", in.idxen},
                                     {"tfe", in.tfe}}) {
    if (is_set)
      all[name] = "";
  }
  for (const auto& [name, value] :
       {std::pair{"cbsz", in.cbsz}, {"abid", in.abid}, {"blgp", in.blgp}}) {
    if (value != 0)
      all[name] = std::to_string(value);
  }
  if (in.omod != 0)
    all[in.omod == 3 ? "div" : "mul"] = in.omod == 2 ? "4" : "2";
  if (in.sdwa)
    add_sdwa_modifiers(all, in);
  if (in.dpp)
    add_dpp_modifiers(all, *in.dpp);
  if (in.encoding == kVop3 || in.encoding == kVop3p)
    add_source_lists(all, in, sources);
  if (in.encoding == kMimg)
    add_image_modifiers(all, in.image);
  if (in.encoding == kSmem || in.encoding >= kDs)
    add_offsets(all, in);
  return all;
}

}  // namespace kfdkit::isa::test
