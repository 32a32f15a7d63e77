// SPDX-License-Identifier: MIT
#include "engine/isa/interpreter/bind/step_writer.h"

#include <xmmintrin.h>

#include <stdexcept>
#include <utility>

namespace kfdkit::isa {
namespace {

static_assert(ir::kSgprCount == sgpr::kArchitected && ir::kVgprCount == row::kFirstTemporary);
static_assert(sgpr::kApertures + ir::kHiddenDwords == sgpr::kFirstTemporary);
static_assert(sgpr::kApertures + static_cast<unsigned>(ir::HiddenRegister::kFlatScratch) ==
              sgpr::kHiddenFlatScratch);
static_assert(row::kFirstTemporary + ir::kVectorTemporaries == row::kSpare);
// Handlers read every lane mask as 64 bits, even one of 32 bits in the last temporary.
static_assert(sgpr::kFirstTemporary + ir::kScalarTemporaries < sgpr::kCount);

template <unsigned kHostMode>
void round_as(Wave&, const Step&) {
  _MM_SET_ROUNDING_MODE(kHostMode);
}

}  // namespace

void StepWriter::begin_instruction(unsigned word, u64 address) {
  word_ = word;
  address_ = address;
}

void StepWriter::emit(Step step, ir::Rounding rounding) {
  set_rounding(rounding);
  append(step);
  next_spare_row_ = row::kOperands;
}

const ir::Node* StepWriter::keep(const ir::Node& node) {
  return &steps_.kept_nodes.emplace_front(node);
}

Steps StepWriter::finish() {
  set_rounding(ir::Rounding::kNearestEven);  // Every block begins in this mode.
  steps_.list.shrink_to_fit();
  return std::move(steps_);
}

Scalar StepWriter::scalar(const ir::Value& value) {
  if (!value.exists() || value.kind == ir::Value::Kind::kConstant)
    return {.constant = value.bits};
  return {sgpr(value)};
}

unsigned StepWriter::sgpr(const ir::Value& value) {
  switch (value.kind) {
    case ir::Value::Kind::kHidden:
      return sgpr::kApertures + value.index;
    case ir::Value::Kind::kScalarTemporary:
      return sgpr::kFirstTemporary + value.index;
    default:
      return value.index;
  }
}

unsigned StepWriter::row(const ir::Value& value) {
  return value.index + (value.kind == ir::Value::Kind::kVectorTemporary ? row::kFirstTemporary : 0);
}

u64 StepWriter::forced_lanes(const ir::Value& result) {
  return result.kind == ir::Value::Kind::kVgpr ? 0 : kAllLanes;
}

unsigned StepWriter::source_rows(const ir::Value& value) {
  if (value.is_vector())
    return row(value);
  if (!value.exists() || value.is_zero())
    return row::kZero;
  const unsigned first = spare_rows(value.dwords);
  for (unsigned i = 0; i < value.dwords; ++i)
    append({.run = host_.alu.splat,
            .dst = first + i,
            .forced = kAllLanes,
            .scalar = {scalar(value.slice(i))}});
  return first;
}

unsigned StepWriter::spare_rows(unsigned count) {
  if (next_spare_row_ + count > row::kCount)
    throw std::logic_error("a step needs more spare rows than a wave has");
  return std::exchange(next_spare_row_, next_spare_row_ + count);
}

void StepWriter::append(Step step) {
  step.word = word_;
  step.lanes = lanes_;
  if (lanes_ < kLanes)  // Nothing reads the rest of a row.
    step.forced |= kAllLanes << lanes_;
  steps_.list.push_back(step);
}

void StepWriter::set_rounding(ir::Rounding rounding) {
  static constexpr Handler kHandlers[] = {round_as<_MM_ROUND_NEAREST>, round_as<_MM_ROUND_UP>,
                                          round_as<_MM_ROUND_DOWN>,
                                          round_as<_MM_ROUND_TOWARD_ZERO>};
  if (std::exchange(rounding_, rounding) != rounding)
    append({kHandlers[static_cast<size_t>(rounding)]});
}

}  // namespace kfdkit::isa
