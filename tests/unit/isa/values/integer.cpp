// SPDX-License-Identifier: MIT
//
// Vector arithmetic and logic on integers.
#include <algorithm>

#include "tests/unit/isa/values/bit_operations.h"
#include "tests/unit/isa/values/vector_operation.h"

namespace kfdkit::isa::test::values {
namespace {

template <class T>
void add_integer_ordering(Cases& cases, const std::string& type) {
  const Operation min = [](T a, T b) { return std::min(a, b); };
  const Operation max = [](T a, T b) { return std::max(a, b); };
  add_vector(cases, "v_min_" + type, min);
  add_vector(cases, "v_max_" + type, max);
  add_packed(cases, "v_pk_min_" + type, min);
  add_packed(cases, "v_pk_max_" + type, max);
  add_vector(cases, "v_min3_" + type, [](T a, T b, T c) { return std::min({a, b, c}); });
  add_vector(cases, "v_max3_" + type, [](T a, T b, T c) { return std::max({a, b, c}); });
  add_vector(cases, "v_med3_" + type,
             [](T a, T b, T c) { return std::clamp(c, std::min(a, b), std::max(a, b)); });
}

// With `clamp`, a result stops at the ends of its range. Compilers use that from gfx9 on.
template <class T>
void add_saturating_arithmetic(Cases& cases, const std::string& type) {
  static constexpr auto kSaturated = [](i64 exact) -> T {
    return std::clamp<i64>(exact, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  };
  if (cases.generation() == 8)
    return;
  add_vector(cases, "v_add{,_nc}_" + type, [](T a, T b) { return kSaturated(i64{a} + b); },
             {.clamps = true});
  add_vector(cases, "v_sub{,_nc}_" + type, [](T a, T b) { return kSaturated(i64{a} - b); },
             {.clamps = true});
}

void add_carry_arithmetic(Cases& cases) {
  const std::string type = cases.generation() == 8 ? "_u32" : "_co_u32";
  add_vector(cases, "v_add" + type, [](u32 a, u32 b) { return a + b; },
             {.flag = [](u32 a, u32 b) { return u64{a} + b > UINT32_MAX; }});
  add_vector(cases, "v_sub" + type, [](u32 a, u32 b) { return a - b; },
             {.flag = [](u32 a, u32 b) { return b > a; }});
  add_vector(cases, "v_subrev" + type, [](u32 a, u32 b) { return b - a; },
             {.flag = [](u32 a, u32 b) { return a > b; }});
  add_vector(cases, "v_{addc,addc_co,add_co_ci}_u32",
             [](u32 a, u32 b, bool c) { return a + b + c; },
             {.flag = [](u32 a, u32 b, bool c) { return u64{a} + b + c > UINT32_MAX; }});
  add_vector(cases, "v_{subb,subb_co,sub_co_ci}_u32",
             [](u32 a, u32 b, bool c) { return a - b - c; },
             {.flag = [](u32 a, u32 b, bool c) { return u64{b} + c > a; }});
  add_vector(cases, "v_{subbrev,subbrev_co,subrev_co_ci}_u32",
             [](u32 a, u32 b, bool c) { return b - a - c; },
             {.flag = [](u32 a, u32 b, bool c) { return u64{a} + c > b; }});

  // The second result is bit 64 of the exact sum.
  add_vector(cases, "v_mad_u64_u32", [](u32 a, u32 b, u64 c) { return u64{a} * b + c; },
             {.flag = [](u32 a, u32 b, u64 c) { return (__int128_t{a} * b + c) >> 64 != 0; }});
  add_vector(cases, "v_mad_i64_i32", [](i32 a, i32 b, u64 c) { return i64{a} * b + c; },
             {.flag = [](i32 a, i32 b, i64 c) { return __int128_t{a} * b + c < 0; }});
}

void add_32_bit_arithmetic(Cases& cases) {
  if (cases.generation() > 8) {
    add_vector(cases, "v_add{,_nc}_{u32,i32}", [](u32 a, u32 b) { return a + b; });
    add_vector(cases, "v_sub{,_nc}_{u32,i32}", [](u32 a, u32 b) { return a - b; });
    add_vector(cases, "v_subrev{,_nc}_u32", [](u32 a, u32 b) { return b - a; });
  }
  add_vector(cases, "v_add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; });
  add_vector(cases, "v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  add_vector(cases, "v_lshl_add_u32", [](u32 a, u32 b, u32 c) { return (a << b % 32) + c; });
  add_vector(cases, "v_add_lshl_u32", [](u32 a, u32 b, u32 c) { return (a + b) << c % 32; });
  add_vector(cases, "v_mul_lo_u32", [](u32 a, u32 b) { return a * b; });
  add_vector(cases, "v_mul_hi_u32", [](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; });
  add_vector(cases, "v_mul_hi_i32", [](i32 a, i32 b) -> u32 { return i64{a} * b >> 32; });

  static constexpr auto kU24 = [](u32 a, u32 b) { return field(a, 0, 24) * field(b, 0, 24); };
  static constexpr auto kI24 = [](u32 a, u32 b) {
    return signed_field(a, 0, 24) * signed_field(b, 0, 24);
  };
  add_vector(cases, "v_mul_u32_u24", [](u32 a, u32 b) -> u32 { return kU24(a, b); });
  add_vector(cases, "v_mul_i32_i24", [](u32 a, u32 b) -> u32 { return kI24(a, b); });
  add_vector(cases, "v_mul_hi_u32_u24", [](u32 a, u32 b) -> u32 { return kU24(a, b) >> 32; });
  add_vector(cases, "v_mul_hi_i32_i24", [](u32 a, u32 b) -> u32 { return kI24(a, b) >> 32; });
  add_vector(cases, "v_mad_u32_u24", [](u32 a, u32 b, u32 c) -> u32 { return kU24(a, b) + c; });
  add_vector(cases, "v_mad_i32_i24", [](u32 a, u32 b, u32 c) -> u32 { return kI24(a, b) + c; });
  add_vector(cases, "v_mad_u32_u16", [](u16 a, u16 b, u32 c) { return u32{a} * b + c; });
  add_vector(cases, "v_mad_i32_i16", [](i16 a, i16 b, u32 c) { return a * b + c; });
}

void add_16_bit_arithmetic(Cases& cases) {
  const auto add = [&](const std::string& names, const Operation& operation) {
    add_vector(cases, "v_" + names, operation);
    add_packed(cases, "v_pk_" + names, operation);
  };
  add("add{,_nc}_{u16,i16}", [](u16 a, u16 b) -> u16 { return a + b; });
  add("sub{,_nc}_{u16,i16}", [](u16 a, u16 b) -> u16 { return a - b; });
  add("subrev_u16", [](u16 a, u16 b) -> u16 { return b - a; });
  add("mul_lo_u16", [](u16 a, u16 b) -> u16 { return u32{a} * b; });
  add("mad{,_legacy}_{u16,i16}", [](u16 a, u16 b, u16 c) -> u16 { return u32{a} * b + c; });
  add("lshlrev_b16", [](u16 a, u16 b) -> u16 { return b << a % 16; });
  add("lshrrev_b16", [](u16 a, u16 b) -> u16 { return b >> a % 16; });
  add("ashrrev_i16", [](u16 a, i16 b) -> i16 { return b >> a % 16; });
}

u32 permute_bytes(u32 high, u32 low, u32 selectors) {
  const u64 bytes = u64{high} << 32 | low;
  u32 result = 0;
  for (unsigned at = 0; at < 32; at += 8) {
    const unsigned selector = field(selectors, at, 8);
    const u64 byte = selector < 8    ? field(bytes, 8 * selector, 8)
                     : selector < 12 ? signed_field(bytes, 16 * (selector - 8) + 15, 1)
                                     : (selector == 12 ? 0 : 0xff);
    result = with_field(result, at, 8, byte);
  }
  return result;
}

void add_bit_operations(Cases& cases) {
  add_vector(cases, "v_mov_b32", [](u32 a) { return a; });
  add_vector(cases, "v_cndmask_b32", [](u32 a, u32 b, bool c) { return c ? b : a; });
  add_vector(cases, "v_not_b32", [](u32 a) { return ~a; });
  add_vector(cases, "v_and_b32", [](u32 a, u32 b) { return a & b; });
  add_vector(cases, "v_or_b32", [](u32 a, u32 b) { return a | b; });
  add_vector(cases, "v_xor_b32", [](u32 a, u32 b) { return a ^ b; });
  add_vector(cases, "v_xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); });
  add_vector(cases, "v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
  add_vector(cases, "v_xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
  add_vector(cases, "v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
  add_vector(cases, "v_lshl_or_b32", [](u32 a, u32 b, u32 c) { return a << b % 32 | c; });
  add_vector(cases, "v_bfi_b32", [](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); });

  add_vector(cases, "v_lshlrev_b32", [](u32 a, u32 b) { return b << a % 32; });
  add_vector(cases, "v_lshrrev_b32", [](u32 a, u32 b) { return b >> a % 32; });
  add_vector(cases, "v_ashrrev_i32", [](u32 a, i32 b) { return b >> a % 32; });
  add_vector(cases, "v_lshlrev_b64", [](u32 a, u64 b) { return b << a % 64; });
  add_vector(cases, "v_lshrrev_b64", [](u32 a, u64 b) { return b >> a % 64; });
  add_vector(cases, "v_ashrrev_i64", [](u32 a, i64 b) { return b >> a % 64; });
  add_vector(cases, "v_alignbit_b32",
             [](u32 a, u32 b, u32 c) -> u32 { return (u64{a} << 32 | b) >> c % 32; });
  add_vector(cases, "v_alignbyte_b32",
             [](u32 a, u32 b, u32 c) -> u32 { return (u64{a} << 32 | b) >> c % 4 * 8; });
  add_vector(cases, "v_bfe_u32",
             [](u32 a, u32 b, u32 c) -> u32 { return field(a, b % 32, c % 32); });
  add_vector(cases, "v_bfe_i32",
             [](i32 a, u32 b, u32 c) -> i32 { return signed_field(a, b % 32, c % 32); });
  add_vector(cases, "v_bfm_b32", bit_mask<u32>);
  add_vector(cases, "v_perm_b32", permute_bytes, {.admit = [](Operands& operands) {
               operands[2] &= 0x0f0f8f0f;  // Most selectors above 12 would test the same thing.
               return true;
             }});

  add_vector(cases, "v_bfrev_b32", reversed<u32>);
  add_vector(cases, "v_ffbl_b32", lowest_one<u32>);
  add_vector(cases, "v_ffbh_u32", highest_one<u32>);
  add_vector(cases, "v_ffbh_i32", highest_unlike_sign<u32>);
  add_vector(cases, "v_bcnt_u32_b32", [](u32 a, u32 b) { return std::popcount(a) + b; });
}

// With kMasked, the zero elements of `b` do not count.
template <unsigned kWidth, bool kMasked = false>
u32 sum_of_differences(u32 a, u32 b, u32 sum) {
  for (unsigned at = 0; at < 32; at += kWidth) {
    const u32 x = field(a, at, kWidth);
    const u32 y = field(b, at, kWidth);
    sum += kMasked && y == 0 ? 0 : std::max(x, y) - std::min(x, y);
  }
  return sum;
}

template <bool kMasked>
u64 four_sums_of_differences(u64 a, u32 b, u64 sums) {
  for (unsigned i = 0; i < 4; ++i) {
    sums = with_field(sums, 16 * i, 16,
                      sum_of_differences<8, kMasked>(a >> 8 * i, b, field(sums, 16 * i, 16)));
  }
  return sums;
}

template <unsigned kWidth, bool kSigned>
u32 dot_product(u32 a, u32 b, u32 sum) {
  for (unsigned at = 0; at < 32; at += kWidth) {
    sum += kSigned ? signed_field(a, at, kWidth) * signed_field(b, at, kWidth)
                   : field(a, at, kWidth) * field(b, at, kWidth);
  }
  return sum;
}

void add_sums_of_elements(Cases& cases) {
  add_vector(cases, "v_sad_u8", sum_of_differences<8>);
  add_vector(cases, "v_sad_u16", sum_of_differences<16>);
  add_vector(cases, "v_sad_u32", sum_of_differences<32>);
  add_vector(cases, "v_msad_u8", sum_of_differences<8, true>);
  add_vector(cases, "v_sad_hi_u8",
             [](u32 a, u32 b, u32 c) { return (sum_of_differences<8>(a, b, 0) << 16) + c; });
  add_vector(cases, "v_qsad_pk_u16_u8", four_sums_of_differences<false>);
  add_vector(cases, "v_mqsad_pk_u16_u8", four_sums_of_differences<true>);
  add_vector(cases, "v_lerp_u8", [](u32 a, u32 b, u32 c) {
    u32 result = 0;
    for (unsigned at = 0; at < 32; at += 8)
      result |= (field(a, at, 8) + field(b, at, 8) + field(c, at, 1)) / 2 << at;
    return result;
  });

  add_vector(cases, "v_dot2_u32_u16", dot_product<16, false>);
  add_vector(cases, "v_dot4_u32_u8", dot_product<8, false>);
  add_vector(cases, "v_dot8_u32_u4", dot_product<4, false>);
  add_vector(cases, "v_dot2_i32_i16", dot_product<16, true>);
  add_vector(cases, "v_dot4_i32_i8", dot_product<8, true>);
  add_vector(cases, "v_dot8_i32_i4", dot_product<4, true>);
  add_vector(cases, "v_dot2c_i32_i16", dot_product<16, true>, {.form = Form::kAccumulates});
  add_vector(cases, "v_dot4c_i32_i8", dot_product<8, true>, {.form = Form::kAccumulates});
  add_vector(cases, "v_dot8c_i32_i4", dot_product<4, true>, {.form = Form::kAccumulates});
}

}  // namespace

void add_integer_cases(Cases& cases) {
  add_integer_ordering<i16>(cases, "i16");
  add_integer_ordering<u16>(cases, "u16");
  add_integer_ordering<i32>(cases, "i32");
  add_integer_ordering<u32>(cases, "u32");
  add_saturating_arithmetic<i16>(cases, "i16");
  add_saturating_arithmetic<u16>(cases, "u16");
  add_saturating_arithmetic<i32>(cases, "i32");
  add_saturating_arithmetic<u32>(cases, "u32");
  add_carry_arithmetic(cases);
  add_32_bit_arithmetic(cases);
  add_16_bit_arithmetic(cases);
  add_bit_operations(cases);
  add_sums_of_elements(cases);
}

}  // namespace kfdkit::isa::test::values
