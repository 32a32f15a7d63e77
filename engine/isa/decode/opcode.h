// SPDX-License-Identifier: MIT
#pragma once

#include <kfdkit/gpu_targets.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kfdkit::isa {

// The instruction formats, by their names in AMD's manuals.
enum class Encoding : uint8_t {
  kSop2,
  kSopk,
  kSop1,
  kSopc,
  kSopp,
  kSmem,
  kVop2,
  kVop1,
  kVopc,
  kVop3,
  kVop3p,
  kVintrp,
  kDs,
  kFlat,
  kScratch,
  kGlobal,
  kMubuf,
  kMtbuf,
  kMimg,
  kExport,
};
using enum Encoding;
inline constexpr size_t kEncodings = static_cast<size_t>(Encoding::kExport) + 1;

// One row of a table of opcodes, such as gfx9_opcodes.def.
struct Opcode {
  // Some opcodes use the fields of their encoding in a way of their own.
  enum class Form : uint8_t {
    kUsual,
    kWithLiteral,   // A 32-bit constant always follows the instruction.
    kWithCarryOut,  // In VOP3, a scalar destination takes the place of abs and op_sel.
    kMatrix,        // Broadcast fields take the place of the modifiers.
    kFromAgpr,      // In these three moves, only the opcode says which registers are AGPRs.
    kToAgpr,
    kBetweenAgprs,
  };

  struct Details {
    Form form = Form::kUsual;
    kfdkit_encoding only_on = KFDKIT_ENCODING_NONE;  // Where two families share a table.
    uint32_t group = 0;  // If not 0, only targets with this kfdkit_opcode_group have the opcode.
    // The name that lowering knows the instruction by, if this family calls it something else.
    std::string_view same_as = {};
  };

  bool is(Form form) const { return details.form == form; }
  // A name that stands for the same instruction on every target.
  std::string_view common_name() const { return details.same_as.empty() ? name : details.same_as; }

  Encoding encoding;
  uint16_t number;
  std::string_view name;  // As LLVM spells it.
  Details details = {};
};

}  // namespace kfdkit::isa
