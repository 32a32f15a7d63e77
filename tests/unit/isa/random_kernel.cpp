// SPDX-License-Identifier: MIT
#include "tests/unit/isa/random_kernel.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <map>
#include <vector>

namespace kfdkit::isa::test {
namespace {

// Each helper takes away something that the language leaves open: the bits of a NaN, the sign of
// fmin(0, -0), division by zero, and conversions that are out of range.
constexpr char kPrelude[] = R"(
#include "device.h"
using f16 = _Float16;
using f32 = float;
using f64 = double;
#define PAIR(T) typedef T T##x2 __attribute__((ext_vector_type(2)));
PAIR(f16) PAIR(f32) PAIR(u16) PAIR(i16)
#define HELPER template <class T> DEVICE static inline T

HELPER from(u64 bits) { T x; __builtin_memcpy(&x, &bits, sizeof x); return x; }
HELPER number(T x) { return x == x ? x : T(7); }
template <class T> DEVICE static inline u64 bits(T x) {
  u64 bits = 0;
  x = number(x);
  __builtin_memcpy(&bits, &x, sizeof x);
  return bits;
}
HELPER least(T a, T b) { return a < b ? a : b; }
HELPER most(T a, T b) { return a > b ? a : b; }
HELPER divisor(T x) {  // Clang 15 miscompiles a 64-bit division that it can see to be narrow.
  const T safe = x == 0 || x == T(-1) ? T(3) : x;
  if (sizeof(T) < 8) return safe;
  volatile T hidden = safe;
  return hidden;
}
HELPER whole(f64 x) { return x > (T(-1) < 0 ? -2e9 : 0) && x < 2e9 ? T(x) : T(5); }
template <class T> DEVICE static inline T whole32(f32 x) {
  return x > (T(-1) < 0 ? -0x1p31f : 0) && x < (sizeof(T) == 8 ? 0x1p63f : 0x1p31f) ? T(x) : T(5);
}
template <class T> DEVICE __attribute__((noinline)) static T called(const T* a, T b, bool first) {
  return first ? *a : b;
}
)";

// In a pattern, $T is a value of the type being made, $u32 one of that type, #N a number below N,
// and @ the type's name.
struct Family {
  std::vector<const char*> types;
  std::vector<const char*> patterns;
};

const std::vector<Family>& families() {
  static const std::vector<Family> all = {
      {{"u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "u32", "i32"},
       {"$T + $T",
        "$T - $T",
        "$T * $T",
        "$T * $T + $T",
        "$T + $T + $T",
        "#70 - $T",
        "$T + #99999",
        "$T & $T",
        "$T | $T",
        "$T ^ $T",
        "~($T ^ $T)",
        "($T & $T) | $T",
        "$T & ~$T",
        "$T | $T | $T",
        "$T ^ $T ^ $T",
        "$T << ($u32 % (8 * sizeof(@)))",
        "$T >> ($u32 % (8 * sizeof(@)))",
        "($T << #8) + $T",
        "($T >> #8) & 31",
        "$T / divisor($T)",
        "$T % divisor($T)",
        "$T / @(#100 + 3)",
        "least($T, $T)",
        "most($T, $T)",
        "least(least($T, $T), $T)",
        "most(@(3), least($T, @(100)))",
        "$T < $T ? $T : $T",
        "$T == $T",
        "$T >= $T",
        "$u8",
        "$i8",
        "$u16",
        "$i16",
        "$u32",
        "$i32",
        "$u64",
        "$i64",
        "$u64 >> 32",
        "$f32 < $f32",
        "$f64 >= $f64",
        "$f16 != $f16",
        "!($f32 > $f32)",
        "__builtin_isnormal($f32)",
        "__builtin_isinf($f64)",
        "__builtin_popcountl($T)",
        "__builtin_clz($u32 | 1)",
        "__builtin_ctzl($u64 | 1UL << 63)",
        "__builtin_bswap32($u32)",
        "__builtin_bitreverse32($u32)",
        "__builtin_rotateleft32($u32, $u32)",
        "u64($u32) * $u32 + $u64",
        "i64($i32) * $i32 >> 32",
        "u64($u32) * $u32 >> 32",
        "($u32 & 0xffffff) * ($u32 >> 8)",
        "($i32 >> 8) * ($i32 >> 9)",
        "i32($u32 << #16) >> 20",
        "$u8 | $u8 << 8 | $u16 << 16",
        "bits($f32)",
        "bits($f16)",
        "bits($f64) >> #40",
        "$u16x2.y",
        "$i16x2.x"}},
      {{"u32", "i32", "u64", "i64"},
       {"whole<@>($f64)", "whole32<@>($f32)", "whole32<@>($f16)",
        "__builtin_elementwise_add_sat($T, $T)", "__builtin_elementwise_sub_sat($T, $T)"}},
      {{"f16", "f32", "f64"},
       {"$T + $T", "$T - $T", "$T * $T", "-$T * $T", "$T * @(0.5)", "$T + @(#1000)", "@(4) - $T",
        "$T < $T ? $T : -$T", "$T <= $T ? $T : $T", "$f16", "$f32", "$i16", "$u8", "$u16",
        "from<@>($u64)", "$f16x2.y", "$f32x2.x"}},
      {{"f32"},
       {"$T / $T", "1 / $T", "__builtin_fmaf($T, $T, $T)", "__builtin_fmaf($T, 3.25f, -$T)",
        "__builtin_fmaf($f16, $f16, $T)", "__builtin_fabsf($T) + $T", "__builtin_floorf($T)",
        "__builtin_ceilf($T)", "__builtin_truncf($T)", "__builtin_rintf($T)",
        "__builtin_fminf(number($T), $T * $T) + 0.0f",
        "__builtin_fmaxf(number($T), $T * $T) + 0.0f",
        "__builtin_fminf(__builtin_fmaxf($T * $T, 0), 1) + 0.0f",
        "__builtin_copysignf($T, number($T))", "$f64", "$i32", "$u32", "$i64", "$u64"}},
      {{"f64"},
       {"$T / $T", "1 / $T", "__builtin_fma($T, $T, $T)", "__builtin_fabs($T) * $T",
        "__builtin_floor($T)", "__builtin_ceil($T)", "__builtin_trunc($T)", "__builtin_rint($T)",
        "__builtin_fmin(number($T), $T * $T) + 0.0", "__builtin_fmax(number($T), $T * $T) + 0.0",
        "__builtin_copysign($T, number($T))", "$i32", "$u32", "$i64", "$u64"}},
      {{"f16x2", "f32x2", "u16x2", "i16x2"},
       {"$T + $T", "$T - $T", "$T * $T", "$T.yx * $T", "$T.xx + $T.yy", "-$T * $T", "$T + 1",
        "$T * 4", "@{$T.y, $T.x}", "from<@>($u64)"}},
      {{"u16x2", "i16x2"},
       {"$T * $T + $T", "$T << ($T & 15)", "$T >> ($T & 15)", "__builtin_elementwise_min($T, $T)",
        "__builtin_elementwise_max($T, $T)", "__builtin_elementwise_add_sat($T, $T)",
        "__builtin_elementwise_sub_sat($T, $T)"}},
  };
  return all;
}

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  std::string function(unsigned number) {
    values_.clear();
    body_.clear();
    for (outputs_ = 0; outputs_ < kKernelOutputs;)
      statement();
    return fmt::format(R"(
DEVICE static void f{0}(const u64* varying, const u64* uniform, u64* out) {{
{1}}}
#ifdef __HIP__
KERNEL k{0}(const u64* __restrict varying, const u64* __restrict uniform, u64* __restrict out) {{
  f{0}(varying + global_id() * {2}, uniform, out + global_id() * {3});
}}
#else
extern "C" void k{0}(const u64* varying, const u64* uniform, u64* out) {{ f{0}(varying, uniform, out); }}
#endif
)",
                       number, body_, kKernelInputs, kKernelOutputs);
  }

 private:
  unsigned below(size_t limit) { return random_() % limit; }
  template <class T>
  const T& pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  // Values that all lanes share keep the scalar unit busy.
  std::string value(const std::string& type) {
    const std::vector<std::string>& known = values_[type];
    if (!uniform_ && !known.empty() && below(3) != 0)
      return pick(known);
    return fmt::format("from<{}>({}[{}] >> {})", type,
                       uniform_ || below(5) == 0 ? "uniform" : "varying", below(kKernelInputs),
                       type.ends_with("64") || type == "f32x2" ? 0 : 32 * below(2));
  }

  std::string expression(const std::string& type, const Family& family) {
    std::string text;
    for (const char* next = pick(family.patterns); *next != 0;) {
      const char symbol = *next++;
      const size_t length =
          symbol == '$' || symbol == '#' ? std::strspn(next, "Tuifx0123456789") : 0;
      const std::string name(next, length);
      next += length;
      text += symbol == '$'   ? value(name == "T" ? type : name)
              : symbol == '#' ? std::to_string(below(std::stoul(name)))
              : symbol == '@' ? type
                              : std::string(1, symbol);
    }
    return fmt::format("{}({})", type, text);
  }

  void statement() {
    const Family& family = families()[below(2) == 0 ? 0 : below(families().size())];
    const std::string type = pick(family.types);
    const std::string name = fmt::format("x{}", outputs_);
    const auto some = [&] { return expression(type, family); };
    uniform_ = below(4) == 0;
    body_ += fmt::format("  {} {} = {};\n", type, name, some());
    const std::string key = value("u32");
    const std::string first = some();
    const std::string second = some();
    switch (below(24)) {
      case 0:
        body_ += fmt::format("  if ({} & 4) {} = called(&{}, {}, {} & 8);\n", key, name, name,
                             first, key);
        break;
      case 1:
        body_ += fmt::format("  for (u32 i = 0; i < {} % 7; ++i) {} = {} * {} + {};\n", key, name,
                             name, first, second);
        break;
      // A volatile array lives in scratch, and another may be in indexed registers. With
      // v_movreld_b32, clang 15 writes both halves of a 64-bit element to the same register.
      case 2:
      case 3:
        body_ += fmt::format(
            "  {{ {4} {0} a[12]; for (u32 i = 0; i < 12; ++i) a[i] = i % 3 ? {2} : {1};\n"
            "    a[{3} % 12] = {5}; {1} = a[{3} / 16 % 12]; }}\n",
            type, name, first, key,
            below(2) == 0 || type.ends_with("64") || type == "f32x2" ? "volatile" : "", second);
        break;
      default:
        break;
    }
    const std::string result = type.ends_with("x2")
                                   ? fmt::format("bits({0}.x) | bits({0}.y) << 32", name)
                                   : fmt::format("bits({})", name);
    body_ += fmt::format("  out[{}] = {};\n", outputs_++, result);
    values_[type].push_back(name);
  }

  std::mt19937_64 random_;
  std::map<std::string, std::vector<std::string>> values_;
  std::string body_;
  unsigned outputs_ = 0;
  bool uniform_ = false;
};

// A floating-point number of `width` bits, `fraction` of them after the point.
uint64_t edgy_float(std::mt19937_64& random, unsigned width, unsigned fraction) {
  const uint64_t top = (uint64_t{1} << (width - 1 - fraction)) - 1;
  const uint64_t ones = (uint64_t{1} << fraction) - 1;
  const uint64_t near_one = top / 2 - 4 + random() % 12;
  const uint64_t exponents[] = {0, 1, top - 1, top, random() & top, near_one, near_one, near_one};
  const uint64_t fractions[] = {
      0, 1, ones, ones / 2 + 1, random(), random(), random() << (fraction - 3)};
  const uint64_t exponent = exponents[random() % std::size(exponents)];
  const uint64_t digits = fractions[random() % std::size(fractions)] & ones;
  return random() % 2 << (width - 1) | exponent << fraction | digits;
}

uint32_t edgy_dword(std::mt19937_64& random) {
  const uint64_t bits = random();
  switch (random() % 6) {
    case 0:
      return bits % 70 - 4;
    case 1:
      return (uint64_t{1} << bits % 33) - bits / 64 % 2;
    case 2:
      return bits;
    case 3: {
      const uint32_t high = edgy_float(random, 16, 10);
      return high << 16 | edgy_float(random, 16, 10);
    }
    default:
      return edgy_float(random, 32, 23);
  }
}

}  // namespace

std::string random_kernels(uint64_t seed, unsigned count) {
  Generator generator(seed);
  std::string source = kPrelude;
  for (unsigned number = 0; number < count; ++number)
    source += generator.function(number);
  return source;
}

uint64_t edgy_bits(std::mt19937_64& random) {
  if (random() % 3 == 0)
    return edgy_float(random, 64, 52);
  const uint64_t high = edgy_dword(random);
  return high << 32 | edgy_dword(random);
}

}  // namespace kfdkit::isa::test
