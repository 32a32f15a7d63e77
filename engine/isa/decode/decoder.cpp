// SPDX-License-Identifier: MIT
//
// Unpacks the fields of each encoding. What differs between encoding families comes from family.h.
// Bits are numbered across the first two words of an instruction.
#include "engine/isa/decode/decoder.h"

#include <fmt/format.h>

namespace kfdkit::isa {
namespace {

struct Bits {
  uint64_t value;

  uint16_t operator()(unsigned last, unsigned first) const { return wide(last, first); }
  bool operator[](unsigned bit) const { return (value >> bit & 1) != 0; }
  uint32_t wide(unsigned last, unsigned first) const {
    return value << (63 - last) >> (63 - last + first);
  }
  int32_t sign_extended(unsigned last, unsigned first) const {
    return static_cast<int64_t>(value << (63 - last)) >> (63 - last + first);
  }
  uint16_t vgpr(unsigned first, bool accumulator = false) const {
    return (accumulator ? code::kFirstAgpr : code::kFirstVgpr) + (*this)(first + 7, first);
  }
};

using Form = Opcode::Form;

const Format* find_format(const Target& target, uint32_t word) {
  for (const Format& format : target.family.formats) {
    if ((word & format.mask) == format.match)
      return &format;
  }
  return nullptr;
}

// Finds the VOP1, VOP2 or VOPC instruction that a VOP3 opcode stands for.
const Opcode* find_short_opcode(const Target& target, unsigned number) {
  const unsigned first_vop1 = target.family.first_vop1_in_vop3;
  const unsigned first_vop2 = target.family.first_vop2_in_vop3;
  const Opcode* opcode = number >= first_vop1   ? target.find(kVop1, number - first_vop1)
                         : number >= first_vop2 ? target.find(kVop2, number - first_vop2)
                                                : target.find(kVopc, number);
  return opcode && !opcode->is(Form::kWithLiteral) ? opcode : nullptr;
}

const Opcode* find_opcode(const Target& target, const Format& format, Bits bits) {
  unsigned number = bits.value >> format.opcode_first & ((1U << format.opcode_width) - 1);
  if (format.opcode_top_bit)
    number |= bits[*format.opcode_top_bit] << format.opcode_width;
  const Opcode* opcode = target.find(format.encoding, number);
  return opcode || format.encoding != kVop3 ? opcode : find_short_opcode(target, number);
}

bool is_dpp8(const Target& target, uint16_t source) {
  return target.family.has_dpp8 && (source == code::kDpp8 || source == code::kDpp8Inactive);
}

bool names_literal(Bits bits) {
  return bits(40, 32) == code::kLiteral || bits(49, 41) == code::kLiteral ||
         bits(58, 50) == code::kLiteral;
}

unsigned extra_words(const Target& target, Encoding encoding, Bits bits) {
  switch (encoding) {
    case kSop2:
    case kSopc:
      return bits(7, 0) == code::kLiteral || bits(15, 8) == code::kLiteral;
    case kSop1:
      return bits(7, 0) == code::kLiteral;
    case kVop1:
    case kVop2:
    case kVopc:
      return bits(8, 0) == code::kLiteral || bits(8, 0) == code::kSdwa ||
             bits(8, 0) == code::kDpp || is_dpp8(target, bits(8, 0));
    case kVop3:
    case kVop3p:
      return target.family.vop3_has_literals && names_literal(bits);
    case kMimg:
      return target.family.has_image_address_lists ? bits(2, 1) : 0;
    default:
      return 0;
  }
}

Bits first_bits(std::span<const uint32_t> words) {
  return {words.size() > 1 ? uint64_t{words[1]} << 32 | words[0] : words[0]};
}

void unpack_scalar(Instruction& in, Bits bits) {
  in.dst.code = bits(22, 16);
  in.src[0].code = bits(7, 0);
  in.src[1].code = bits(15, 8);
  in.immediate = bits.sign_extended(15, 0);
}

void unpack_scalar_memory(Instruction& in, Bits bits, const Target& target) {
  const bool has_immediate = target.family.smem_has_both_offsets || bits[17];
  in.base = bits(5, 0) * 2;
  in.dst.code = in.src[1].code = bits(12, 6);
  in.glc = bits[16];
  if (has_immediate)
    in.immediate = bits.sign_extended(52, 32);
  if (target.family.smem_has_both_offsets || bits[14])
    in.soffset = bits(63, 57);
  else if (!has_immediate)
    in.soffset = bits(38, 32);
}

bool unpack_field(Field& field, unsigned select) {
  static constexpr Field kFields[] = {{0, 8}, {8, 8}, {16, 8}, {24, 8}, {0, 16}, {16, 16}, {0, 32}};
  if (select >= std::size(kFields))
    return false;
  field = kFields[select];
  return true;
}

bool unpack_sdwa(Instruction& in, Bits bits) {
  in.sdwa = true;
  in.src[0].code = bits.vgpr(32);
  for (unsigned i = 0; i < (in.encoding == kVop1 ? 1 : 2); ++i) {
    const unsigned at = 48 + 8 * i;
    Operand& source = in.src[i];
    source.sext = bits[at + 3];
    source.neg = bits[at + 4];
    source.abs = bits[at + 5];
    if (bits[at + 7])
      source.code -= code::kFirstVgpr;
    if (!unpack_field(source.field, bits(at + 2, at)) || source.code == code::kLiteral)
      return false;
  }
  if (in.encoding == kVopc) {
    if (bits[47])
      in.carry = bits(46, 40);
    return true;
  }
  in.unused = static_cast<Unused>(bits(44, 43));
  in.clamp = bits[45];
  in.omod = bits(47, 46);
  return unpack_field(in.dst.field, bits(42, 40)) && in.unused <= Unused::kPreserve;
}

void unpack_dpp(Instruction& in, Bits bits, const Target& target) {
  in.src[0].code = bits.vgpr(32);
  if (bits(8, 0) != code::kDpp) {
    in.dpp = Dpp{.control = bits.wide(63, 40),
                 .zero_fill = true,
                 .reads_inactive = bits(8, 0) == code::kDpp8Inactive,
                 .eight_lanes = true};
    return;
  }
  in.dpp = Dpp{.control = bits(48, 40),
               .row_mask = static_cast<uint8_t>(bits(63, 60)),
               .bank_mask = static_cast<uint8_t>(bits(59, 56)),
               .zero_fill = bits[51],
               .reads_inactive = target.family.dpp_has_fetch_inactive && bits[50]};
  for (unsigned i = 0; i < 2; ++i) {
    in.src[i].neg = bits[52 + 2 * i];
    in.src[i].abs = bits[53 + 2 * i];
  }
}

bool unpack_short_vector(Instruction& in, Bits bits, const Target& target) {
  in.dst.code = bits.vgpr(17);
  in.src[0].code = bits(8, 0);
  if (in.encoding != kVop1)
    in.src[1].code = bits.vgpr(9);
  if (in.src[0].code == code::kSdwa)
    return !in.opcode->is(Form::kWithLiteral) && unpack_sdwa(in, bits);
  if (in.src[0].code == code::kDpp || is_dpp8(target, in.src[0].code))
    unpack_dpp(in, bits, target);
  return !(in.dpp && in.opcode->is(Form::kWithLiteral));
}

void unpack_long_vector(Instruction& in, Bits bits) {
  const bool has_carry = in.opcode->is(Form::kWithCarryOut);
  in.dst.code = bits.vgpr(0);
  in.clamp = bits[15];
  in.carry = has_carry ? bits(14, 8) : bits(7, 0);
  for (unsigned i = 0; i < 3; ++i) {
    in.src[i].code = bits(40 + 9 * i, 32 + 9 * i);
    in.src[i].neg = bits[61 + i];
    in.src[i].abs = !has_carry && bits[8 + i];
    in.src[i].high = !has_carry && bits[11 + i];
    in.src[i].high_hi = in.encoding == kVop3p && bits[i == 2 ? 14 : 59 + i];
  }
  if (in.encoding == kVop3) {
    in.dst.high = !has_carry && bits[14];
    in.omod = bits(60, 59);
  }
}

void unpack_agpr_move(Instruction& in, uint16_t destination, uint16_t source) {
  const bool to_agpr = !in.opcode->is(Form::kFromAgpr);
  const bool from_agpr = !in.opcode->is(Form::kToAgpr);
  constexpr uint16_t kDistance = code::kFirstAgpr - code::kFirstVgpr;
  in.dst.code = destination + (to_agpr ? kDistance : 0);
  in.src[0].code = source + (from_agpr && source >= code::kFirstVgpr ? kDistance : 0);
}

void unpack_matrix(Instruction& in, Bits bits) {
  in.dst.code = bits.vgpr(0, bits[15]);
  for (unsigned i = 0; i < 3; ++i) {
    in.src[i].code = bits(40 + 9 * i, 32 + 9 * i);
    if (in.src[i].is_vector())
      in.src[i].code = bits.vgpr(32 + 9 * i, bits[i == 2 ? 15 : 59 + i]);
  }
  in.cbsz = bits(10, 8);
  in.abid = bits(14, 11);
  in.blgp = bits(63, 61);
}

void unpack_lds(Instruction& in, Bits bits, const Target& target) {
  const bool accumulator = target.has(KFDKIT_ISA_AGPR_MEMORY_OPERANDS) && bits[25];
  in.immediate = bits(15, 0);
  in.gds = bits[target.family.gds_bit];
  in.src[0].code = bits.vgpr(32, accumulator && in.gds);  // Global wave sync has its data here.
  in.src[1].code = bits.vgpr(40, accumulator);
  in.src[2].code = bits.vgpr(48, accumulator);
  in.dst.code = bits.vgpr(56, accumulator);
}

void unpack_flat(Instruction& in, Bits bits, const Target& target) {
  const bool accumulator = target.has(KFDKIT_ISA_AGPR_MEMORY_OPERANDS) && bits[55];
  const Family& family = target.family;
  const unsigned sign = family.flat_offset_bits - 1;
  in.immediate = in.encoding == kFlat ? bits(sign - 1, 0) : bits.sign_extended(sign, 0);
  in.lds = bits[13];
  in.glc = bits[16];
  in.src[0].code = bits.vgpr(32);
  in.src[1].code = bits.vgpr(40, accumulator);
  in.dst.code = bits.vgpr(56, accumulator);
  const uint16_t base = bits(54, 48);
  if (in.encoding == kScratch && family.scratch_may_have_no_address && base == 0x7f)
    in.base = code::kNull;
  else if (in.encoding != kFlat && base != family.no_scalar_address)
    in.base = base;
}

void unpack_buffer(Instruction& in, Bits bits, const Target& target) {
  in.immediate = bits(11, 0);
  in.offen = bits[12];
  in.idxen = bits[13];
  in.glc = bits[14];
  in.lds = bits[16];
  const bool accumulator = target.has(KFDKIT_ISA_AGPR_MEMORY_OPERANDS) && bits[55];
  in.tfe = bits[55] && !accumulator;
  in.src[0].code = bits.vgpr(32);
  in.dst.code = in.src[1].code = bits.vgpr(40, accumulator);
  in.base = bits(52, 48) * 4;
  in.soffset = bits(63, 56);
}

void unpack_image(Instruction& in, std::span<const uint32_t> words, const Target& target) {
  const Bits bits = first_bits(words);
  const Family& family = target.family;
  const bool accumulator = target.has(KFDKIT_ISA_AGPR_MEMORY_OPERANDS) && bits[16];
  in.glc = bits[13];
  in.tfe = bits[16] && !accumulator;
  in.src[0].code = bits.vgpr(32);
  in.dst.code = in.src[1].code = bits.vgpr(40, accumulator);
  in.base = bits(52, 48) * 4;

  ImageOperands& image = in.image;
  image.sampler = bits(57, 53) * 4;
  image.dmask = bits(11, 8);
  if (family.has_image_dim)
    image.dim = bits(5, 3);
  else
    image.da = bits[14];
  image.unorm = bits[12];
  image.r128 = family.r128_bit && bits[*family.r128_bit];
  image.a16 = family.a16_bit && bits[*family.a16_bit];
  image.d16 = bits[63];
  image.lwe = bits[17];
  for (const uint32_t word : words.subspan(2)) {
    for (unsigned shift = 0; shift < 32; shift += 8)
      image.list[image.listed++] = word >> shift;
  }
}

bool unpack(Instruction& in, std::span<const uint32_t> words, const Target& target) {
  const Bits bits = first_bits(words);
  switch (in.encoding) {
    case kSop2:
    case kSopk:
    case kSop1:
    case kSopc:
    case kSopp:
      unpack_scalar(in, bits);
      break;
    case kSmem:
      unpack_scalar_memory(in, bits, target);
      break;
    case kVop2:
    case kVop1:
    case kVopc:
      if (!unpack_short_vector(in, bits, target))
        return false;
      if (in.opcode->is(Form::kBetweenAgprs))
        unpack_agpr_move(in, in.dst.code, in.src[0].code);
      break;
    case kVop3:
    case kVop3p:
      if (in.opcode->is(Form::kMatrix))
        unpack_matrix(in, bits);
      else if (in.opcode->is(Form::kFromAgpr) || in.opcode->is(Form::kToAgpr))
        unpack_agpr_move(in, bits.vgpr(0), bits(40, 32));
      else
        unpack_long_vector(in, bits);
      return target.family.vop3_has_literals || !names_literal(bits);
    case kDs:
      unpack_lds(in, bits, target);
      break;
    case kFlat:
    case kScratch:
    case kGlobal:
      unpack_flat(in, bits, target);
      break;
    case kMubuf:
      unpack_buffer(in, bits, target);
      break;
    case kMimg:
      unpack_image(in, words, target);
      break;
    default:  // No instruction of the other encodings is implemented, so only their names matter.
      break;
  }
  return true;
}

}  // namespace

unsigned instruction_words(const Target& target, std::span<const uint32_t> words) {
  const Format* format = find_format(target, words[0]);
  const Opcode* opcode = format ? find_opcode(target, *format, first_bits(words)) : nullptr;
  if (!opcode)
    return 1;
  return format->words + (opcode->is(Form::kWithLiteral)
                              ? 1
                              : extra_words(target, format->encoding, first_bits(words)));
}

std::optional<Instruction> decode(const Target& target, std::span<const uint32_t> words) {
  const Format* format = words.empty() ? nullptr : find_format(target, words[0]);
  if (!format)
    return std::nullopt;

  Instruction in;
  in.encoding = format->encoding;
  in.opcode = find_opcode(target, *format, first_bits(words));
  in.words = instruction_words(target, words);
  if (!in.opcode || in.words > words.size())
    return std::nullopt;
  words = words.first(in.words);
  in.literal = words.back();
  if (!unpack(in, words, target))
    return std::nullopt;
  return in;
}

std::string describe_instruction(const Target& target, uint64_t address,
                                 std::span<const uint32_t> words) {
  words = words.first(std::min<size_t>(words.size(), instruction_words(target, words)));
  const std::optional<Instruction> in = decode(target, words);
  return fmt::format("{} [{:08x}] at {:#x}", in ? in->opcode->name : "unknown instruction",
                     fmt::join(words, " "), address);
}

}  // namespace kfdkit::isa
