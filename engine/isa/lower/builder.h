// SPDX-License-Identifier: MIT
//
// Appends the steps of one instruction to a block. Every operand code passes through here on its
// way to a row or a scalar register, and is refused unless all of it lies in the register file.
#pragma once

#include <vector>

#include "engine/isa/decode/target.h"
#include "engine/isa/host/host.h"

namespace kfdkit::isa {

// What lowered code depends on, apart from its words and its address.
struct Variant {
  const Target& target;
  const Host& host;
  Mode mode;
  bool wave32;
};

[[noreturn]] void refuse(const char* reason);

// For the letters of VectorOperation::types.
inline unsigned dwords_of(char type) { return type == 'B' || type == 'I' || type == 'd' ? 2 : 1; }

class Builder {
 public:
  Builder(const Variant& variant, std::vector<Step>& steps, u64 address, unsigned word);

  const Target& target() const { return variant_.target; }
  const VectorAlu& alu() const { return variant_.host.alu; }
  const Host& host() const { return variant_.host; }
  Mode mode() const { return variant_.mode; }
  unsigned lanes() const { return variant_.wave32 ? 32 : 64; }
  u64 address() const { return address_; }

  void emit(Step step);
  // The step follows all those that are emitted.
  void defer(Step step) { deferred_.push_back(step); }
  // The instruction may change the program counter, the mode or the state of its wave.
  void end_block() { ends_block_ = true; }
  // Returns whether the block ends.
  bool finish();

  // The operand codes of all the registers that the instruction has used so far.
  std::span<const uint16_t> named_registers() const { return named_; }
  // The instruction finds v0 or s0 in that register, and whatever it writes there is never seen.
  void treat_as_missing(unsigned code);

  unsigned scalar_registers(unsigned code, unsigned dwords);
  // `type` says what a constant means.
  Scalar scalar(unsigned code, char type, u32 literal = 0);
  unsigned scalar_result(unsigned code, unsigned dwords);
  unsigned scalar_temporary(unsigned dwords = 2);
  // These have a bit for each lane of the wave, but steps always see 64.
  Scalar lane_mask(unsigned code, u32 literal = 0);
  unsigned lane_mask_result(unsigned code);

  unsigned vector_registers(unsigned code, unsigned rows = 1);
  unsigned temporary(unsigned rows = 1);
  // Rows that hold the operand in every lane. They must not be written.
  unsigned vector(unsigned code, char type, u32 literal = 0);
  unsigned splat(Scalar value, unsigned rows = 1);

  // Emits the step with a new temporary as its result, and returns that.
  unsigned compute(Step step, unsigned rows = 1);
  // If the last steps only spread a scalar for `step`, and it can read that itself, removes them.
  void absorb_splat(Step& step);
  // Has the last step, which must honour EXEC, put its result in `row` instead.
  void redirect(unsigned row);
  void copy(unsigned to, unsigned from, unsigned rows = 1);

 private:
  u64 absent_lanes() const { return variant_.wave32 ? kAllLanes << 32 : 0; }
  Scalar condition(Handler test, unsigned index);
  void join_additions();
  void name_registers(unsigned code, unsigned count);

  const Variant& variant_;
  std::vector<Step>& steps_;
  std::vector<Step> deferred_;
  std::vector<uint16_t> named_;
  const u64 address_;
  const unsigned word_;
  const size_t first_step_ = steps_.size();  // Of this instruction.
  unsigned next_row_ = row::kFirstTemporary;
  unsigned next_scalar_ = sgpr::kFirstTemporary;
  bool ends_block_ = false;
};

// Steps that several families share. The first copies scalar[0] to sdst.
template <class T>
void move_scalar(Wave& wave, const Step& step) {
  wave.write(step.sdst, wave.read<T>(step.scalar[0]));
}
void fence(Wave& wave, const Step& step);

}  // namespace kfdkit::isa
