// SPDX-License-Identifier: MIT
//
// The scalar unit's arithmetic. As for vector operations, a function's signature says what its step
// does: a Flagged or bool result sets SCC, and a LaneBit argument is SCC.
#include "engine/isa/host/integer_ops.h"
#include "engine/isa/lower/repertoire.h"

namespace kfdkit::isa {
namespace {

using namespace portable;

enum class Sources {
  kUsual,
  kSourceAndResult,  // The destination is the second source.
  kImmediate,
  kResultAndImmediate,  // The immediate is extended as the function's second argument is.
};

struct ScalarOperation {
  const char* names;
  Handler run;
  unsigned result_dwords;
  std::array<char, 2> types;  // As in VectorOperation; 'i' is signed, and 0 is no source.
  Sources sources;
};

template <class T>
constexpr char kTypeOf = sizeof(T) == 8 ? (std::is_signed_v<T> ? 'I' : 'B')
                                        : (std::is_signed_v<T> ? 'i' : 'b');
template <>
constexpr char kTypeOf<LaneBit> = 0;

template <class T>
constexpr unsigned kDwords = sizeof(T) / 4;
template <class T>
constexpr unsigned kDwords<Flagged<T>> = kDwords<T>;

template <class T>
T fetch(const Wave& wave, const Step& step, size_t index) {
  if constexpr (std::is_same_v<T, LaneBit>)
    return {wave.scc};
  else
    return wave.read<T>(step.scalar[index]);
}

template <class T>
void deliver(Wave& wave, const Step& step, T value) {
  wave.write(step.sdst, value);
}
template <class T>
void deliver(Wave& wave, const Step& step, Flagged<T> result) {
  wave.write(step.sdst, result.value);
  wave.scc = result.flag != 0;
}
void deliver(Wave& wave, const Step&, bool flag) { wave.scc = flag; }

template <auto kFunction>
struct Signature;

template <class R, class... Args, R (*kFunction)(Args...)>
struct Signature<kFunction> {
  static void run(Wave& wave, const Step& step) {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      deliver(wave, step, kFunction(fetch<Args>(wave, step, kIndex)...));
    }
    (std::index_sequence_for<Args...>());
  }

  static constexpr ScalarOperation describe(const char* names, Sources sources) {
    const char types[] = {kTypeOf<Args>..., 0};
    return {names, run, kDwords<R>, {types[0], types[1]}, sources};
  }
};

template <auto kFunction>
constexpr ScalarOperation op(const char* names, Sources sources = Sources::kUsual) {
  return Signature<kFunction>::describe(names, sources);
}
template <class Lambda>
constexpr ScalarOperation op(const char* names, Lambda, Sources sources = Sources::kUsual) {
  return op<as_function<Lambda>(&Lambda::operator())>(names, sources);
}

template <class T>
Flagged<T> tested(T value) {
  return {value, value != 0};
}

Flagged<i32> add_signed(i32 a, i32 b) {
  i32 sum = 0;
  const bool overflow = __builtin_add_overflow(a, b, &sum);
  return {sum, overflow};
}

Flagged<i32> subtract_signed(i32 a, i32 b) {
  i32 difference = 0;
  const bool overflow = __builtin_sub_overflow(a, b, &difference);
  return {difference, overflow};
}

template <unsigned kShift>
Flagged<u32> shift_and_add(u32 a, u32 b) {
  const u64 sum = (u64{a} << kShift) + b;
  return {static_cast<u32>(sum), sum >> 32 != 0};
}

template <class T>
Flagged<T> scalar_bit_field(T value, u32 field) {
  const u32 offset = field % kBits<T>;
  const u32 width = field >> 16 & 0x7f;
  return tested<T>(width >= kBits<T> ? value >> offset : bit_field(value, offset, width));
}

Flagged<u32> magnitude(u32 x) { return tested(x >> 31 != 0 ? -x : x); }

template <class T>
T choose(T a, T b, LaneBit scc) {
  return scc.value != 0 ? a : b;
}

// One bit at the foot of each group of four that has any.
template <class T>
T any_in_quad(T x) {
  return (x | x >> 1 | x >> 2 | x >> 3) & static_cast<T>(0x1111111111111111);
}

template <class T>
Flagged<T> quad_mask(T x) {
  T mask = 0;
  for (unsigned quad = 0; quad < kBits<T> / 4; ++quad)
    mask |= (any_in_quad(x) >> 4 * quad & 1) << quad;
  return tested(mask);
}

u64 double_bits(u32 x) {
  u64 doubled = 0;
  for_each_lane(x, [&](unsigned bit) { doubled |= u64{3} << 2 * bit; });
  return doubled;
}

using enum Sources;

constexpr ScalarOperation kOperations[] = {
    op("s_add_u32", [](u32 a, u32 b) { return add_with_carry(a, b, {0}); }),
    op("s_sub_u32", [](u32 a, u32 b) { return subtract_with_borrow(a, b, {0}); }),
    op<add_with_carry>("s_addc_u32"),
    op<subtract_with_borrow>("s_subb_u32"),
    op<add_signed>("s_add_i32"),
    op<add_signed>("s_addk_i32", kResultAndImmediate),
    op<subtract_signed>("s_sub_i32"),
    op<shift_and_add<1>>("s_lshl1_add_u32"),
    op<shift_and_add<2>>("s_lshl2_add_u32"),
    op<shift_and_add<3>>("s_lshl3_add_u32"),
    op<shift_and_add<4>>("s_lshl4_add_u32"),
    op("s_mul_i32", [](u32 a, u32 b) { return a * b; }),
    op(
        "s_mulk_i32", [](u32 a, i32 b) { return a * b; }, kResultAndImmediate),
    op<multiply_high<u32>>("s_mul_hi_u32"),
    op<multiply_high<i32>>("s_mul_hi_i32"),
    op("s_min_i32",
       [](i32 a, i32 b) {
         return Flagged<i32>{smaller(a, b), a < b};
       }),
    op("s_min_u32",
       [](u32 a, u32 b) {
         return Flagged<u32>{smaller(a, b), a < b};
       }),
    op("s_max_i32",
       [](i32 a, i32 b) {
         return Flagged<i32>{larger(a, b), a > b};
       }),
    op("s_max_u32",
       [](u32 a, u32 b) {
         return Flagged<u32>{larger(a, b), a > b};
       }),
    op<magnitude>("s_abs_i32"),
    op("s_absdiff_i32", [](u32 a, u32 b) { return magnitude(a - b); }),
    op(
        "s_movk_i32", [](i32 a) { return a; }, kImmediate),
    op(
        "s_cmovk_i32", [](i32 old, i32 a, LaneBit scc) { return choose(a, old, scc); },
        kResultAndImmediate),
    op("s_sext_i32_i8", [](i32 a) { return bit_field(a, 0, 8); }),
    op("s_sext_i32_i16", [](i32 a) { return bit_field(a, 0, 16); }),
    op<pack_halves>("s_pack_ll_b32_b16"),
    op("s_pack_lh_b32_b16", [](u32 a, u32 b) { return pack_halves(a, b >> 16); }),
    op("s_pack_hh_b32_b16", [](u32 a, u32 b) { return pack_halves(a >> 16, b >> 16); }),
    op("s_ashr_i32", [](i32 a, u32 count) { return tested(shift_right(a, count)); }),
    op("s_ashr_i64", [](i64 a, u32 count) { return tested(shift_right(a, count)); }),
    op<scalar_bit_field<u32>>("s_bfe_u32"),
    op<scalar_bit_field<i32>>("s_bfe_i32"),
    op<scalar_bit_field<u64>>("s_bfe_u64"),
    op<scalar_bit_field<i64>>("s_bfe_i64"),
    op<reverse_bits>("s_brev_b32"),
    op("s_brev_b64", [](u64 a) { return u64{reverse_bits(a)} << 32 | reverse_bits(a >> 32); }),
    op<highest_unlike_sign<i32>>("s_flbit_i32"),
    op<highest_unlike_sign<i64>>("s_flbit_i32_i64"),
    op<double_bits>("s_bitreplicate_b64_b32"),
    op("s_cmp_eq_u64", [](u64 a, u64 b) { return a == b; }),
    op("s_cmp_lg_u64", [](u64 a, u64 b) { return a != b; }),
};

// Their names end in _b32 or _b64.
template <class T>
constexpr ScalarOperation kBitOperations[] = {
    op("s_mov", [](T a) { return a; }),
    op<choose<T>>("s_cselect"),
    op<choose<T>>("s_cmov", kSourceAndResult),
    op("s_not", [](T a) { return tested(~a); }),
    op("s_lshl", [](T a, u32 count) { return tested(shift_left(a, count)); }),
    op("s_lshr", [](T a, u32 count) { return tested(shift_right(a, count)); }),
    op<bit_mask<T>>("s_bfm"),
    op("s_wqm", [](T a) { return tested(any_in_quad(a) * 15); }),
    op<quad_mask<T>>("s_quadmask"),
    op("s_bcnt0_i32", [](T a) { return tested(std::popcount(~a)); }),
    op("s_bcnt1_i32", [](T a) { return tested(std::popcount(a)); }),
    op("s_ff0_i32", [](T a) { return lowest_one(~a); }),
    op<lowest_one<T>>("s_ff1_i32"),
    op<highest_one<T>>("s_flbit_i32"),
    op(
        "s_bitset0", [](u32 bit, T a) { return a & ~shift_left<T>(1, bit); }, kSourceAndResult),
    op(
        "s_bitset1", [](u32 bit, T a) { return a | shift_left<T>(1, bit); }, kSourceAndResult),
    op("s_bitcmp0", [](T a, u32 bit) { return (shift_right(a, bit) & 1) == 0; }),
    op("s_bitcmp1", [](T a, u32 bit) { return (shift_right(a, bit) & 1) != 0; }),
};

// Each also has a form that works on EXEC.
template <class T>
constexpr ScalarOperation kLogic[] = {
    op("s_and", [](T a, T b) { return tested(a & b); }),
    op("s_or", [](T a, T b) { return tested(a | b); }),
    op("s_xor", [](T a, T b) { return tested(a ^ b); }),
    op("s_nand", [](T a, T b) { return tested(~(a & b)); }),
    op("s_nor", [](T a, T b) { return tested(~(a | b)); }),
    op("s_xnor", [](T a, T b) { return tested(~(a ^ b)); }),
    op("s_andn1", [](T a, T b) { return tested(~a & b); }),
    op("s_andn2", [](T a, T b) { return tested(a & ~b); }),
    op("s_orn1", [](T a, T b) { return tested(~a | b); }),
    op("s_orn2", [](T a, T b) { return tested(a | ~b); }),
};

template <class T>
constexpr ScalarOperation kComparisons[] = {
    op("eq", [](T a, T b) { return a == b; }), op("lg", [](T a, T b) { return a != b; }),
    op("gt", [](T a, T b) { return a > b; }),  op("ge", [](T a, T b) { return a >= b; }),
    op("lt", [](T a, T b) { return a < b; }),  op("le", [](T a, T b) { return a <= b; }),
};

void lower(const ScalarOperation& operation, Builder& b, const Instruction& in) {
  std::array<unsigned, 2> codes = {in.src[0].code, in.src[1].code};
  u32 literal = in.literal;
  if (operation.sources == kSourceAndResult) {
    codes[1] = in.dst.code;
  } else if (operation.sources == kImmediate) {
    codes[0] = code::kLiteral;
    literal = in.immediate;
  } else if (operation.sources == kResultAndImmediate) {
    codes = {in.dst.code, code::kLiteral};
    literal = operation.types[1] == 'i' ? in.immediate : in.immediate & 0xffff;
  }

  Step step = {operation.run};
  for (size_t i = 0; i < codes.size() && operation.types[i] != 0; ++i)
    step.scalar[i] = b.scalar(codes[i], operation.types[i], literal);
  if (operation.result_dwords != 0)
    step.sdst = b.scalar_result(in.dst.code, operation.result_dwords);
  b.emit(step);
}

void add_scalar(Repertoire& repertoire, const std::string& names,
                const ScalarOperation& operation) {
  repertoire.add(names,
                 [operation](Builder& b, const Instruction& in) { lower(operation, b, in); });
}

// The destination gets EXEC as it was, or as it becomes.
template <class T>
Lowering update_exec(Handler logic, bool saves_old) {
  return [=](Builder& b, const Instruction& in) {
    const Scalar exec = {code::kExec};
    const Scalar kept = saves_old ? Scalar{b.scalar_temporary()} : exec;
    if (saves_old)
      b.emit({.run = move_scalar<T>, .sdst = kept.index, .scalar = {exec}});
    b.emit({.run = logic,
            .sdst = b.scalar_result(code::kExec, kDwords<T>),
            .scalar = {b.scalar(in.src[0].code, kTypeOf<T>, in.literal), exec}});
    if (in.dst.code != code::kExec)
      b.emit({.run = move_scalar<T>,
              .sdst = b.scalar_result(in.dst.code, kDwords<T>),
              .scalar = {kept}});
  };
}

// Relative moves reach the general registers only. Past the wave's last one, a read gives s0 and a
// write is dropped, as with VGPRs.
template <class T>
std::optional<unsigned> relative_register(const Wave& wave, unsigned first) {
  if (!wave.unit->registers.has_general_sgpr(u64{first} + wave.m0() + kDwords<T> - 1))
    return std::nullopt;
  return first + wave.m0();
}

template <class T>
void add_relative_moves(Repertoire& repertoire, const std::string& suffix) {
  repertoire.add("s_movrels" + suffix, [](Builder& b, const Instruction& in) {
    b.emit({.run =
                [](Wave& wave, const Step& step) {
                  wave.write(step.sdst,
                             wave.read<T>(relative_register<T>(wave, step.parameter).value_or(0)));
                },
            .sdst = b.scalar_result(in.dst.code, kDwords<T>),
            .parameter = in.src[0].code});
  });
  repertoire.add("s_movreld" + suffix, [](Builder& b, const Instruction& in) {
    b.emit({.run =
                [](Wave& wave, const Step& step) {
                  if (const auto index = relative_register<T>(wave, step.parameter))
                    wave.write(*index, wave.read<T>(step.scalar[0]));
                },
            .parameter = in.dst.code,
            .scalar = {b.scalar(in.src[0].code, kTypeOf<T>, in.literal)}});
    b.end_block();
  });
}

template <class T>
void add_width(Repertoire& repertoire, const std::string& suffix) {
  for (const ScalarOperation& operation : kBitOperations<T>)
    add_scalar(repertoire, operation.names + suffix, operation);
  for (const ScalarOperation& operation : kLogic<T>) {
    add_scalar(repertoire, operation.names + suffix, operation);
    repertoire.add(operation.names + ("_saveexec" + suffix), update_exec<T>(operation.run, true));
    repertoire.add(operation.names + ("_wrexec" + suffix), update_exec<T>(operation.run, false));
  }
  add_relative_moves<T>(repertoire, suffix);
}

template <class T>
void add_comparisons(Repertoire& repertoire, const std::string& suffix) {
  for (ScalarOperation operation : kComparisons<T>) {
    add_scalar(repertoire, "s_cmp_" + (operation.names + suffix), operation);
    operation.sources = kResultAndImmediate;
    add_scalar(repertoire, "s_cmpk_" + (operation.names + suffix), operation);
  }
}

}  // namespace

void add_scalar_alu(Repertoire& repertoire) {
  for (const ScalarOperation& operation : kOperations)
    add_scalar(repertoire, operation.names, operation);
  add_width<u32>(repertoire, "_b32");
  add_width<u64>(repertoire, "_b64");
  add_comparisons<i32>(repertoire, "_i32");
  add_comparisons<u32>(repertoire, "_u32");
}

}  // namespace kfdkit::isa
