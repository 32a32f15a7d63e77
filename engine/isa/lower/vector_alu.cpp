// SPDX-License-Identifier: MIT
//
// Surrounds a VectorOperation with the steps for whatever the instruction and the mode add to it.
//
// A source passes through: register indexing, DPP, SDWA or op_sel, flushing, widening, abs and neg.
// A result passes through: omod, clamp, narrowing, flushing, and insertion into its register.
// Most instructions need none of these, and become a single step.
#include <xmmintrin.h>

#include <algorithm>

#include "engine/isa/lower/cross_lane.h"
#include "engine/isa/lower/repertoire.h"

namespace kfdkit::isa {
namespace {

using enum VectorOperation::Flags;

constexpr Field kLowHalf = {0, 16};
constexpr Field kUpperHalf = {16, 16};

bool is_one_of(char type, std::string_view types) { return types.find(type) != types.npos; }
bool is_float(char type) { return is_one_of(type, "hfd"); }
bool is_16_bit(char type) { return is_one_of(type, "huir"); }

// The parameter is a rounding mode, as the MODE register has it.
void set_rounding(Wave&, const Step& step) {
  static constexpr unsigned kHostModes[] = {_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN,
                                            _MM_ROUND_TOWARD_ZERO};
  _MM_SET_ROUNDING_MODE(kHostModes[step.parameter]);
}

class VectorLowering {
 public:
  VectorLowering(const VectorOperation& operation, Builder& b, const Instruction& in)
      : operation_(operation), b_(b), alu_(b.alu()), mode_(b.mode()), in_(in) {
    const std::string_view types = operation.types;
    result_type_ = types.front();
    has_flags_ = types.substr(0, types.find(':')).ends_with('c');
    source_types_ = types.substr(types.find(':') + 1);
  }

  void lower() {
    if (has(kPacked))
      return result_type_ == 'f' ? lower_packed_singles() : lower_packed_halves();
    if (is_plain_move()) {
      return b_.emit({.run = alu_.splat,
                      .dst = b_.vector_registers(in_.dst.code),
                      .scalar = {b_.scalar(in_.src[0].code, 'b', in_.literal)}});
    }
    const unsigned value = evaluate(operands());
    if (result_type_ != 'c')
      write(value);
  }

 private:
  using Operands = std::array<Operand, 3>;

  bool has(u32 flag) const { return (operation_.flags & flag) != 0; }
  bool is_indexing() const { return mode_.has(Mode::kIndexing); }
  bool is_short() const {
    return in_.encoding != Encoding::kVop3 && in_.encoding != Encoding::kVop3p;
  }

  bool is_plain_move() const {
    const Operand& source = in_.src[0];
    return operation_.kernel == alu_.copy && result_type_ == 'b' && !source.is_vector() &&
           !source.neg && !source.abs && !in_.sdwa && !is_indexing();
  }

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

  // The next stage of a value. One that is in a temporary of ours stays there.
  unsigned apply(Handler run, unsigned value, u32 parameter = 0, unsigned rows = 1) {
    return apply({.run = run, .src = {value}, .parameter = parameter}, rows);
  }
  unsigned apply(Step step, unsigned rows = 1) {
    if (step.src[0] < row::kFirstTemporary || step.src[0] >= row::kSpare)
      return b_.compute(step, rows);
    step.dst = step.src[0];
    step.forced = kAllLanes;
    b_.emit(step);
    return step.dst;
  }

  unsigned extract(unsigned value, Field field, bool is_signed) {
    return apply(is_signed ? alu_.extract_signed : alu_.extract_unsigned, value,
                 field_parameter(field));
  }

  unsigned change_sign(unsigned value, unsigned rows, u32 cleared, u32 flipped) {
    if (cleared == 0 && flipped == 0)
      return value;
    Step step = {.run = alu_.set_sign,
                 .src = {value + rows - 1},
                 .parameter = cleared,
                 .scalar = {Scalar{.constant = flipped}}};
    if (rows == 1)
      return apply(step);
    const unsigned pair = b_.compute({.run = alu_.copy, .src = {value}}, 2);
    step.dst = pair + 1;
    b_.emit(step);
    return pair;
  }

  unsigned flush(unsigned value, char type) {
    const Handler run = is_16_bit(type) ? alu_.flush16 : type == 'f' ? alu_.flush32 : alu_.flush64;
    return apply(run, value, 0, dwords_of(type));
  }
  // Mixed-precision operations leave f16 to the mode.
  bool always_flushes(char type) const { return has(kFlushes) && !(has(kMixed) && type == 'h'); }
  bool never_flushes() const { return has(kOrders) && b_.target().has(kMinMaxKeepDenormals); }

  unsigned fetch(const Operand& operand, char type, unsigned slot) {
    unsigned value = b_.vector(operand.code, type, in_.literal);
    if (operand.is_vector() && is_indexing())
      value = emit_indexed_read(b_, slot, value, dwords_of(type));
    if (slot == 0 && in_.dpp)
      value = emit_dpp(b_, *in_.dpp, value, dwords_of(type));
    return value;
  }

  unsigned read_pair(const Operand& operand, char type, unsigned slot) {
    unsigned value = fetch(operand, type, slot);
    if (operand.high || !operand.high_hi) {
      const auto half = [&](bool high) {
        return b_.compute({.run = alu_.extract_unsigned,
                           .src = {value},
                           .parameter = field_parameter(high ? kUpperHalf : kLowHalf)});
      };
      value = b_.compute({.run = alu_.pack, .src = {half(operand.high), half(operand.high_hi)}});
    }
    return change_sign(value, 1, 0, (operand.neg ? 1U << 15 : 0) | (operand.abs ? 1U << 31 : 0));
  }

  unsigned read(const Operand& operand, char type, unsigned slot) {
    if (has(kPairs) && slot < 2)
      return read_pair(operand, type, slot);
    if (has(kMixed) && operand.high_hi)
      type = 'h';
    const unsigned rows = dwords_of(type);
    if ((rows == 2 && in_.sdwa) || (is_one_of(type, "uiI") && (operand.abs || operand.neg)))
      refuse("its operands cannot have these modifiers");

    unsigned value = fetch(operand, type, slot);
    if (operand.field.width != 32)
      value = extract(value, operand.field, operand.sext);
    if (is_one_of(type, "ui") || (is_16_bit(type) && operand.high))
      value = extract(value, operand.high ? kUpperHalf : kLowHalf, type == 'i');
    if ((is_float(type) || type == 'r') && !has(kRawSources) && !never_flushes() &&
        (always_flushes(type) || mode_.flushes_inputs(type == 'f')))
      value = flush(value, type);
    if (type == 'h')
      value = apply(alu_.widen, value);
    if (has(kOrders) && !mode_.has(Mode::kIeee))
      value = apply(type == 'd' ? alu_.quiet64 : alu_.quiet32, value, 0, rows);
    const u32 sign = type == 'r' ? 1U << 15 : 1U << 31;
    return change_sign(value, rows, operand.abs ? sign : 0, operand.neg ? sign : 0);
  }

  Handler kernel() const {
    if (!in_.clamp || is_float(result_type_) || is_float(source_types_.front()))
      return operation_.kernel;
    if (operation_.saturating)
      return operation_.saturating;
    if (!is_one_of(result_type_, "uic"))
      refuse("it does not support clamp");
    return operation_.kernel;
  }

  unsigned rounding() const {
    if (has(kRoundsToInteger))
      return mode_.rounding(true);
    return is_float(result_type_) ? mode_.rounding(result_type_ == 'f') : 0;
  }

  unsigned flags_result() {
    if (!has(kWritesExec))
      return b_.lane_mask_result(in_.carry);
    if (in_.dpp)
      refuse("it has no DPP form");
    if (!b_.target().has(kCmpxWritesOnlyExec))
      b_.defer({.run = move_scalar<u64>,
                .sdst = b_.lane_mask_result(in_.carry),
                .scalar = {Scalar{code::kExec}}});
    return code::kExec;
  }

  // Returns the temporary that the last step wrote.
  unsigned evaluate(const Operands& operands) {
    Step step = {.run = kernel(),
                 .parameter = has(kHalfDot) ? b_.target().has(kDotFlushesHalves) : has(kInverted)};
    for (unsigned slot = 0; slot < source_types_.size(); ++slot) {
      if (source_types_[slot] != 'c')
        step.src[slot] = read(operands[slot], source_types_[slot], slot);
      else if (is_short() || has(kReadsVcc))
        step.scalar[1] = b_.lane_mask(code::kVcc);
      else
        step.scalar[1] = b_.lane_mask(operands[slot].code, in_.literal);
    }
    if (has(kSwapped))
      std::swap(step.src[0], step.src[1]);
    b_.absorb_splat(step);
    if (has_flags_)
      step.sdst = flags_result();

    if (rounding() != 0) {
      b_.emit({.run = set_rounding, .parameter = rounding()});
      b_.defer({set_rounding});
    }
    return finish(b_.compute(step, dwords_of(result_type_)));
  }

  unsigned finish(unsigned value) {
    const char type = result_type_;
    if (in_.clamp && is_one_of(type, "ui"))
      return apply(type == 'u' ? alu_.saturate_unsigned : alu_.saturate_signed, value);
    if (!is_float(type))
      return value;

    const unsigned rows = dwords_of(type);
    const bool flushes = mode_.flushes_outputs(type == 'f');
    const bool scales = in_.omod != 0 && flushes && !mode_.has(Mode::kIeee);
    if (scales)
      value = apply(type == 'd' ? alu_.scale64 : alu_.scale32, value, in_.omod, rows);
    if (in_.clamp)
      value = apply(type == 'd' ? alu_.clamp64 : alu_.clamp32, value, mode_.has(Mode::kDx10Clamp),
                    rows);
    if (type == 'h')
      value = apply(alu_.narrow, value, mode_.has(Mode::kHalfSaturates));
    if (never_flushes() && !scales)
      return value;
    return flushes || always_flushes(type) ? flush(value, type) : value;
  }

  bool keeps_other_half() const {
    const Target& target = b_.target();
    return target.has(kAllKeepHighHalf) || (target.has(kSomeKeepHighHalf) && has(kKeepsHighHalf));
  }

  void write(unsigned value) {
    const unsigned rows = dwords_of(result_type_);
    const unsigned result = b_.vector_registers(in_.dst.code, rows);
    Field field = in_.dst.field;
    Unused unused = in_.unused;
    if (is_16_bit(result_type_) && field.width == 32) {
      const bool high = in_.dst.high || has(kHighHalf);
      field = high ? kUpperHalf : kLowHalf;
      unused = high || (keeps_other_half() && !in_.sdwa) ? Unused::kPreserve : Unused::kZero;
    }

    if (field.width != 32) {
      if (rows == 2)
        refuse("its result cannot have these modifiers");
      unsigned old = unused == Unused::kPreserve ? result : row::kZero;
      if (old == result && is_indexing())
        old = emit_indexed_read(b_, kIndexedResult, result, 1);
      value = apply({.run = unused == Unused::kSignExtend ? alu_.insert_signed : alu_.insert,
                     .src = {value, old},
                     .parameter = field_parameter(field)});
    }
    if (is_indexing())
      emit_indexed_write(b_, kIndexedResult, result, value, rows);
    else
      b_.redirect(result);
  }

  // The operands of one half of a packed operation, as if it were an operation of its own.
  Operands operands_of_half(bool upper) const {
    if (is_indexing() || in_.dpp || in_.sdwa)
      refuse("a packed operation cannot be indexed, and has no DPP or SDWA form");
    Operands halves = operands();
    for (Operand& operand : halves) {
      if (upper) {
        operand.high = operand.high_hi || is_short();
        operand.neg = operand.abs;
      }
      operand.abs = false;
    }
    return halves;
  }

  void lower_packed_halves() {
    const unsigned low = evaluate(operands_of_half(false));
    const unsigned high = evaluate(operands_of_half(true));
    b_.emit({.run = alu_.pack, .dst = b_.vector_registers(in_.dst.code), .src = {low, high}});
  }

  void lower_packed_singles() {
    std::array halves = {operands_of_half(false), operands_of_half(true)};
    for (Operands& half : halves) {
      for (Operand& operand : half)
        operand.code = dword_of_pair(operand.code, operand.high);
    }
    const unsigned result = b_.vector_registers(in_.dst.code, 2);
    const bool overlaps = std::ranges::count(halves[1], in_.dst.code, &Operand::code) != 0;
    const unsigned low = evaluate(halves[0]);
    if (!overlaps)
      b_.redirect(result);
    evaluate(halves[1]);
    b_.redirect(result + 1);
    if (overlaps)
      b_.copy(result, low);
  }

  const VectorOperation& operation_;
  Builder& b_;
  const VectorAlu& alu_;
  const Mode mode_;
  const Instruction& in_;
  char result_type_;
  bool has_flags_;
  std::string_view source_types_;
};

void add_vector(Repertoire& repertoire, std::string_view names, const VectorOperation& operation) {
  repertoire.add(names, [operation](Builder& b, const Instruction& in) {
    VectorLowering(operation, b, in).lower();
  });
}

void add_operations(Repertoire& repertoire, std::span<const VectorOperation> operations) {
  for (const VectorOperation& operation : operations) {
    for (const std::string& name : expand_names(operation.names)) {
      VectorOperation named = operation;
      named.flags |= name.starts_with("v_pk_") ? kPacked : 0U;
      add_vector(repertoire, name, named);
    }
  }
}

void add_comparison(Repertoire& repertoire, const std::string& suffix, const char* types,
                    Handler kernel, u32 flags) {
  add_vector(repertoire, "v_cmp_" + suffix, {"", types, kernel, flags});
  add_vector(repertoire, "v_cmpx_" + suffix, {"", types, kernel, flags | kWritesExec});
}

void add_comparisons(Repertoire& repertoire, const std::string& type_name, const char* types,
                     const Comparisons& base) {
  struct Relation {
    const char* name;
    const char* opposite;
    Handler kernel;
    u32 flags = 0;
  };
  const Handler never = repertoire.host().alu.never;
  const Relation integer[] = {{"f", "t", never},
                              {"lt", "ge", base.less},
                              {"gt", "le", base.less, kSwapped},
                              {"eq", "ne", base.equal}};
  const Relation real[] = {{"f", "tru", never},
                           {"lt", "nlt", base.less},
                           {"gt", "ngt", base.less, kSwapped},
                           {"eq", "neq", base.equal},
                           {"le", "nle", base.less_or_equal},
                           {"ge", "nge", base.less_or_equal, kSwapped},
                           {"lg", "nlg", base.less_or_greater},
                           {"u", "o", base.unordered}};
  using Relations = std::span<const Relation>;
  for (const auto& [name, opposite, kernel, flags] : base.unordered ? Relations(real) : integer) {
    add_comparison(repertoire, name + type_name, types, kernel, flags);
    add_comparison(repertoire, opposite + type_name, types, kernel, flags | kInverted);
  }
}

void lower_move_pair(Builder& b, const Instruction& in) {
  if (b.mode().has(Mode::kIndexing))
    refuse("a packed operation cannot be indexed");
  const unsigned pair = b.temporary(2);
  for (unsigned i = 0; i < 2; ++i) {
    const unsigned value = b.vector(dword_of_pair(in.src[i].code, in.src[i].high), 'b');
    b.emit({.run = b.alu().copy, .dst = pair + i, .src = {value}, .forced = kAllLanes});
  }
  b.copy(b.vector_registers(in.dst.code, 2), pair, 2);
}

}  // namespace

void add_vector_alu(Repertoire& repertoire) {
  const VectorAlu& alu = repertoire.host().alu;
  add_operations(repertoire, alu.operations);
  add_operations(repertoire, lanewise_operations());
  repertoire.add("v_pk_mov_b32", lower_move_pair);

  add_comparisons(repertoire, "_i16", "c:ii", alu.signed32);
  add_comparisons(repertoire, "_u16", "c:uu", alu.unsigned32);
  add_comparisons(repertoire, "_i32", "c:bb", alu.signed32);
  add_comparisons(repertoire, "_u32", "c:bb", alu.unsigned32);
  add_comparisons(repertoire, "_i64", "c:II", alu.signed64);
  add_comparisons(repertoire, "_u64", "c:BB", alu.unsigned64);
  add_comparisons(repertoire, "_f16", "c:hh", alu.float32);
  add_comparisons(repertoire, "_f32", "c:ff", alu.float32);
  add_comparisons(repertoire, "_f64", "c:dd", alu.float64);
  add_comparison(repertoire, "class_f16", "c:rb", alu.class16, kRawSources);
  add_comparison(repertoire, "class_f32", "c:fb", alu.class32, kRawSources);
  add_comparison(repertoire, "class_f64", "c:db", alu.class64, kRawSources);
}

}  // namespace kfdkit::isa
