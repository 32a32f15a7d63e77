// SPDX-License-Identifier: MIT
//
// Surrounds a vector operation with nodes for whatever the instruction and the mode add to it.
//
// A source passes through: register indexing, DPP, SDWA or op_sel, flushing, widening, abs and neg.
// A result passes through: omod, clamp, narrowing, flushing, and insertion into its register.
// Most instructions need none of these, and become a single node.
#include "engine/isa/lower/vector_alu.h"

#include <algorithm>

#include "engine/isa/lower/cross_lane.h"
#include "engine/isa/lower/indexing.h"

namespace kfdkit::isa {
namespace {

class VectorLowering {
 public:
  VectorLowering(const VectorAlu& rule, Builder& b, const Instruction& in)
      : rule_(rule), b_(b), mode_(b.mode()), in_(in) {}

  void lower() {
    if (has(kPacked))
      return rule_.result == kF32 ? lower_packed_singles() : lower_packed_halves();
    const Value value = evaluate(operands());
    if (rule_.result != kMask)
      write(value);
  }

 private:
  using enum VectorAlu::Flags;
  using enum OperandType;
  using Value = ir::Value;
  using Operands = std::array<Operand, 3>;

  static bool is_float(OperandType type) { return type == kF16 || type == kF32 || type == kF64; }
  static bool is_short_integer(OperandType type) { return type == kU16 || type == kI16; }
  static bool is_16_bit(OperandType type) {
    return is_short_integer(type) || type == kF16 || type == kRawF16;
  }

  bool has(u32 flag) const { return (rule_.flags & flag) != 0; }
  bool is_indexing() const { return mode_.has(Mode::kIndexing); }
  bool is_short_encoding() const { return in_.encoding != kVop3 && in_.encoding != kVop3p; }

  Operands operands() const {
    Operands operands = in_.src;
    if (has(kAccumulates))
      operands[2] = {.code = in_.dst.code};
    if (has(kLiteralFactor))
      operands = {in_.src[0], {.code = code::kLiteral}, in_.src[1]};
    if (has(kLiteralAddend))
      operands[2] = {.code = code::kLiteral};
    return operands;
  }

  // Takes sources[0] through one more operation. If it is a temporary, the result replaces it.
  Value apply(Op op, const Builder::Sources& sources, ir::Rounding rounding = {}) {
    const Value& value = sources[0];
    const Value result =
        value.kind == Value::Kind::kVectorTemporary ? value : b_.vector_temporary(value.dwords);
    b_.emit(ir::Compute{.op = op, .result = result, .sources = sources, .rounding = rounding});
    return result;
  }

  Value extract(Value value, Field field, bool is_signed) {
    return apply(is_signed ? Op::kExtractI32 : Op::kExtractU32,
                 {value, ir::constant(field.shift), ir::constant(field.width)});
  }

  // Clears and then flips some bits of the value's highest dword.
  Value change_sign(Value value, u32 cleared, u32 flipped) {
    if (cleared == 0 && flipped == 0)
      return value;
    const Builder::Sources sources = {value.slice(value.dwords - 1), ir::constant(cleared),
                                      ir::constant(flipped)};
    if (value.dwords == 1)
      return apply(Op::kChangeSign, sources);
    const Value pair = b_.vector_temporary(2);
    b_.copy(pair.slice(0), value.slice(0));
    b_.emit(ir::Compute{Op::kChangeSign, pair.slice(1), sources});
    return pair;
  }

  Value flush(Value value, OperandType type) {
    const Op op = is_16_bit(type) ? Op::kFlushF16 : type == kF32 ? Op::kFlushF32 : Op::kFlushF64;
    return apply(op, {value});
  }
  // In a mixed-precision instruction, kFlushes covers only f32. The mode decides for f16.
  bool always_flushes(OperandType type) const {
    return has(kFlushes) && !(has(kMixed) && type == kF16);
  }
  bool never_flushes() const {
    return has(kMinMax) && b_.target().has(KFDKIT_ISA_MIN_MAX_KEEP_DENORMALS);
  }

  Value fetch(const Operand& operand, OperandType type, unsigned slot) {
    Value value = b_.operand(operand.code, type, in_.literal);
    if (operand.is_vector() && is_indexing())
      value = read_indexed(b_, value, index_of_operand(b_, slot));
    if (slot == 0 && in_.dpp)
      value = apply_dpp(b_, *in_.dpp, value);
    return value;
  }

  // In VOP3P, the bit for abs negates the upper half.
  Value read_pair(const Operand& operand, OperandType type, unsigned slot) {
    Value value = fetch(operand, type, slot);
    if (operand.high || !operand.high_hi) {
      const Value low = extract_field(b_, value, operand.high ? kHighHalf : kLowHalf);
      const Value high = extract_field(b_, value, operand.high_hi ? kHighHalf : kLowHalf);
      value = apply(Op::kPackHalves, {low, high});
    }
    return change_sign(value, 0, (operand.neg ? 1U << 15 : 0) | (operand.abs ? 1U << 31 : 0));
  }

  Value read(const Operand& operand, OperandType type, unsigned slot) {
    if (has(kPairs) && slot < 2)
      return read_pair(operand, type, slot);
    if (has(kMixed) && operand.high_hi)
      type = kF16;
    if ((dwords_of(type) == 2 && in_.sdwa) ||
        ((is_short_integer(type) || type == kI64) && (operand.abs || operand.neg)))
      refuse("its operands cannot have these modifiers");

    Value value = fetch(operand, type, slot);
    if (operand.field.width != 32)
      value = extract(value, operand.field, operand.sext);
    if (is_short_integer(type) || (is_16_bit(type) && operand.high))
      value = extract(value, operand.high ? kHighHalf : kLowHalf, type == kI16);
    if ((is_float(type) || type == kRawF16) && !has(kRawSources) && !never_flushes() &&
        (always_flushes(type) || mode_.flushes_inputs(type == kF32)))
      value = flush(value, type);
    if (type == kF16)
      value = apply(Op::kF16ToF32, {value});
    if (has(kMinMax) && !mode_.has(Mode::kIeee))
      value = apply(type == kF64 ? Op::kQuietF64 : Op::kQuietF32, {value});
    const u32 sign = type == kRawF16 ? 1U << 15 : 1U << 31;
    return change_sign(value, operand.abs ? sign : 0, operand.neg ? sign : 0);
  }

  // For floats and 16-bit integers, finish() applies the clamp modifier. Other integers need an
  // operation that saturates by itself.
  Op operation() const {
    if (!in_.clamp || is_float(rule_.result) || is_float(rule_.sources[0]))
      return rule_.op;
    if (!rule_.saturating && !is_short_integer(rule_.result) && rule_.result != kMask)
      refuse("it does not support clamp");
    return rule_.saturating.value_or(rule_.op);
  }

  ir::Rounding rounding() const {
    if (!is_float(rule_.result) && !has(kRoundsToInteger))
      return ir::Rounding::kNearestEven;
    return static_cast<ir::Rounding>(mode_.rounding(rule_.result == kF32 || has(kRoundsToInteger)));
  }

  Value flag_result() {
    if (!has(kWritesExec))
      return b_.lane_mask_result(in_.carry);
    if (in_.dpp)
      refuse("it has no DPP form");
    if (!b_.target().has(KFDKIT_ISA_CMPX_WRITES_ONLY_EXEC))
      b_.defer(Builder::scalar_copy(b_.lane_mask_result(in_.carry), b_.exec()));
    return b_.exec();
  }

  // Returns the temporary that the last node wrote, or nothing for a comparison.
  Value evaluate(const Operands& operands) {
    ir::Compute node = {.op = operation(), .inverts_flag = has(kInverted), .rounding = rounding()};
    for (unsigned slot = 0; slot < rule_.sources.size(); ++slot) {
      const OperandType type = rule_.sources[slot];
      if (type == kMask) {
        const bool reads_vcc = is_short_encoding() || has(kReadsVcc);
        node.sources[slot] =
            b_.uniform(reads_vcc ? code::kVcc : operands[slot].code, kMask, in_.literal);
      } else if (type != kNone) {
        node.sources[slot] = read(operands[slot], type, slot);
      }
    }
    if (has(kSwapped))
      std::swap(node.sources[0], node.sources[1]);
    if (has(kHalfDot))
      node.sources[3] = ir::constant(b_.target().has(KFDKIT_ISA_DOT_FLUSHES_HALVES));
    if (signature_of(node.op).has_flag)
      node.flag = flag_result();
    if (rule_.result != kMask)
      node.result = b_.vector_temporary(dwords_of(rule_.result));
    b_.emit(node);
    return finish(node.result);
  }

  Value finish(Value value) {
    const OperandType type = rule_.result;
    if (in_.clamp && is_short_integer(type))
      return apply(type == kU16 ? Op::kSaturateToU16 : Op::kSaturateToI16, {value});
    if (!is_float(type))
      return value;

    // The hardware ignores omod in IEEE mode, and in a mode that keeps denormal results.
    const bool flushes = mode_.flushes_outputs(type == kF32);
    const bool scales = in_.omod != 0 && flushes && !mode_.has(Mode::kIeee);
    if (scales)
      value = apply(type == kF64 ? Op::kOutputScaleF64 : Op::kOutputScaleF32,
                    {value, ir::constant(in_.omod)}, rounding());
    if (in_.clamp)
      value = apply(type == kF64 ? Op::kClampF64 : Op::kClampF32,
                    {value, ir::constant(mode_.has(Mode::kDx10Clamp))});
    if (type == kF16)
      value =
          apply(Op::kF32ToF16, {value, ir::constant(mode_.has(Mode::kHalfSaturates))}, rounding());
    if (never_flushes() && !scales)
      return value;
    return flushes || always_flushes(type) ? flush(value, type) : value;
  }

  bool keeps_other_half() const {
    const Target& target = b_.target();
    return target.has(KFDKIT_ISA_ALL_KEEP_HIGH_HALF) ||
           (target.has(KFDKIT_ISA_SOME_KEEP_HIGH_HALF) && has(kKeepsHighHalf));
  }

  void write(Value value) {
    constexpr unsigned kResultSlot = 3;

    const Value result = b_.vector_registers(in_.dst.code, value.dwords);
    Field field = in_.dst.field;
    Unused unused = in_.unused;
    if (is_16_bit(rule_.result) && field.width == 32) {
      const bool high = in_.dst.high || has(kToHighHalf);
      field = high ? kHighHalf : kLowHalf;
      unused = high || (keeps_other_half() && !in_.sdwa) ? Unused::kPreserve : Unused::kZero;
    }

    if (field.width != 32) {
      if (value.dwords == 2)
        refuse("its result cannot have these modifiers");
      Value old = unused == Unused::kPreserve ? result : ir::constant(0);
      if (old == result && is_indexing())
        old = read_indexed(b_, result, index_of_operand(b_, kResultSlot));
      const Value shift = ir::constant(field.shift);
      const Value width = ir::constant(field.width);
      value = unused == Unused::kSignExtend ? apply(Op::kInsertSigned, {value, shift, width})
                                            : apply(Op::kInsert, {value, old, shift, width});
    }
    if (is_indexing())
      write_indexed(b_, result, index_of_operand(b_, kResultSlot), value);
    else
      b_.redirect(result);
  }

  // The operands of one half of a packed instruction, as if it were an instruction of its own.
  Operands operands_of_half(bool upper) const {
    if (is_indexing() || in_.dpp || in_.sdwa)
      refuse("a packed operation cannot be indexed, and has no DPP or SDWA form");
    Operands halves = operands();
    for (Operand& operand : halves) {
      if (upper) {
        operand.high = operand.high_hi || is_short_encoding();
        operand.neg = operand.abs;
      }
      operand.abs = false;
    }
    return halves;
  }

  void lower_packed_halves() {
    const Value low = evaluate(operands_of_half(false));
    const Value high = evaluate(operands_of_half(true));
    b_.emit(ir::Compute{Op::kPackHalves, b_.vector_registers(in_.dst.code), {low, high}});
  }

  void lower_packed_singles() {
    std::array halves = {operands_of_half(false), operands_of_half(true)};
    for (Operands& half : halves) {
      for (Operand& operand : half)
        operand.code = dword_of_pair(operand.code, operand.high);
    }
    const Value result = b_.vector_registers(in_.dst.code, 2);
    // If the upper half reads the register of the lower result, that result has to wait.
    const bool overlaps = std::ranges::count(halves[1], in_.dst.code, &Operand::code) != 0;
    const Value low = evaluate(halves[0]);
    if (!overlaps)
      b_.redirect(result.slice(0));
    evaluate(halves[1]);
    b_.redirect(result.slice(1));
    if (overlaps)
      b_.copy(result.slice(0), low);
  }

  const VectorAlu& rule_;
  Builder& b_;
  const Mode mode_;
  const Instruction& in_;
};

}  // namespace

void lower(const VectorAlu& rule, Builder& b, const Instruction& in) {
  VectorLowering(rule, b, in).lower();
}

void lower_packed_move(Builder& b, const Instruction& in) {
  if (b.mode().has(Mode::kIndexing))
    refuse("a packed operation cannot be indexed");
  const ir::Value pair = b.vector_temporary(2);
  for (unsigned i = 0; i < 2; ++i) {
    const unsigned source = dword_of_pair(in.src[i].code, in.src[i].high);
    b.copy(pair.slice(i), b.operand(source, OperandType::kB32));
  }
  b.copy(b.vector_registers(in.dst.code, 2), pair);
}

void lower_swap(Builder& b, const Instruction& in) {
  refuse_dpp_and_sdwa(in);
  const ir::Value first = b.vector_registers(in.dst.code);
  const ir::Value second = b.vector_registers(in.src[0].code);
  const ir::Value kept = b.compute_vector(Op::kCopyB32, {first});
  b.copy(first, second);
  b.copy(second, kept);
}

}  // namespace kfdkit::isa
