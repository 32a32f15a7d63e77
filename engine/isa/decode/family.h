// SPDX-License-Identifier: MIT
//
// An encoding family is a set of targets that lay out their instructions alike, such as all of
// gfx9. This file has all that the decoder needs to know about one. Bits are numbered across the
// first two words of an instruction.
#pragma once

#include <optional>
#include <span>

#include "engine/isa/decode/opcode.h"

namespace kfdkit::isa {

// How to recognise an encoding, and where its opcode is.
struct Format {
  uint32_t mask;
  uint32_t match;  // What the bits of the first word under `mask` must be.
  Encoding encoding;
  uint8_t words;  // Without a literal or another extension.
  uint8_t opcode_first;
  uint8_t opcode_width;
  std::optional<uint8_t> opcode_top_bit = std::nullopt;  // One more bit, apart from the others.
};

struct Family {
  std::span<const Format> formats;  // The first match counts.
  std::span<const Opcode> opcodes;

  // VOP3 can encode the instructions of the short vector encodings too. VOPC's come first.
  unsigned first_vop2_in_vop3;
  unsigned first_vop1_in_vop3;
  bool vop3_has_literals;
  bool has_dpp8;
  bool dpp_has_fetch_inactive;

  // SMEM always has both an immediate and a register offset. Otherwise two bits choose them.
  bool smem_has_both_offsets;
  uint8_t gds_bit;
  uint8_t flat_offset_bits;    // With the sign, which only scratch and global instructions use.
  uint16_t no_scalar_address;  // The value of SADDR that selects a vector address.
  bool scratch_may_have_no_address;  // With SADDR 0x7f, the offset alone is the address.
  bool has_image_address_lists;      // MIMG may list its address registers in further words.
  bool has_image_dim;                // MIMG gives the type of image, in place of the DA bit.
  std::optional<uint8_t> r128_bit;
  std::optional<uint8_t> a16_bit;
};

// Throws std::invalid_argument for a family that the decoder does not know.
const Family& find_family(kfdkit_encoding encoding);

}  // namespace kfdkit::isa
