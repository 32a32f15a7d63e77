// SPDX-License-Identifier: MIT
#include "engine/isa/decode/family.h"

#include <stdexcept>

#include "engine/isa/decode/instruction.h"

namespace kfdkit::isa {
namespace {

using enum Opcode::Form;
constexpr kfdkit_encoding kGfx8 = KFDKIT_ENCODING_GFX8;
constexpr kfdkit_encoding kGfx9 = KFDKIT_ENCODING_GFX9;

constexpr Opcode kGfx9Opcodes[] = {
#include "engine/isa/decode/gfx9_opcodes.def"
};
constexpr Opcode kGfx10Opcodes[] = {
#include "engine/isa/decode/gfx10_opcodes.def"
};

// clang-format off
constexpr Format kGfx9Formats[] = {
    // mask      match       encoding  words  opcode
    {0xfe000000, 0x7e000000, kVop1,    1,      9,  8},
    {0xfe000000, 0x7c000000, kVopc,    1,     17,  8},
    {0x80000000, 0x00000000, kVop2,    1,     25,  6},
    {0xff800000, 0xbe800000, kSop1,    1,      8,  8},
    {0xff800000, 0xbf000000, kSopc,    1,     16,  7},
    {0xff800000, 0xbf800000, kSopp,    1,     16,  7},
    {0xf0000000, 0xb0000000, kSopk,    1,     23,  5},
    {0xc0000000, 0x80000000, kSop2,    1,     23,  7},
    {0xfc000000, 0xc0000000, kSmem,    2,     18,  8},
    {0xfc000000, 0xc4000000, kExport,  2,      0,  0},
    {0xff800000, 0xd3800000, kVop3p,   2,     16,  7},
    {0xfc000000, 0xd0000000, kVop3,    2,     16, 10},
    {0xfc000000, 0xd4000000, kVintrp,  1,     16,  2},
    {0xfc000000, 0xd8000000, kDs,      2,     17,  8},
    {0xfc00c000, 0xdc000000, kFlat,    2,     18,  7},
    {0xfc00c000, 0xdc004000, kScratch, 2,     18,  7},
    {0xfc00c000, 0xdc008000, kGlobal,  2,     18,  7},
    {0xfc000000, 0xe0000000, kMubuf,   2,     18,  7},
    {0xfc000000, 0xe8000000, kMtbuf,   2,     15,  4},
    {0xfc000000, 0xf0000000, kMimg,    2,     18,  7},
};

constexpr Format kGfx10Formats[] = {
    {0xfe000000, 0x7e000000, kVop1,    1,      9,  8},
    {0xfe000000, 0x7c000000, kVopc,    1,     17,  8},
    {0x80000000, 0x00000000, kVop2,    1,     25,  6},
    {0xff800000, 0xbe800000, kSop1,    1,      8,  8},
    {0xff800000, 0xbf000000, kSopc,    1,     16,  7},
    {0xff800000, 0xbf800000, kSopp,    1,     16,  7},
    {0xf0000000, 0xb0000000, kSopk,    1,     23,  5},
    {0xc0000000, 0x80000000, kSop2,    1,     23,  7},
    {0xfc000000, 0xc8000000, kVintrp,  1,     16,  2},
    {0xff800000, 0xcc000000, kVop3p,   2,     16,  7},
    {0xfc000000, 0xd4000000, kVop3,    2,     16, 10},
    {0xfc000000, 0xd8000000, kDs,      2,     18,  8},
    {0xfc00c000, 0xdc000000, kFlat,    2,     18,  7},
    {0xfc00c000, 0xdc004000, kScratch, 2,     18,  7},
    {0xfc00c000, 0xdc008000, kGlobal,  2,     18,  7},
    {0xfc000000, 0xe0000000, kMubuf,   2,     18,  8},
    {0xfc000000, 0xe8000000, kMtbuf,   2,     16,  3, 53},
    {0xfc000000, 0xf0000000, kMimg,    2,     18,  7,  0},
    {0xfc000000, 0xf4000000, kSmem,    2,     18,  8},
    {0xfc000000, 0xf8000000, kExport,  2,      0,  0},
};
// clang-format on

constexpr Family kGfx9Family = {
    .formats = kGfx9Formats,
    .opcodes = kGfx9Opcodes,
    .first_vop2_in_vop3 = 256,
    .first_vop1_in_vop3 = 320,
    .vop3_has_literals = false,
    .has_dpp8 = false,
    .dpp_has_fetch_inactive = false,
    .smem_has_both_offsets = false,
    .gds_bit = 16,
    .flat_offset_bits = 13,
    .no_scalar_address = 0x7f,
    .scratch_may_have_no_address = false,
    .has_image_address_lists = false,
    .has_image_dim = false,
    .r128_bit = std::nullopt,
    .a16_bit = 15,
};

// gfx8 has R128 where gfx9 has A16. It also lacks some other fields of gfx9, and requires their
// bits to be zero.
constexpr Family kGfx8Family = [] {
  Family family = kGfx9Family;
  family.r128_bit = 15;
  family.a16_bit = std::optional<uint8_t>();
  return family;
}();

constexpr Family kGfx10Family = {
    .formats = kGfx10Formats,
    .opcodes = kGfx10Opcodes,
    .first_vop2_in_vop3 = 256,
    .first_vop1_in_vop3 = 384,
    .vop3_has_literals = true,
    .has_dpp8 = true,
    .dpp_has_fetch_inactive = true,
    .smem_has_both_offsets = true,
    .gds_bit = 17,
    .flat_offset_bits = 12,
    .no_scalar_address = code::kNull,
    .scratch_may_have_no_address = true,
    .has_image_address_lists = true,
    .has_image_dim = true,
    .r128_bit = 15,
    .a16_bit = 62,
};

}  // namespace

const Family& find_family(kfdkit_encoding encoding) {
  switch (encoding) {
    case KFDKIT_ENCODING_GFX8:
      return kGfx8Family;
    case KFDKIT_ENCODING_GFX9:
      return kGfx9Family;
    case KFDKIT_ENCODING_GFX10:
      return kGfx10Family;
    case KFDKIT_ENCODING_NONE:
      break;
  }
  throw std::invalid_argument("the decoder does not know the target's encoding family");
}

}  // namespace kfdkit::isa
