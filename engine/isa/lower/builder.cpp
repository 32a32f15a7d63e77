// SPDX-License-Identifier: MIT
#include "engine/isa/lower/builder.h"

#include <algorithm>
#include <atomic>

namespace kfdkit::isa {
namespace {

u64 inline_float(unsigned index, char type) {
  // The last is 1/(2 pi), which the hardware cuts short instead of rounding.
  static constexpr double kValues[] = {0.5, -0.5, 1, -1, 2, -2, 4, -4, 0x1.45f306dc9c882p-3};
  static constexpr uint16_t kHalves[] = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000,
                                         0xc000, 0x4400, 0xc400, 0x3118};
  if (type == 'h' || type == 'r' || type == 'p')
    return kHalves[index];
  if (dwords_of(type) == 2)
    return std::bit_cast<u64>(kValues[index]);
  return std::bit_cast<u32>(static_cast<float>(kValues[index]));
}

u64 widen_literal(u32 literal, char type) {
  if (type == 'd')
    return u64{literal} << 32;
  return type == 'I' ? static_cast<u64>(static_cast<i32>(literal)) : literal;
}

void test_no_lanes(Wave& wave, const Step& step) {
  wave.write<u64>(step.sdst, (wave.read<u64>(step.scalar[0]) & ~step.forced) == 0);
}

void test_scc(Wave& wave, const Step& step) { wave.write<u64>(step.sdst, wave.scc); }

}  // namespace

void refuse(const char* reason) { throw WaveError{ShaderError::Kind::kIllegalInstruction, reason}; }

void fence(Wave&, const Step&) { std::atomic_thread_fence(std::memory_order_seq_cst); }

Builder::Builder(const Variant& variant, std::vector<Step>& steps, u64 address, unsigned word)
    : variant_(variant), steps_(steps), address_(address), word_(word) {}

void Builder::emit(Step step) {
  step.word = word_;
  step.lanes = lanes();
  step.forced |= absent_lanes();
  steps_.push_back(step);
}

bool Builder::finish() {
  for (const Step& step : deferred_)
    emit(step);
  join_additions();
  return ends_block_;
}

// Neither half can fail, so no error will have to name the instruction that loses its step.
void Builder::join_additions() {
  if (first_step_ == 0 || steps_.size() != first_step_ + 1)
    return;
  const Step high = steps_.back();
  Step& low = steps_[first_step_ - 1];
  const bool chained = high.scalar[1].index == low.sdst && high.scalar[1].constant == 0 &&
                       high.sdst == low.sdst && low.sdst + 1 < code::kExec;
  if (!chained || high.src[0] == low.dst || high.src[1] == low.dst)
    return;
  for (const JoinedAdd& add : alu().joined_adds) {
    if (low.run == add.low && high.run == add.high) {
      low.run = add.joined;
      low.src = {low.src[0], low.src[1], high.src[0], high.src[1]};
      low.parameter = high.dst;
      steps_.pop_back();
      return;
    }
  }
}

void Builder::name_registers(unsigned code, unsigned count) {
  for (unsigned i = 0; i < count; ++i)
    named_.push_back(code + i);
}

// Copies v0 or s0 into the register before the instruction's own steps. So it reads as that one,
// and earlier writes to it are lost.
void Builder::treat_as_missing(unsigned code) {
  if (code >= code::kFirstVgpr)
    emit({.run = alu().copy, .dst = code - code::kFirstVgpr, .src = {0}, .forced = kAllLanes});
  else
    emit({.run = move_scalar<u32>, .sdst = code, .scalar = {Scalar{0}}});
  const std::span<Step> own = std::span(steps_).subspan(first_step_);
  std::ranges::rotate(own, own.end() - 1);
}

unsigned Builder::scalar_registers(unsigned code, unsigned dwords) {
  if (code + dwords > sgpr::kArchitected || (code <= code::kNull && code + dwords > code::kNull))
    refuse("an operand is not a scalar register");
  name_registers(code, dwords);
  return code;
}

Scalar Builder::condition(Handler test, unsigned index) {
  const unsigned result = scalar_temporary();
  emit({.run = test, .sdst = result, .scalar = {Scalar{index}}});
  return {result};
}

Scalar Builder::scalar(unsigned code, char type, u32 literal) {
  if (code == code::kNull && target().has(kNullRegister))
    return {};
  if (code < code::kZero)
    return {scalar_registers(code, dwords_of(type))};
  if (code <= code::kSixtyFour)
    return {.constant = code - code::kZero};
  if (code <= code::kMinusSixteen)
    return {.constant = u64{code::kSixtyFour} - code};
  if (code >= code::kSharedBase && code <= code::kPrivateLimit && target().has(kApertureOperands))
    return {sgpr::kApertures + 2 * (code - code::kSharedBase)};
  if (code >= code::kFirstFloat && code <= code::kLastFloat)
    return {.constant = inline_float(code - code::kFirstFloat, type)};
  switch (code) {
    case code::kVccZero:
      return condition(test_no_lanes, code::kVcc);
    case code::kExecZero:
      return condition(test_no_lanes, code::kExec);
    case code::kScc:
      return condition(test_scc, sgpr::kZero);
    case code::kLiteral:
      return {.constant = widen_literal(literal, type)};
    default:
      refuse("an operand is reserved or unsupported");
  }
}

unsigned Builder::scalar_result(unsigned code, unsigned dwords) {
  if (code == code::kNull && target().has(kNullRegister))
    return scalar_temporary(dwords);
  if (variant_.wave32 && code + dwords == sgpr::kArchitected)
    defer({.run = move_scalar<u32>, .sdst = code::kExec + 1});
  return scalar_registers(code, dwords);
}

unsigned Builder::scalar_temporary(unsigned dwords) {
  if (next_scalar_ + dwords > sgpr::kCount)
    refuse("it needs too many temporaries");
  return std::exchange(next_scalar_, next_scalar_ + dwords);
}

Scalar Builder::lane_mask(unsigned code, u32 literal) {
  return scalar(code, variant_.wave32 ? 'b' : 'B', literal);
}

unsigned Builder::lane_mask_result(unsigned code) {
  if (!variant_.wave32)
    return scalar_result(code, 2);
  const unsigned whole = scalar_temporary();
  if (code != code::kExec + 1)
    defer({.run = move_scalar<u32>, .sdst = scalar_result(code, 1), .scalar = {Scalar{whole}}});
  return whole;
}

unsigned Builder::vector_registers(unsigned code, unsigned rows) {
  const unsigned first = code - code::kFirstVgpr;
  if (first >= row::kFirstTemporary || first % kRegistersPerFile + rows > kRegistersPerFile)
    refuse("an operand is not a vector register");
  name_registers(code, rows);
  return first;
}

unsigned Builder::temporary(unsigned rows) {
  if (next_row_ + rows > row::kSpare)
    refuse("it needs too many temporaries");
  return std::exchange(next_row_, next_row_ + rows);
}

unsigned Builder::vector(unsigned code, char type, u32 literal) {
  if (code >= code::kFirstVgpr)
    return vector_registers(code, dwords_of(type));
  return splat(scalar(code, type, literal), dwords_of(type));
}

unsigned Builder::splat(Scalar value, unsigned rows) {
  if (value.index == sgpr::kZero && value.constant == 0)
    return row::kZero;
  const unsigned first = temporary(rows);
  for (unsigned i = 0; i < rows; ++i) {
    const Scalar half = {value.index + i, value.constant >> 32 * i};
    emit({.run = alu().splat, .dst = first + i, .forced = kAllLanes, .scalar = {half}});
  }
  return first;
}

unsigned Builder::compute(Step step, unsigned rows) {
  step.dst = temporary(rows);
  step.forced = kAllLanes;
  emit(step);
  return step.dst;
}

void Builder::absorb_splat(Step& step) {
  for (const ScalarForm& form : alu().scalar_forms) {
    if (form.plain != step.run || steps_.size() < first_step_ + form.rows)
      continue;
    const std::span<const Step> last = std::span(steps_).last(form.rows);
    if (last.front().run != alu().splat || last.back().run != alu().splat ||
        last.front().dst != step.src[form.source])
      continue;
    step.run = form.run;
    step.scalar[0] = last.front().scalar[0];
    steps_.resize(steps_.size() - form.rows);
    return;
  }
}

void Builder::redirect(unsigned row) {
  steps_.back().dst = row;
  steps_.back().forced = absent_lanes();
}

void Builder::copy(unsigned to, unsigned from, unsigned rows) {
  for (unsigned i = 0; i < rows; ++i)
    emit({.run = alu().copy, .dst = to + i, .src = {from + i}});
}

}  // namespace kfdkit::isa
