// SPDX-License-Identifier: MIT
//
// Binds the nodes that compute. The handlers here run an operation once, or for one lane at a time.
// Those that use the host's vector instructions are in host/vector_alu.cpp.
#include <algorithm>

#include "engine/isa/interpreter/bind/nodes.h"
#include "engine/isa/interpreter/host/lane_function.h"
#include "engine/isa/ops/definitions.h"

namespace kfdkit::isa {
namespace {

// Turns a lane function into a handler for the scalar unit, where a flag or a LaneBit is SCC.
template <auto kFunction>
struct ScalarFunction;

template <class R, class... Args, R (*kFunction)(Args...)>
struct ScalarFunction<kFunction> {
  template <class T, size_t kIndex>
  static T argument(const Wave& wave, const Step& step) {
    if constexpr (std::is_same_v<T, LaneBit>)
      return {wave.scc};
    else if constexpr (std::is_same_v<T, Immediate>)
      return {step.src[kIndex]};
    else
      return wave.read<T>(std::get<kIndex>(step.scalar));
  }

  static void run(Wave& wave, const Step& step) {
    const R result = [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return kFunction(argument<Args, kIndex>(wave, step)...);
    }
    (std::index_sequence_for<Args...>());
    if constexpr (!std::is_same_v<R, bool>)
      wave.write(step.sdst, portable::value_of(result));
    if constexpr (kHasFlag<R>)
      wave.scc = portable::flag_of(result) != 0;
  }
};

constexpr auto kScalarHandlers = portable::table_of_operations([]<Op kOp>() -> Handler {
  if constexpr (has_unit(kOp, unit::kScalar))
    return ScalarFunction<portable::kDefinition<kOp>>::run;
  else
    return nullptr;
});

constexpr auto kSerialHandlers = portable::table_of_operations([]<Op kOp>() -> Handler {
  if constexpr (has_unit(kOp, unit::kVectorSerial) && !portable::kHasShortcut<kOp>)
    return portable::LaneFunction<portable::kDefinition<kOp>>::serial;
  else
    return nullptr;
});

void bind_scalar(StepWriter& out, const ir::Compute& node) {
  Step step = {.run = kScalarHandlers[static_cast<size_t>(node.op)], .sdst = out.sgpr(node.result)};
  const Signature& signature = signature_of(node.op);
  for (size_t i = 0; i < kMaxArguments; ++i) {
    if (signature.arguments[i] == Type::kImmediate)
      step.src[i] = node.sources[i].bits;
    else if (is_number(signature.arguments[i]))
      step.scalar.at(i) = out.scalar(node.sources[i]);
  }
  out.emit(step, node.rounding);
}

void bind_vector(StepWriter& out, const ir::Compute& node) {
  const VectorAluHandlers& alu = out.host().alu;
  const auto op = static_cast<size_t>(node.op);
  Step step = {.run = alu.operations[op] ? alu.operations[op] : kSerialHandlers[op],
               .dst = out.row(node.result),
               .sdst = out.sgpr(node.flag),
               .inverts_flag = node.inverts_flag,
               .forced = out.forced_lanes(node.result)};
  const auto form = std::ranges::find_if(alu.scalar_forms, [&](const ScalarForm& candidate) {
    return candidate.op == node.op && node.sources[candidate.source].is_uniform();
  });

  const Signature& signature = signature_of(node.op);
  for (size_t i = 0; i < kMaxArguments; ++i) {
    const ir::Value& source = node.sources[i];
    if (signature.arguments[i] == Type::kImmediate) {
      step.src[i] = source.bits;
    } else if (signature.arguments[i] == Type::kLaneBit) {
      step.scalar[1] = out.scalar(source);
    } else if (form != alu.scalar_forms.end() && form->source == i) {
      step.run = form->run;
      step.scalar[0] = out.scalar(source);
    } else {
      step.src[i] = out.source_rows(source);
    }
  }
  out.emit(step, node.rounding);
}

bool overlap(const ir::Value& a, const ir::Value& b) {
  return a.kind == b.kind && a.index < b.index + b.dwords && b.index < a.index + a.dwords;
}

// Whether `high` adds the carry of `low`, and depends on `low` in no other way.
bool form_64_bit_addition(const ir::Compute& low, const ir::Compute& high) {
  const auto is_result_of_low = [&](const ir::Value& source) {
    return overlap(source, low.result) || overlap(source, low.flag);
  };
  return low.op == Op::kAddCarryOut && high.op == Op::kAddWithCarry && !low.is_scalar() &&
         !high.is_scalar() && !low.inverts_flag && !high.inverts_flag &&
         high.sources[2] == low.flag && high.flag == low.flag &&
         !overlap(low.flag, ir::sgpr(sgpr::kExec, 2)) && !is_result_of_low(high.sources[0]) &&
         !is_result_of_low(high.sources[1]);
}

}  // namespace

void bind(StepWriter& out, const ir::Compute& node) {
  if (node.is_scalar())
    bind_scalar(out, node);
  else
    bind_vector(out, node);
}

bool bind_as_64_bit_addition(StepWriter& out, const ir::Node& first, const ir::Node& second) {
  const auto* low = std::get_if<ir::Compute>(&first);
  const auto* high = std::get_if<ir::Compute>(&second);
  if (!low || !high || !form_64_bit_addition(*low, *high))
    return false;

  const bool has_scalar = low->sources[0].is_uniform();
  out.emit(
      {.run = has_scalar ? out.host().alu.add_pair_to_scalar : out.host().alu.add_pair,
       .dst = out.row(low->result),
       .src = {has_scalar ? row::kZero : out.row(low->sources[0]), out.source_rows(low->sources[1]),
               out.source_rows(high->sources[0]), out.source_rows(high->sources[1])},
       .sdst = out.sgpr(low->flag),
       .dst_high = out.row(high->result),
       .scalar = {has_scalar ? out.scalar(low->sources[0]) : Scalar{}}});
  return true;
}

void bind(StepWriter& out, const ir::MatrixMultiplyAdd& node) {
  const bool is_uniform = node.c.is_uniform();
  out.emit({.run = out.host().matrix_multiply_add,
            .dst = out.row(node.result),
            .src = {out.row(node.a), out.row(node.b), is_uniform ? row::kZero : out.row(node.c)},
            .scalar = {is_uniform ? out.scalar(node.c) : Scalar{}},
            .kept_node = out.keep(node)});
}

}  // namespace kfdkit::isa
