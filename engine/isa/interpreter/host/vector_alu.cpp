// SPDX-License-Identifier: MIT
//
// The handlers of the operations that run as host vectors. Compiled once for each host path.
#include "engine/isa/interpreter/host/handlers.h"
#include "engine/isa/interpreter/host/lane_function.h"
#include "engine/isa/ops/definitions.h"

namespace kfdkit::isa::KFDKIT_PATH {
namespace {

void splat_scalar(Wave& wave, const Step& step) {
  const Output<1> output(wave, step);
  const Chunk value = splat(wave.read(step.scalar[0]));
  for_each_chunk(step, [&](size_t at) { store(output.rows->lane + at, value); });
  output.commit();
}

// kSelectB32. From its lane function, the compiler does not see that the mask can drive a blend.
void blend(Wave& wave, const Step& step) {
  const Output<1> output(wave, step);
  const u64 bits = wave.read<u64>(step.scalar[1]);
  const u32* clear = wave.rows[step.src[0]].lane;
  const u32* set = wave.rows[step.src[1]].lane;
  for_each_chunk(step, [&](size_t at) {
    store(output.rows->lane + at, from_bits(bits >> at) ? load(set + at) : load(clear + at));
  });
  output.commit();
}

// The carry between the halves stays in a vector register, and is never turned into a lane mask.
template <bool kScalar>
void add_pair(Wave& wave, const Step& step) {
  const u64 lanes = wave.exec() | step.forced;
  Row* const low = &wave.rows[lanes == kAllLanes ? step.dst : row::kSpare];
  Row* const high = &wave.rows[lanes == kAllLanes ? step.dst_high : row::kSpare + 1];
  const Chunk scalar = splat(wave.read(step.scalar[0]));
  const auto source = [&, src = step.src](size_t index, size_t at) {
    return kScalar && index == 0 ? scalar : load(wave.rows[src[index]].lane + at);
  };
  u64 carries = 0;
  for_each_chunk(step, [&](size_t at) {
    const Chunk a = source(2, at);
    const Chunk b = source(3, at);
    const Chunk addend = source(1, at);
    const Chunk low_sum = source(0, at) + addend;
    const Chunk high_sum = a + b - reinterpret_cast<Chunk>(low_sum < addend);
    store(low->lane + at, low_sum);
    store(high->lane + at, high_sum);
    carries |= u64{to_bits(reinterpret_cast<Truth>((a & b) | ((a | b) & ~high_sum)))} << at;
  });
  if (lanes != kAllLanes) [[unlikely]] {
    merge(&wave.rows[step.dst], low, 1, lanes);
    merge(&wave.rows[step.dst_high], high, 1, lanes);
  }
  wave.write_mask(step, carries & wave.exec());
}

constexpr auto kOperations = table_of_operations([]<Op kOp>() -> Handler {
  if constexpr (kOp == Op::kSelectB32)
    return blend;
  else if constexpr (kHasShortcut<kOp>)
    return LaneFunction<kDefinition<kOp>>::template with_shortcut<kShortcut<kOp>>;
  else if constexpr (has_unit(kOp, unit::kVector))
    return LaneFunction<kDefinition<kOp>>::vectorised;
  else
    return nullptr;
});

template <Op kOp, size_t kSource>
constexpr ScalarForm scalar_form() {
  return {kOp, kSource, LaneFunction<kDefinition<kOp>, kSource>::vectorised};
}

// The sources for which compilers most often name a constant or an SGPR.
constexpr ScalarForm kScalarForms[] = {
    {Op::kCopyB32, 0, splat_scalar},      scalar_form<Op::kAddU32, 0>(),
    scalar_form<Op::kSubtractU32, 0>(),   scalar_form<Op::kSubtractU32, 1>(),
    scalar_form<Op::kMultiplyU32, 1>(),   scalar_form<Op::kAndB32, 0>(),
    scalar_form<Op::kOrB32, 0>(),         scalar_form<Op::kXorB32, 0>(),
    scalar_form<Op::kAddCarryOut, 0>(),   scalar_form<Op::kAlignBits, 2>(),
    scalar_form<Op::kShiftLeftB32, 1>(),  scalar_form<Op::kShiftRightU32, 1>(),
    scalar_form<Op::kShiftRightI32, 1>(), scalar_form<Op::kShiftLeftB64, 1>(),
    scalar_form<Op::kLessU32, 0>(),       scalar_form<Op::kLessU32, 1>(),
    scalar_form<Op::kLessI32, 0>(),       scalar_form<Op::kLessI32, 1>(),
    scalar_form<Op::kEqualB32, 0>(),      scalar_form<Op::kAddF32, 0>(),
    scalar_form<Op::kMultiplyF32, 0>(),   scalar_form<Op::kFusedF32, 0>(),
    scalar_form<Op::kAddF64, 0>(),        scalar_form<Op::kMultiplyF64, 0>(),
    scalar_form<Op::kFusedF64, 0>(),      scalar_form<Op::kFusedF64, 2>(),
};

constexpr VectorAluHandlers kHandlers = {.operations = kOperations,
                                         .scalar_forms = kScalarForms,
                                         .splat = splat_scalar,
                                         .add_pair = add_pair<false>,
                                         .add_pair_to_scalar = add_pair<true>};

}  // namespace

const VectorAluHandlers& vector_alu() { return kHandlers; }

}  // namespace kfdkit::isa::KFDKIT_PATH
