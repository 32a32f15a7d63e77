// SPDX-License-Identifier: MIT
//
// Appends the IR nodes of one instruction to a block. Every operand code passes through here on its
// way to an ir::Value, and is refused unless all of its registers lie in the register file.
#pragma once

#include <span>
#include <vector>

#include "engine/isa/decode/instruction.h"
#include "engine/isa/decode/target.h"
#include "engine/isa/ir/node.h"
#include "engine/isa/lower/operand_type.h"
#include "engine/isa/wave_state.h"

namespace kfdkit::isa {

// What the IR of an instruction depends on, apart from its words and its address.
struct LoweringContext {
  const Target& target;
  Mode mode;
  unsigned lanes;
};

// Thrown for an instruction that is malformed or not supported. The catcher adds its name.
struct Refusal {
  const char* reason;
};
[[noreturn]] void refuse(const char* reason);
void refuse_dpp_and_sdwa(const Instruction& in);

class Builder {
 public:
  using Sources = std::array<ir::Value, kMaxArguments>;

  Builder(const LoweringContext& context, u64 address, std::vector<ir::Node>& nodes)
      : context_(context), address_(address), nodes_(nodes) {}

  const Target& target() const { return context_.target; }
  Mode mode() const { return context_.mode; }
  unsigned lanes() const { return context_.lanes; }
  u64 address() const { return address_; }

  void emit(const ir::Node& node) { nodes_.push_back(node); }
  // Emits a node after all others of the instruction, except for one that ends the block.
  void defer(const ir::Node& node) { deferred_.push_back(node); }
  // Emits the deferred nodes, and verifies all nodes of the instruction.
  void finish();

  // Operands. `literal` is the instruction's, in case the code asks for it.
  ir::Value scalar_registers(unsigned code, unsigned dwords = 1);
  ir::Value vector_registers(unsigned code, unsigned dwords = 1);
  ir::Value uniform(unsigned code, OperandType type, u32 literal = 0);  // SGPRs or a constant.
  ir::Value operand(unsigned code, OperandType type, u32 literal = 0);  // Those, or VGPRs.
  ir::Value scalar_result(unsigned code, unsigned dwords = 1);
  ir::Value lane_mask_result(unsigned code);

  // Registers that instructions use without naming them.
  ir::Value exec() const { return ir::sgpr(code::kExec, mask_dwords()); }
  ir::Value vcc() const { return ir::sgpr(code::kVcc, mask_dwords()); }
  static ir::Value m0() { return ir::sgpr(code::kM0); }

  ir::Value scalar_temporary(unsigned dwords = 1);
  ir::Value vector_temporary(unsigned dwords = 1);

  // Emit an operation that has no flag, and return its result, which is a new temporary.
  ir::Value compute_scalar(Op op, const Sources& sources);
  ir::Value compute_vector(Op op, const Sources& sources);
  // Makes the last node, a Compute or an Access, write to `result` instead of its temporary.
  void redirect(ir::Value result);
  void copy(ir::Value to, ir::Value from);
  static ir::Compute scalar_copy(ir::Value to, ir::Value from);

  // The operand codes of all the registers that the instruction has named so far.
  std::span<const uint16_t> named_registers() const { return named_; }
  // Makes a named register behave as one that the wave was not given does on a GPU: the instruction
  // finds the value of v0 or s0 in it, and what it writes there is never seen.
  void treat_as_missing(unsigned code);

 private:
  unsigned mask_dwords() const { return lanes() / 32; }
  ir::Value condition(unsigned code);
  void name_registers(unsigned code, unsigned count);

  const LoweringContext context_;
  const u64 address_;
  std::vector<ir::Node>& nodes_;
  const size_t first_node_ = nodes_.size();  // Of this instruction.
  std::vector<ir::Node> deferred_;
  std::vector<uint16_t> named_;
  unsigned scalar_temporaries_ = 0;
  unsigned vector_temporaries_ = 0;
};

// These two emit the vector operations that read and write a field of a dword.
ir::Value extract_field(Builder& b, ir::Value value, Field field, bool is_signed = false);
ir::Value insert_field(Builder& b, ir::Value value, ir::Value into, Field field);

inline constexpr Field kLowHalf = {0, 16};
inline constexpr Field kHighHalf = {16, 16};

}  // namespace kfdkit::isa
