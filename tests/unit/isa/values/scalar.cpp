// SPDX-License-Identifier: MIT
//
// Scalar arithmetic, logic and comparisons.
#include "tests/unit/isa/values/bit_operations.h"
#include "tests/unit/isa/values/cases.h"

namespace kfdkit::isa::test::values {
namespace {

// What an instruction does to SCC, besides a comparison, whose result it is.
struct Scc {
  bool tells_nonzero = false;
  Operation value = {};  // With neither, SCC stays.
};
const Scc kNonzero = {.tells_nonzero = true};

// Where a source comes from, if not from s0 for the first and s2 for the second.
enum class Source { kRegister, kDestination, kImmediate };

struct ScalarForm {
  std::array<Source, 2> sources = {};
  bool (*admit)(Operands&) = nullptr;  // May adjust random operands, or ask for others.
};

// A source of type bool is SCC.
void add_scalar_case(Cases& cases, const std::string& name, const Operation& operation,
                     const Scc& scc, const ScalarForm& form, u16 immediate) {
  const std::vector<Type>& types = operation.sources;
  const auto is = [=](size_t i, Source source) {
    return types[i].bits > 1 && form.sources[i] == source;
  };
  const auto place = [=](size_t i) -> unsigned {
    if (types[i].bits == 1)
      return kScc;
    return is(i, Source::kDestination) ? kResult : 2 * i;
  };

  std::string operands;
  if (operation.result.bits > 1)
    operands = ", " + registers('s', kResult, operation.result.bits);
  for (size_t i = 0; i < types.size(); ++i) {
    if (is(i, Source::kRegister))
      operands += ", " + registers('s', place(i), types[i].bits);
    else if (is(i, Source::kImmediate))
      operands += fmt::format(", {:#x}", immediate);
  }

  const auto prepare = [=](State& state, Random& random) {
    Operands values = draw(types, Floats::kAny, random);
    while (form.admit && !form.admit(values))
      values = draw(types, Floats::kAny, random);
    if (types.size() > 1 && is(1, Source::kImmediate) && random() % 2 == 0)
      values[0] =
          (random() % 2 == 0 ? immediate : signed_field(immediate, 0, 16)) + random() % 3 - 1;
    for (size_t i = 0; i < types.size(); ++i)
      state.set_scalar(place(i), types[i].bits, values[i]);
  };
  const auto reference = [=](State& state) {
    Operands values = {};
    for (size_t i = 0; i < types.size(); ++i)
      values[i] = is(i, Source::kImmediate) ? immediate : state.scalar(place(i), types[i].bits);
    const u64 result = operation.apply(values);
    state.set_scalar(operation.result.bits == 1 ? kScc : kResult, operation.result.bits, result);
    if (scc.tells_nonzero)
      state.s[kScc] = result != 0;
    else if (scc.value.apply)
      state.s[kScc] = scc.value.apply(values);
  };
  cases.add({name + operands.substr(1), prepare, reference, {}, kScalarRounds});
}

void add_scalar(Cases& cases, std::string_view names, const Operation& operation,
                const Scc& scc = {}, const ScalarForm& form = {}) {
  for (const std::string& name : cases.present(names)) {
    add_scalar_case(cases, name, operation, scc, form, 0x9abc);
    if (cases.has(kSopk, name))
      add_scalar_case(cases, name, operation, scc, form, 0x1234);
  }
}

bool overflows(i64 exact) { return exact != static_cast<i32>(exact); }

template <unsigned kShift>
void add_shifted_sum(Cases& cases) {
  add_scalar(cases, fmt::format("s_lshl{}_add_u32", kShift),
             [](u32 a, u32 b) { return (a << kShift) + b; },
             {.value = [](u32 a, u32 b) { return (u64{a} << kShift) + b > UINT32_MAX; }});
}

void add_scalar_arithmetic(Cases& cases) {
  const Operation sum = [](u32 a, u32 b) { return a + b; };
  const Operation difference = [](u32 a, u32 b) { return a - b; };
  add_scalar(cases, "s_add_u32", sum,
             {.value = [](u32 a, u32 b) { return u64{a} + b > UINT32_MAX; }});
  add_scalar(cases, "s_add_i32", sum,
             {.value = [](i32 a, i32 b) { return overflows(i64{a} + b); }});
  add_scalar(cases, "s_sub_u32", difference, {.value = [](u32 a, u32 b) { return b > a; }});
  add_scalar(cases, "s_sub_i32", difference,
             {.value = [](i32 a, i32 b) { return overflows(i64{a} - b); }});
  add_scalar(cases, "s_addc_u32", [](u32 a, u32 b, bool c) { return a + b + c; },
             {.value = [](u32 a, u32 b, bool c) { return u64{a} + b + c > UINT32_MAX; }});
  add_scalar(cases, "s_subb_u32", [](u32 a, u32 b, bool c) { return a - b - c; },
             {.value = [](u32 a, u32 b, bool c) { return u64{b} + c > a; }});
  add_shifted_sum<1>(cases);
  add_shifted_sum<2>(cases);
  add_shifted_sum<3>(cases);
  add_shifted_sum<4>(cases);
  add_scalar(cases, "s_mul_i32", [](u32 a, u32 b) { return a * b; });
  add_scalar(cases, "s_mul_hi_u32", [](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; });
  add_scalar(cases, "s_mul_hi_i32", [](i32 a, i32 b) -> u32 { return i64{a} * b >> 32; });
  add_scalar(
      cases, "s_abs_i32", [](u32 a) { return a >> 31 != 0 ? -a : a; }, kNonzero);
  add_scalar(
      cases, "s_absdiff_i32", [](u32 a, u32 b) { return (a - b) >> 31 != 0 ? b - a : a - b; },
      kNonzero);
  add_scalar(cases, "s_sext_i32_i8", [](i8 a) { return i32{a}; });
  add_scalar(cases, "s_sext_i32_i16", [](i16 a) { return i32{a}; });

  const ScalarForm onto_destination = {{Source::kDestination, Source::kImmediate}};
  add_scalar(cases, "s_movk_i32", [](i16 k) { return i32{k}; }, {}, {{Source::kImmediate}});
  add_scalar(
      cases, "s_cmovk_i32", [](i32 d, i16 k, bool c) { return c ? k : d; }, {}, onto_destination);
  add_scalar(
      cases, "s_mulk_i32", [](u32 d, i16 k) { return d * k; }, {}, onto_destination);
  add_scalar(
      cases, "s_addk_i32", [](u32 d, i16 k) { return d + k; },
      {.value = [](i32 d, i16 k) { return overflows(i64{d} + k); }}, onto_destination);
}

// `K` is the type of the second operand.
template <class T, class K>
void add_scalar_comparisons(Cases& cases, std::string_view stem, std::string_view type,
                            const ScalarForm& form = {}) {
  const auto add = [&](std::string_view relation, bool (*holds)(T, K)) {
    add_scalar(cases, fmt::format("{}_{}_{}", stem, relation, type), holds, {}, form);
  };
  add("eq", [](T a, K b) { return a == b; });
  add("lg", [](T a, K b) { return a != b; });
  add("gt", [](T a, K b) { return a > b; });
  add("ge", [](T a, K b) { return a >= b; });
  add("lt", [](T a, K b) { return a < b; });
  add("le", [](T a, K b) { return a <= b; });
}

template <class T>
void add_scalar_ordering(Cases& cases, const std::string& type) {
  add_scalar(cases, "s_min_" + type, [](T a, T b) { return std::min(a, b); },
             {.value = [](T a, T b) { return a < b; }});
  // The manuals differ on the SCC that equal operands give.
  add_scalar(cases, "s_max_" + type, [](T a, T b) { return std::max(a, b); },
             {.value = [](T a, T b) { return a > b; }},
             {.admit = [](Operands& operands) { return operands[0] != operands[1]; }});
}

// For each group of four bits, whether any is set: `kSpread` copies of that answer.
template <class T, unsigned kSpread>
T any_of_quads(T value) {
  u64 result = 0;
  for (unsigned quad = 0; quad < kBits<T> / 4; ++quad)
    result |= (field(value, 4 * quad, 4) != 0 ? low_bits(kSpread) : 0) << kSpread * quad;
  return result;
}

template <class T>
void add_scalar_bit_operations(Cases& cases) {
  using Signed = std::make_signed_t<T>;
  constexpr unsigned kWidth = kBits<T>;
  const auto add = [&](std::string_view stem, const Operation& operation, const Scc& scc = {},
                       const ScalarForm& form = {}) {
    add_scalar(cases, fmt::format("s_{}{}", stem, kWidth), operation, scc, form);
  };
  add("mov_b", [](T a) { return a; });
  add("cmov_b", [](T d, T a, bool c) { return c ? a : d; }, {}, {{Source::kDestination}});
  add("cselect_b", [](T a, T b, bool c) { return c ? a : b; });
  add(
      "not_b", [](T a) { return ~a; }, kNonzero);
  add(
      "and_b", [](T a, T b) { return a & b; }, kNonzero);
  add(
      "or_b", [](T a, T b) { return a | b; }, kNonzero);
  add(
      "xor_b", [](T a, T b) { return a ^ b; }, kNonzero);
  add(
      "andn2_b", [](T a, T b) { return a & ~b; }, kNonzero);
  add(
      "orn2_b", [](T a, T b) { return a | ~b; }, kNonzero);
  add(
      "nand_b", [](T a, T b) { return ~(a & b); }, kNonzero);
  add(
      "nor_b", [](T a, T b) { return ~(a | b); }, kNonzero);
  add(
      "xnor_b", [](T a, T b) { return ~(a ^ b); }, kNonzero);
  add(
      "lshl_b", [](T a, u32 b) { return a << b % kWidth; }, kNonzero);
  add(
      "lshr_b", [](T a, u32 b) { return a >> b % kWidth; }, kNonzero);
  add(
      "ashr_i", [](Signed a, u32 b) { return a >> b % kWidth; }, kNonzero);
  add("bfm_b", bit_mask<T>);
  add("brev_b", reversed<T>);
  add("wqm_b", any_of_quads<T, 4>, kNonzero);
  add("quadmask_b", any_of_quads<T, 1>, kNonzero);
  add(
      "bcnt0_i32_b", [](T a) { return std::popcount<T>(~a); }, kNonzero);
  add(
      "bcnt1_i32_b", [](T a) { return std::popcount(a); }, kNonzero);
  add("ff0_i32_b", [](T a) { return lowest_one<T>(~a); });
  add("ff1_i32_b", lowest_one<T>);
  add("flbit_i32_b", highest_one<T>);
  add(kWidth == 32 ? "flbit_i" : "flbit_i32_i", highest_unlike_sign<T>);
  add("bitcmp0_b", [](T a, u32 b) { return field(a, b % kWidth, 1) == 0; });
  add("bitcmp1_b", [](T a, u32 b) { return field(a, b % kWidth, 1) == 1; });
  add("bitset0_b", [](T d, u32 a) -> T { return with_field(d, a % kWidth, 1, 0); }, {},
      {{Source::kDestination}});
  add("bitset1_b", [](T d, u32 a) -> T { return with_field(d, a % kWidth, 1, 1); }, {},
      {{Source::kDestination}});

  // The second operand has the offset, and from bit 16 the width, which the manuals define only
  // below that of the type.
  const ScalarForm narrow = {.admit = [](Operands& operands) {
    operands[1] = with_field(operands[1], 16, 7, field(operands[1], 16, 7) % kWidth);
    return true;
  }};
  add(
      "bfe_u", [](T a, u32 b) -> T { return field(a, b % kWidth, field(b, 16, 7)); }, kNonzero,
      narrow);
  add(
      "bfe_i",
      [](Signed a, u32 b) -> T { return signed_field(a >> b % kWidth, 0, field(b, 16, 7)); },
      kNonzero, narrow);
}

}  // namespace

void add_scalar_cases(Cases& cases) {
  add_scalar_arithmetic(cases);
  add_scalar_ordering<i32>(cases, "i32");
  add_scalar_ordering<u32>(cases, "u32");
  add_scalar_comparisons<i32, i32>(cases, "s_cmp", "i32");
  add_scalar_comparisons<u32, u32>(cases, "s_cmp", "u32");
  add_scalar_comparisons<u64, u64>(cases, "s_cmp", "u64");
  add_scalar_comparisons<i32, i16>(cases, "s_cmpk", "i32",
                                   {{Source::kRegister, Source::kImmediate}});
  add_scalar_comparisons<u32, u16>(cases, "s_cmpk", "u32",
                                   {{Source::kRegister, Source::kImmediate}});
  add_scalar_bit_operations<u32>(cases);
  add_scalar_bit_operations<u64>(cases);
  add_scalar(cases, "s_pack_ll_b32_b16", [](u32 a, u32 b) { return b << 16 | (a & 0xffff); });
  add_scalar(cases, "s_pack_lh_b32_b16",
             [](u32 a, u32 b) { return (b & 0xffff0000) | (a & 0xffff); });
  add_scalar(cases, "s_pack_hh_b32_b16", [](u32 a, u32 b) { return (b & 0xffff0000) | a >> 16; });
  add_scalar(cases, "s_bitreplicate_b64_b32", [](u32 a) {
    u64 result = 0;
    for (unsigned i = 0; i < 64; ++i)
      result |= field(a, i / 2, 1) << i;
    return result;
  });
}

}  // namespace kfdkit::isa::test::values
