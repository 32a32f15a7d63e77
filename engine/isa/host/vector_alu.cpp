// SPDX-License-Identifier: MIT
//
// The vector operations that run as host vectors. Compiled once for each host path.
#include <functional>

#include "engine/isa/host/division_ops.h"
#include "engine/isa/host/host.h"
#include "engine/isa/host/kernel.h"

namespace kfdkit::isa::KFDKIT_PATH {
namespace {

using enum VectorOperation::Flags;

void splat_scalar(Wave& wave, const Step& step) {
  const Output<1> output(wave, step);
  const Chunk value = splat(wave.read(step.scalar[0]));
  for_each_chunk(step, [&](size_t at) { store(output.rows->lane + at, value); });
  output.commit();
}

void set_sign(Wave& wave, const Step& step) {
  const u32* from = wave.rows[step.src[0]].lane;
  u32* to = wave.rows[step.dst].lane;
  const u32 keep = ~step.parameter;
  const u32 flip = step.scalar[0].constant;
  for_each_chunk(step, [&](size_t at) { store(to + at, (load(from + at) & keep) ^ flip); });
}

void select(Wave& wave, const Step& step) {
  const Output<1> output(wave, step);
  const u64 bits = wave.read<u64>(step.scalar[1]);
  const u32* clear = wave.rows[step.src[0]].lane;
  const u32* set = wave.rows[step.src[1]].lane;
  for_each_chunk(step, [&](size_t at) {
    store(output.rows->lane + at, from_bits(bits >> at) ? load(set + at) : load(clear + at));
  });
  output.commit();
}

template <class T>
T extract(T x, Parameter field) {
  const u32 width = field.value >> 8;
  return static_cast<T>(static_cast<u32>(x) << (32 - width - (field.value & 0xff))) >> (32 - width);
}

u32 insert(u32 x, u32 old, Parameter field) {
  const u32 shift = field.value & 0xff;
  const u32 mask = ~0U >> (32 - (field.value >> 8)) << shift;
  return (x << shift & mask) | (old & ~mask);
}

u32 insert_signed(i32 x, Parameter field) {
  return static_cast<u32>(extract(x, {field.value & 0xff00})) << (field.value & 0xff);
}

template <class T>
T vector_bit_field(T x, u32 offset, u32 width) {
  return bit_field(x, offset % 32, width % 32);
}

template <unsigned kByte>
float from_byte(u32 x) {
  return static_cast<i32>(x >> 8 * kByte & 0xff);
}

template <class To, class From>
To convert(From x) {
  return static_cast<To>(x);
}

u32 align_bits(u32 high, u32 low, u32 count) {
  return low >> count % 32 | high << 1 << (31 - count % 32);
}

u32 permute_bytes(u32 high, u32 low, u32 selectors) {
  u32 result = 0;
#pragma GCC unroll 4
  for (unsigned at = 0; at < 32; at += 8) {
    const u32 selector = selectors >> at & 0xff;
    const u32 byte = ((selector & 4) != 0 ? high : low) >> 8 * (selector & 3);
    const u32 sign = -(((selector & 2) != 0 ? high : low) >> (15 + 16 * (selector & 1)) & 1);
    const u32 constant = selector == 12 ? 0 : 0xff;
    result |= ((selector < 8 ? byte : selector < 12 ? sign : constant) & 0xff) << at;
  }
  return result;
}

template <unsigned kFirstLane>
u32 count_below(u32 mask, u32 addend, LaneNumber lane) {
  const u32 below = larger<u32>(lane.value, kFirstLane) - kFirstLane;
  return addend + count_ones(below >= 32 ? mask : mask & ((1U << below % 32) - 1));
}

Flagged<u64> mad_u64(u32 a, u32 b, u64 c) {
  const u64 product = u64{a} * b;
  const u64 sum = product + c;
  return {sum, static_cast<u32>(((product & c) | ((product | c) & ~sum)) >> 63)};
}

// The flag is bit 64 of the exact sum.
Flagged<u64> mad_i64(i32 a, i32 b, u64 c) {
  const u64 product = i64{a} * b;
  const u64 sum = product + c;
  return {sum, static_cast<u32>(((product & c) | ((product | c) & sum)) >> 63)};
}

float dot_halves(u32 a, u32 b, float c, Parameter flushes) {
  const auto factor = [&](u32 half) {
    return widen_half(flushes.value != 0 ? flush_half(half) : half);
  };
  const auto product = [&](unsigned shift) {
    return multiply(factor(a >> shift), factor(b >> shift));
  };
  return flush(add(add(product(0), product(16)), flush(c)));
}

template <class T, unsigned kWidth>
constexpr VectorOperation dot(const char* name, u32 flags = 0) {
  return {name, "b:bbb", wide<dot_product<T, kWidth, T>>(), flags, lanewise([](T a, T b, T c) {
            return saturate<T>(dot_product<T, kWidth, Doubled<T>>(a, b, c));
          })};
}

template <class Operator>
u32 combine(u32 a, u32 b) {
  return Operator()(a, b);
}
constexpr auto kPlus = combine<std::plus<>>;
constexpr auto kMinus = combine<std::minus<>>;
constexpr auto kTimes = combine<std::multiplies<>>;
constexpr auto kAnd = combine<std::bit_and<>>;
constexpr auto kOr = combine<std::bit_or<>>;
constexpr auto kXor = combine<std::bit_xor<>>;

Flagged<u32> add_carrying(u32 a, u32 b) { return add_with_carry(a, b, {0}); }

// For the clamp bit: a result that carried or borrowed becomes `limit`, and keeps its flag.
template <class T>
Flagged<T> stop_at(T limit, Flagged<T> result) {
  return {result.flag != 0 ? limit : result.value, result.flag};
}

template <class T>
bool less(T a, T b) {
  return a < b;
}
template <class T>
bool equal(T a, T b) {
  return a == b;
}

template <bool kScalar>
void add_pair(Wave& wave, const Step& step) {
  const u64 lanes = wave.exec() | step.forced;
  Row* const low = &wave.rows[lanes == kAllLanes ? step.dst : row::kSpare];
  Row* const high = &wave.rows[lanes == kAllLanes ? step.parameter : row::kSpare + 1];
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
    merge(&wave.rows[step.parameter], high, 1, lanes);
  }
  wave.write(step.sdst, carries & wave.exec());
}

constexpr Handler kCopy = wide([](u32 a) { return a; });
constexpr Handler kAdd = wide<kPlus>();
constexpr Handler kSubtract = wide<kMinus>();
constexpr Handler kAddSaturating = wide([](u32 a, u32 b) { return a + smaller(b, ~a); });
constexpr Handler kSubtractSaturating = wide([](u32 a, u32 b) { return a - smaller(a, b); });
constexpr Handler kMultiply = wide<kTimes>();
constexpr Handler kMad = wide([](u32 a, u32 b, u32 c) { return a * b + c; });
constexpr Handler kAddCarry = wide<add_carrying>();
constexpr Handler kSubtractBorrow =
    wide([](u32 a, u32 b) { return subtract_with_borrow(a, b, {0}); });
constexpr Handler kAddCarrySaturating =
    lanewise([](u32 a, u32 b) { return stop_at(~0U, add_carrying(a, b)); });
constexpr Handler kSubtractBorrowSaturating =
    lanewise([](u32 a, u32 b) { return stop_at(0U, subtract_with_borrow(a, b, {0})); });
constexpr Handler kAddCarryInSaturating =
    lanewise([](u32 a, u32 b, LaneBit c) { return stop_at(~0U, add_with_carry(a, b, c)); });
constexpr Handler kSubtractBorrowInSaturating =
    lanewise([](u32 a, u32 b, LaneBit c) { return stop_at(0U, subtract_with_borrow(a, b, c)); });
template <class T>
constexpr Handler kMad24Saturating = lanewise([](T a, T b, T c) {
  return saturate<T>(Doubled<T>{low24(a)} * low24(b) + c);
});
template <class T>
constexpr Handler kMultiply24Saturating = lanewise([](T a, T b) {
  return saturate<T>(Doubled<T>{low24(a)} * low24(b));
});
constexpr Handler kShiftLeft16 = wide([](u32 count, u32 x) { return x << count % 16; });
constexpr Handler kShiftRight16 = wide([](u32 count, i32 x) { return x >> count % 16; });
constexpr Handler kScale32 = mostly<scale_by_power<float>, scale_by_power_shortcut<float>>();
constexpr Handler kFixUp32 = mostly<Division<float>::fix_up, Division<float>::fix_up_shortcut>();

constexpr VectorOperation kOperations[] = {
    // Moves and logic
    {"v_mov_b32", "b:b", kCopy},
    {"v_cndmask_b32", "b:bbc", select},
    {"v_not_b32", "b:b", wide([](u32 a) { return ~a; })},
    {"v_and_b32", "b:bb", wide<kAnd>()},
    {"v_or_b32", "b:bb", wide<kOr>()},
    {"v_xor_b32", "b:bb", wide<kXor>()},
    {"v_xnor_b32", "b:bb", wide([](u32 a, u32 b) { return ~(a ^ b); })},
    {"v_or3_b32", "b:bbb", wide([](u32 a, u32 b, u32 c) { return a | b | c; })},
    {"v_xor3_b32", "b:bbb", wide([](u32 a, u32 b, u32 c) { return a ^ b ^ c; })},
    {"v_and_or_b32", "b:bbb", wide([](u32 a, u32 b, u32 c) { return (a & b) | c; })},
    {"v_bfi_b32", "b:bbb", wide([](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); })},
    {"v_bfe_u32", "b:bbb", wide<vector_bit_field<u32>>()},
    {"v_bfe_i32", "b:bbb", wide<vector_bit_field<i32>>()},
    {"v_alignbit_b32", "b:bbb", wide<align_bits>()},
    {"v_perm_b32", "b:bbb", wide<permute_bytes>()},
    {"v_pack_b32_f16", "b:rr", wide<pack_halves>()},
    {"v_bcnt_u32_b32", "b:bb", wide([](u32 a, u32 b) { return count_ones(a) + b; })},
    {"v_mbcnt_lo_u32_b32", "b:bb", wide<count_below<0>>()},
    {"v_mbcnt_hi_u32_b32", "b:bb", wide<count_below<32>>()},

    // Shifts
    {"v_lshlrev_b32", "b:bb", wide<shift_left<u32>>(), kSwapped},
    {"v_lshrrev_b32", "b:bb", wide<shift_right<u32>>(), kSwapped},
    {"v_ashrrev_i32", "b:bb", wide<shift_right<i32>>(), kSwapped},
    {"v_lshlrev_b64", "B:bB", wide<shift_left<u64>>(), kSwapped},
    {"v_lshrrev_b64", "B:bB", wide<shift_right<u64>>(), kSwapped},
    {"v_ashrrev_i64", "I:bI", wide<shift_right<i64>>(), kSwapped},
    {"v_lshl_add_u32", "b:bbb", wide([](u32 a, u32 b, u32 c) { return shift_left(a, b) + c; })},
    {"v_lshl_or_b32", "b:bbb", wide([](u32 a, u32 b, u32 c) { return shift_left(a, b) | c; })},
    {"v_add_lshl_u32", "b:bbb", wide([](u32 a, u32 b, u32 c) { return shift_left(a + b, c); })},

    // 32-bit and 64-bit integers
    {"v_add_u32", "b:bb", kAdd, 0, kAddSaturating},
    {"v_sub_u32", "b:bb", kSubtract, 0, kSubtractSaturating},
    {"v_subrev_u32", "b:bb", kSubtract, kSwapped, kSubtractSaturating},
    {"v_add_i32", "b:bb", kAdd, 0, wide([](i32 a, i32 b) { return saturate<i32>(i64{a} + b); })},
    {"v_sub_i32", "b:bb", kSubtract, 0,
     wide([](i32 a, i32 b) { return saturate<i32>(i64{a} - b); })},
    {"v_add_co_u32", "bc:bb", kAddCarry, 0, kAddCarrySaturating},
    {"v_sub_co_u32", "bc:bb", kSubtractBorrow, 0, kSubtractBorrowSaturating},
    {"v_subrev_co_u32", "bc:bb", kSubtractBorrow, kSwapped, kSubtractBorrowSaturating},
    {"v_addc_co_u32", "bc:bbc", wide<add_with_carry>(), 0, kAddCarryInSaturating},
    {"v_subb_co_u32", "bc:bbc", wide<subtract_with_borrow>(), 0, kSubtractBorrowInSaturating},
    {"v_subbrev_co_u32", "bc:bbc", wide<subtract_with_borrow>(), kSwapped,
     kSubtractBorrowInSaturating},
    {"v_add3_u32", "b:bbb", wide([](u32 a, u32 b, u32 c) { return a + b + c; })},
    {"v_xad_u32", "b:bbb", wide([](u32 a, u32 b, u32 c) { return (a ^ b) + c; })},
    {"v_mul_lo_u32", "b:bb", kMultiply},
    {"v_mul_hi_u32", "b:bb", wide<multiply_high<u32>>()},
    {"v_mul_hi_i32", "b:bb", wide<multiply_high<i32>>()},
    {"v_mul_u32_u24", "b:bb", wide<multiply24<u32>>(), 0, kMultiply24Saturating<u32>},
    {"v_mul_i32_i24", "b:bb", wide<multiply24<i32>>(), 0, kMultiply24Saturating<i32>},
    {"v_mad_u32_u24", "b:bbb", wide([](u32 a, u32 b, u32 c) { return multiply24(a, b) + c; }), 0,
     kMad24Saturating<u32>},
    {"v_mad_i32_i24", "b:bbb", wide([](i32 a, i32 b, u32 c) { return multiply24(a, b) + c; }), 0,
     kMad24Saturating<i32>},
    {"v_mad_u32_u16", "b:uub", kMad, 0, kMad24Saturating<u32>},
    {"v_mad_i32_i16", "b:iib", kMad, 0, kMad24Saturating<i32>},
    {"v_mad_u64_u32", "Bc:bbB", wide<mad_u64>()},
    {"v_mad_i64_i32", "Ic:bbI", wide<mad_i64>()},
    {"v_min_u32", "b:bb", wide<smaller<u32>>()},
    {"v_min_i32", "b:bb", wide<smaller<i32>>()},
    {"v_max_u32", "b:bb", wide<larger<u32>>()},
    {"v_max_i32", "b:bb", wide<larger<i32>>()},
    {"v_min3_u32", "b:bbb", wide<smallest<u32>>()},
    {"v_min3_i32", "b:bbb", wide<smallest<i32>>()},
    {"v_max3_u32", "b:bbb", wide<largest<u32>>()},
    {"v_max3_i32", "b:bbb", wide<largest<i32>>()},
    {"v_med3_u32", "b:bbb", wide<median<u32>>()},
    {"v_med3_i32", "b:bbb", wide<median<i32>>()},

    // 16-bit integers. A name that begins with v_pk_ is the same on both halves.
    {"v_add_u16 v_pk_add_u16", "u:uu", kAdd},
    {"v_sub_u16 v_pk_sub_u16", "u:uu", kSubtract, 0, kSubtractSaturating},
    {"v_subrev_u16", "u:uu", kSubtract, kSwapped, kSubtractSaturating},
    {"v_add_i16 v_pk_add_i16", "i:ii", kAdd, kKeepsHighHalf},
    {"v_sub_i16 v_pk_sub_i16", "i:ii", kSubtract, kKeepsHighHalf},
    {"v_mul_lo_u16 v_pk_mul_lo_u16", "u:uu", kMultiply},
    {"v_mad_u16 v_pk_mad_u16", "u:uuu", kMad, kKeepsHighHalf},
    {"v_mad_i16 v_pk_mad_i16", "i:iii", kMad, kKeepsHighHalf},
    {"v_mad_legacy_u16", "u:uuu", kMad},
    {"v_mad_legacy_i16", "i:iii", kMad},
    {"v_lshlrev_b16 v_pk_lshlrev_b16", "u:uu", kShiftLeft16},
    {"v_lshrrev_b16 v_pk_lshrrev_b16", "u:uu", kShiftRight16},
    {"v_ashrrev_i16 v_pk_ashrrev_i16", "i:ui", kShiftRight16},
    {"v_min_u16 v_pk_min_u16", "u:uu", wide<smaller<u32>>()},
    {"v_min_i16 v_pk_min_i16", "i:ii", wide<smaller<i32>>()},
    {"v_max_u16 v_pk_max_u16", "u:uu", wide<larger<u32>>()},
    {"v_max_i16 v_pk_max_i16", "i:ii", wide<larger<i32>>()},
    {"v_min3_u16", "u:uuu", wide<smallest<u32>>(), kKeepsHighHalf},
    {"v_min3_i16", "i:iii", wide<smallest<i32>>(), kKeepsHighHalf},
    {"v_max3_u16", "u:uuu", wide<largest<u32>>(), kKeepsHighHalf},
    {"v_max3_i16", "i:iii", wide<largest<i32>>(), kKeepsHighHalf},
    {"v_med3_u16", "u:uuu", wide<median<u32>>(), kKeepsHighHalf},
    {"v_med3_i16", "i:iii", wide<median<i32>>(), kKeepsHighHalf},

    // Dot products
    dot<i32, 16>("v_dot2_i32_i16", kPairs),
    dot<u32, 16>("v_dot2_u32_u16", kPairs),
    dot<i32, 8>("v_dot4_i32_i8"),
    dot<u32, 8>("v_dot4_u32_u8"),
    dot<i32, 4>("v_dot8_i32_i4"),
    dot<u32, 4>("v_dot8_u32_u4"),
    dot<i32, 16>("v_dot2c_i32_i16", kAccumulates),
    dot<i32, 8>("v_dot4c_i32_i8", kAccumulates),
    dot<i32, 4>("v_dot8c_i32_i4", kAccumulates),
    {"v_dot2_f32_f16", "f:ppf", wide<dot_halves>(), kHalfDot | kPairs},
    {"v_dot2c_f32_f16", "f:ppf", wide<dot_halves>(), kHalfDot | kAccumulates},

    // f32
    {"v_add_f32 v_pk_add_f32", "f:ff", wide<add<float>>()},
    {"v_sub_f32", "f:ff", wide<subtract<float>>()},
    {"v_subrev_f32", "f:ff", wide<subtract<float>>(), kSwapped},
    {"v_mul_f32 v_pk_mul_f32", "f:ff", wide<multiply<float>>()},
    {"v_fma_f32 v_pk_fma_f32", "f:fff", wide<fused<float>>()},
    {"v_fmac_f32", "f:fff", wide<fused<float>>(), kAccumulates},
    {"v_fmamk_f32", "f:fff", wide<fused<float>>(), kLiteralFactor},
    {"v_fmaak_f32", "f:fff", wide<fused<float>>(), kLiteralAddend},
    {"v_mad_f32", "f:fff", wide<unfused>(), kFlushes},
    {"v_mac_f32", "f:fff", wide<unfused>(), kFlushes | kAccumulates},
    {"v_madmk_f32", "f:fff", wide<unfused>(), kFlushes | kLiteralFactor},
    {"v_madak_f32", "f:fff", wide<unfused>(), kFlushes | kLiteralAddend},
    {"v_min_f32", "f:ff", wide<minimum<float>>(), kOrders},
    {"v_max_f32", "f:ff", wide<maximum<float>>(), kOrders},
    {"v_min3_f32", "f:fff", wide<minimum3>(), kOrders},
    {"v_max3_f32", "f:fff", wide<maximum3>(), kOrders},
    {"v_floor_f32", "f:f", wide<round_down<float>>()},
    {"v_ceil_f32", "f:f", wide<round_up<float>>()},
    {"v_trunc_f32", "f:f", wide<round_to_zero<float>>()},
    {"v_rndne_f32", "f:f", wide<round_to_even<float>>()},
    {"v_fract_f32", "f:f", wide<fraction<float>>()},
    {"v_rcp_f32 v_rcp_iflag_f32", "f:f", wide<reciprocal>()},
    {"v_sqrt_f32", "f:f", wide<square_root>()},
    {"v_rsq_f32", "f:f", wide<reciprocal_root>()},
    {"v_ldexp_f32", "f:fb", kScale32},
    {"v_div_scale_f32", "fc:fff",
     mostly<Division<float>::scale, Division<float>::scale_shortcut>()},
    {"v_div_fmas_f32", "f:fffc",
     mostly<Division<float>::finish, Division<float>::finish_shortcut>(), kReadsVcc | kRawSources},
    {"v_div_fixup_f32", "f:fff", kFixUp32},

    // f64
    {"v_add_f64", "d:dd", wide<add<double>>()},
    {"v_mul_f64", "d:dd", wide<multiply<double>>()},
    {"v_fma_f64", "d:ddd", wide<fused<double>>()},
    {"v_fmac_f64", "d:ddd", wide<fused<double>>(), kAccumulates},
    {"v_min_f64", "d:dd", wide<minimum<double>>(), kOrders},
    {"v_max_f64", "d:dd", wide<maximum<double>>(), kOrders},
    {"v_floor_f64", "d:d", wide<round_down<double>>()},
    {"v_ceil_f64", "d:d", wide<round_up<double>>()},
    {"v_trunc_f64", "d:d", wide<round_to_zero<double>>()},
    {"v_rndne_f64", "d:d", wide<round_to_even<double>>()},
    {"v_fract_f64", "d:d", wide<fraction<double>>()},
    {"v_rcp_f64", "d:d", wide([](double x) { return 1 / x; })},
    {"v_sqrt_f64", "d:d", wide([](double x) { return std::sqrt(x); })},
    {"v_rsq_f64", "d:d", wide([](double x) { return 1 / std::sqrt(x); })},
    {"v_ldexp_f64", "d:db", mostly<scale_by_power<double>, scale_by_power_shortcut<double>>()},
    {"v_div_scale_f64", "dc:ddd",
     mostly<Division<double>::scale, Division<double>::scale_shortcut>()},
    {"v_div_fmas_f64", "d:dddc",
     mostly<Division<double>::finish, Division<double>::finish_shortcut>(),
     kReadsVcc | kRawSources},
    {"v_div_fixup_f64", "d:ddd",
     mostly<Division<double>::fix_up, Division<double>::fix_up_shortcut>()},

    // f16. An f32 result has so many more digits that rounding it again does no harm.
    {"v_add_f16 v_pk_add_f16", "h:hh", wide<add<float>>()},
    {"v_sub_f16", "h:hh", wide<subtract<float>>()},
    {"v_subrev_f16", "h:hh", wide<subtract<float>>(), kSwapped},
    {"v_mul_f16 v_pk_mul_f16", "h:hh", wide<multiply<float>>()},
    {"v_fma_f16 v_pk_fma_f16", "h:hhh", wide<fused_for_half>(), kKeepsHighHalf},
    {"v_fma_legacy_f16", "h:hhh", wide<fused_for_half>()},
    {"v_fmac_f16 v_pk_fmac_f16", "h:hhh", wide<fused_for_half>(), kAccumulates},
    {"v_fmamk_f16", "h:hhh", wide<fused_for_half>(), kLiteralFactor},
    {"v_fmaak_f16", "h:hhh", wide<fused_for_half>(), kLiteralAddend},
    {"v_min_f16 v_pk_min_f16", "h:hh", wide<minimum<float>>(), kOrders},
    {"v_max_f16 v_pk_max_f16", "h:hh", wide<maximum<float>>(), kOrders},
    {"v_min3_f16", "h:hhh", wide<minimum3>(), kOrders | kKeepsHighHalf},
    {"v_max3_f16", "h:hhh", wide<maximum3>(), kOrders | kKeepsHighHalf},
    {"v_floor_f16", "h:h", wide<round_down<float>>()},
    {"v_ceil_f16", "h:h", wide<round_up<float>>()},
    {"v_trunc_f16", "h:h", wide<round_to_zero<float>>()},
    {"v_rndne_f16", "h:h", wide<round_to_even<float>>()},
    {"v_rcp_f16", "h:h", wide<reciprocal>()},
    {"v_sqrt_f16", "h:h", wide<square_root>()},
    {"v_rsq_f16", "h:h", wide<reciprocal_root>()},
    {"v_ldexp_f16", "h:hi", kScale32},
    {"v_div_fixup_f16", "h:hhh", kFixUp32, kKeepsHighHalf},
    {"v_div_fixup_legacy_f16", "h:hhh", kFixUp32},

    // Mixed precision
    {"v_fma_mix_f32", "f:fff", wide<fused<float>>(), kMixed},
    {"v_fma_mixlo_f16", "h:fff", wide<fused<float>>(), kMixed | kKeepsHighHalf},
    {"v_fma_mixhi_f16", "h:fff", wide<fused<float>>(), kMixed | kHighHalf},
    {"v_mad_mix_f32", "f:fff", wide<unfused>(), kMixed | kFlushes},
    {"v_mad_mixlo_f16", "h:fff", wide<unfused>(), kMixed | kFlushes | kKeepsHighHalf},
    {"v_mad_mixhi_f16", "h:fff", wide<unfused>(), kMixed | kFlushes | kHighHalf},

    // Conversions
    {"v_cvt_f32_i32", "f:b", wide<convert<float, i32>>()},
    {"v_cvt_f32_u32", "f:b", wide<convert<float, u32>>()},
    {"v_cvt_f64_i32", "d:b", wide<convert<double, i32>>()},
    {"v_cvt_f64_u32", "d:b", wide([](u32 x) { return std::abs(static_cast<double>(x)); })},
    {"v_cvt_f32_f64", "f:d", wide<convert<float, double>>()},
    {"v_cvt_f64_f32", "d:f", wide<convert<double, float>>()},
    {"v_cvt_f16_f32", "h:f", kCopy},
    {"v_cvt_f32_f16", "f:h", wide<quiet<float>>()},
    {"v_cvt_f16_u16", "h:u", wide<convert<float, i32>>()},
    {"v_cvt_f16_i16", "h:i", wide<convert<float, i32>>()},
    {"v_cvt_i32_f32", "b:f", wide<to_integer<i32, float>>()},
    {"v_cvt_u32_f32", "b:f", wide<to_integer<u32, float>>()},
    {"v_cvt_i32_f64", "b:d", wide<to_integer<i32, double>>()},
    {"v_cvt_u32_f64", "b:d", wide<to_integer<u32, double>>()},
    {"v_cvt_f32_ubyte0", "f:b", wide<from_byte<0>>()},
    {"v_cvt_f32_ubyte1", "f:b", wide<from_byte<1>>()},
    {"v_cvt_f32_ubyte2", "f:b", wide<from_byte<2>>()},
    {"v_cvt_f32_ubyte3", "f:b", wide<from_byte<3>>()},
};

template <class T>
constexpr Comparisons comparisons() {
  Comparisons result = {wide<less<T>>(), wide<equal<T>>()};
  if constexpr (std::is_floating_point_v<T>) {
    result.less_or_equal = wide([](T a, T b) { return a <= b; });
    result.less_or_greater = wide([](T a, T b) -> bool { return (a < b) | (a > b); });
    result.unordered = wide([](T a, T b) { return std::isunordered(a, b); });
  }
  return result;
}

bool class16(u32 x, u32 classes) {
  return in_class<0x400, 0x7c00>(x & 0x8000, x & 0x7fff, classes);
}
bool class32(u32 x, u32 classes) {
  return in_class<0x800000, 0x7f800000>(x >> 31, x & 0x7fffffff, classes);
}
bool class64(u64 x, u32 classes) {
  const u32 high = x >> 32;
  const u32 magnitude = (high & 0x7fffffff) | (static_cast<u32>(x) != 0);
  return in_class<0x100000, 0x7ff00000>(high >> 31, magnitude, classes);
}

// Where compilers most often put a constant or an SGPR.
constexpr ScalarForm kScalarForms[] = {
    scalar_form<kPlus, 0>(),
    scalar_form<kMinus, 0>(),
    scalar_form<kMinus, 1>(),
    scalar_form<kTimes, 1>(),
    scalar_form<kAnd, 0>(),
    scalar_form<kOr, 0>(),
    scalar_form<kXor, 0>(),
    scalar_form<add_carrying, 0>(),
    scalar_form<align_bits, 2>(),
    scalar_form<shift_left<u32>, 1>(),
    scalar_form<shift_right<u32>, 1>(),
    scalar_form<shift_right<i32>, 1>(),
    scalar_form<shift_left<u64>, 1>(),
    scalar_form<less<u32>, 0>(),
    scalar_form<less<u32>, 1>(),
    scalar_form<less<i32>, 0>(),
    scalar_form<less<i32>, 1>(),
    scalar_form<equal<u32>, 0>(),
    scalar_form<add<float>, 0>(),
    scalar_form<multiply<float>, 0>(),
    scalar_form<fused<float>, 0>(),
    scalar_form<add<double>, 0>(),
    scalar_form<multiply<double>, 0>(),
    scalar_form<fused<double>, 0>(),
    scalar_form<fused<double>, 2>(),
};

constexpr JoinedAdd kJoinedAdds[] = {
    {kAddCarry, wide<add_with_carry>(), add_pair<false>},
    {scalar_form<add_carrying, 0>().run, wide<add_with_carry>(), add_pair<true>},
};

constexpr VectorAlu kVectorAlu = {
    .operations = kOperations,
    .scalar_forms = kScalarForms,
    .joined_adds = kJoinedAdds,
    .signed32 = comparisons<i32>(),
    .unsigned32 = comparisons<u32>(),
    .signed64 = comparisons<i64>(),
    .unsigned64 = comparisons<u64>(),
    .float32 = comparisons<float>(),
    .float64 = comparisons<double>(),
    .never = [](Wave& wave, const Step& step) { write_flags(wave, step, 0); },
    .class16 = wide<class16>(),
    .class32 = wide<class32>(),
    .class64 = wide<class64>(),
    .splat = splat_scalar,
    .copy = kCopy,
    .set_sign = set_sign,
    .extract_unsigned = wide<extract<u32>>(),
    .extract_signed = wide<extract<i32>>(),
    .insert = wide<insert>(),
    .insert_signed = wide<insert_signed>(),
    .pack = wide<pack_halves>(),
    .widen = wide<widen_half>(),
    .narrow = wide<narrow_to_half>(),
    .flush16 = wide<flush_half>(),
    .flush32 = wide<flush<float>>(),
    .flush64 = wide<flush<double>>(),
    .quiet32 = wide<quiet<float>>(),
    .quiet64 = lanewise<quiet<double>>(),
    .scale32 = lanewise<output_scale<float>>(),
    .scale64 = lanewise<output_scale<double>>(),
    .clamp32 = wide<clamp_to_unit<float>>(),
    .clamp64 = lanewise<clamp_to_unit<double>>(),
    .saturate_unsigned = wide([](u32 x) -> u32 { return saturate<uint16_t>(x); }),
    .saturate_signed = wide([](i32 x) -> i32 { return saturate<int16_t>(x); }),
};

}  // namespace

const VectorAlu& vector_alu() { return kVectorAlu; }

}  // namespace kfdkit::isa::KFDKIT_PATH
