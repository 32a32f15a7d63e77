// SPDX-License-Identifier: MIT
//
// Kernels that clang compiles, with the host as the judge.
#include <dlfcn.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "tests/unit/isa/gpu.h"
#include "tests/unit/isa/random_kernel.h"
#include "tests/unit/isa/toolchain.h"

namespace kfdkit::isa::test {
namespace {

class Compiled : public testing::TestWithParam<Flavour> {};

std::vector<uint64_t> edgy_values(std::mt19937_64& random, size_t count) {
  std::vector<uint64_t> values(count);
  std::ranges::generate(values, [&] { return edgy_bits(random); });
  return values;
}

TEST_P(Compiled, RandomKernelsMatchTheHost) {
  constexpr unsigned kKernels = 3;
  constexpr unsigned kItems = 173;  // The last wave is partial, in either size.
  constexpr unsigned kRounds = 6;

  const uint64_t our_seed = seed() + std::hash<std::string>()(GetParam().name());
  const std::string source = random_kernels(our_seed, kKernels);
  const std::unique_ptr<void, int (*)(void*)> library(
      dlopen(compile_host_library(source).c_str(), RTLD_NOW), dlclose);
  ASSERT_TRUE(library) << dlerror();
  const std::filesystem::path object = compile_hip(
      GetParam(), source, "-w -ffp-contract=off -fwrapv -fno-gpu-flush-denormals-to-zero");

  std::mt19937_64 random(our_seed);
  for (const HostPath path : supported_paths()) {
    Gpu gpu(GetParam().target, path);
    gpu.load(object);
    for (unsigned run = 0; run < kKernels * kRounds; ++run) {
      const std::string name = fmt::format("k{}", run % kKernels);
      const auto varying = gpu.upload(edgy_values(random, kItems * kKernelInputs));
      const auto uniform = gpu.upload(edgy_values(random, kKernelInputs));
      const auto out = gpu.allocate<uint64_t>((kItems + 1) * kKernelOutputs);
      ASSERT_TRUE(gpu.run(gpu.prepare(name, kItems, 128, varying, uniform, out)));

      const auto on_host = reinterpret_cast<void (*)(const uint64_t*, const uint64_t*, uint64_t*)>(
          dlsym(library.get(), name.c_str()));
      std::vector<uint64_t> expected(out.size());
      for (unsigned item = 0; item < kItems; ++item)
        on_host(&varying[item * kKernelInputs], uniform.data(), &expected[item * kKernelOutputs]);
      const size_t at = std::ranges::mismatch(expected, out).in1 - expected.begin();
      if (at == expected.size())
        continue;
      const size_t start = source.find(fmt::format(" x{} =", at % kKernelOutputs),
                                       source.find(fmt::format("void f{}(", run % kKernels)));
      FAIL() << fmt::format(
          "{}, work-item {}: {:#x}, not {:#x}\n{}\nvarying {:x}\nuniform {:x}", name,
          at / kKernelOutputs, out[at], expected[at],
          source.substr(start, source.find("  out[", start) - start),
          fmt::join(&varying[at / kKernelOutputs * kKernelInputs],
                    &varying[at / kKernelOutputs * kKernelInputs] + kKernelInputs, " "),
          fmt::join(uniform, " "));
    }
  }
}

// The limits are those that OpenCL sets for its full profile, which AMD's device library follows.
struct MathFunction {
  const char* name;
  long double (*exact)(long double, long double);
  double ulps;
  bool binary = false;
};

template <long double (*kFunction)(long double)>
long double unary(long double x, long double) {
  return kFunction(x);
}

constexpr MathFunction kMathFunctions[] = {
    {"sqrt", unary<sqrtl>, 0.5},
    {"cbrt", unary<cbrtl>, 2},
    {"exp", unary<expl>, 3},
    {"exp2", unary<exp2l>, 3},
    {"expm1", unary<expm1l>, 3},
    {"log", unary<logl>, 3},
    {"log2", unary<log2l>, 3},
    {"log1p", unary<log1pl>, 2},
    {"sin", unary<sinl>, 4},
    {"cos", unary<cosl>, 4},
    {"tan", unary<tanl>, 5},
    {"asin", unary<asinl>, 4},
    {"atan", unary<atanl>, 5},
    {"tanh", unary<tanhl>, 5},
    {"erf", unary<erfl>, 16},
    {"round", unary<roundl>, 0},
    {"pow", powl, 16, true},
    {"atan2", atan2l, 6, true},
    {"quotient", [](long double x, long double y) { return x / y; }, 0.5, true},
    {"hypot", hypotl, 4, true},
    {"fmod", fmodl, 0, true},
};

std::string math_kernels() {
  std::string source = R"(
      #include "device.h"
      extern "C" DEVICE float __ocml_quotient_f32(float x, float y) { return x / y; }
      extern "C" DEVICE double __ocml_quotient_f64(double x, double y) { return x / y; })";
  for (const MathFunction& function : kMathFunctions) {
    for (const auto& [type, bits] : {std::pair("float", 32), std::pair("double", 64)}) {
      source +=
          fmt::format(R"(
          extern "C" DEVICE {0} __ocml_{1}_f{2}({0}{3});
          KERNEL {1}_{2}(const {0}* x, const {0}* y, {0}* out) {{
            const u32 i = global_id();
            out[i] = __ocml_{1}_f{2}(x[i]{4});
          }})",
                      type, function.name, bits, function.binary ? fmt::format(", {}", type) : "",
                      function.binary ? ", y[i]" : "");
    }
  }
  return source;
}

template <class T>
double error_in_ulps(T got, long double exact) {
  using Limits = std::numeric_limits<T>;
  const T rounded = static_cast<T>(exact);
  if (got == rounded || (std::isnan(got) && std::isnan(exact)))
    return 0;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  const long double error = std::abs(got - exact) / std::ldexp(1.0L, exponent - Limits::digits + 1);
  return std::isnan(error) ? INFINITY : error;
}

template <class T>
void check_math(Gpu& gpu, const MathFunction& function) {
  constexpr unsigned kItems = 2000;
  std::mt19937_64 random(seed());
  const auto arguments = [&] {
    const Array<T> values = gpu.allocate<T>(kItems);
    for (T& value : values) {
      const uint64_t bits = edgy_bits(random);
      std::memcpy(&value, &bits, sizeof value);
      value = std::isnan(value) ? NAN : value;
    }
    return values;
  };
  const Array<T> x = arguments();
  const Array<T> y = arguments();
  const Array<T> out = gpu.allocate<T>(kItems);
  const std::string name = fmt::format("{}_{}", function.name, 8 * sizeof(T));
  ASSERT_TRUE(gpu.run(gpu.prepare(name, kItems, 256, x, y, out)));
  for (unsigned i = 0; i < kItems; ++i) {
    const long double exact = function.exact(x[i], y[i]);
    // For gfx803, clang turns f32 denormals off.
    const auto tiny = [](long double value) { return std::abs(value) <= FLT_MIN && value != 0; };
    if (sizeof(T) == 4 && generation_of(gpu.target()) == 8 &&
        (tiny(x[i]) || tiny(y[i]) || tiny(exact)))
      continue;
    // The margin is for the error of the long double result itself.
    ASSERT_LE(error_in_ulps(out[i], exact), function.ulps * 1.002)
        << fmt::format("{}({:a}, {:a}) gave {:a}", name, x[i], y[i], out[i]);
  }
}

TEST_P(Compiled, DeviceMathsStaysWithinItsLimits) {
  Gpu gpu(GetParam().target);
  gpu.load(compile_hip(GetParam(), math_kernels()));
  for (const MathFunction& function : kMathFunctions) {
    check_math<float>(gpu, function);
    check_math<double>(gpu, function);
  }
}

// The helpers of a division act on the exponents, so this tries each pair of those of f32, and as
// many of f64 around the ends of their range.
template <class T, class Bits>
void check_division(Gpu& gpu, const char* kernel) {
  constexpr unsigned kItems = 256 * 256;
  constexpr unsigned kFraction = std::numeric_limits<T>::digits - 1;
  std::mt19937_64 random(seed());
  const auto number = [&](Bits step) {
    const Bits exponent = sizeof(T) == 4 ? step : 8 * step + random() % 8;
    const Bits fraction = random() % 4 == 0 ? random() % 3 - 1 : random();
    return std::bit_cast<T>(exponent << kFraction | (fraction & ((Bits{1} << kFraction) - 1)));
  };
  const Array<T> x = gpu.allocate<T>(kItems);
  const Array<T> y = gpu.allocate<T>(kItems);
  const Array<T> out = gpu.allocate<T>(kItems);
  for (unsigned i = 0; i < kItems; ++i) {
    x[i] = number(i / 256);
    y[i] = number(i % 256);
  }
  ASSERT_TRUE(gpu.run(gpu.prepare(kernel, kItems, 256, x, y, out)));
  for (unsigned i = 0; i < kItems; ++i) {
    const T quotient = x[i] / y[i];
    ASSERT_TRUE(out[i] == quotient || (std::isnan(out[i]) && std::isnan(quotient)))
        << fmt::format("{:a} / {:a} gave {:a}", x[i], y[i], out[i]);
  }
}

TEST(CompiledDivision, IsExactAtEveryExponent) {
  Gpu gpu("gfx90a");
  gpu.load(compile_hip({"gfx90a"}, R"(
      #include "device.h"
      template <class T>
      DEVICE void divide(const T* x, const T* y, T* out) {
        out[global_id()] = x[global_id()] / y[global_id()];
      }
      KERNEL divide_float(const float* x, const float* y, float* out) { divide(x, y, out); }
      KERNEL divide_double(const double* x, const double* y, double* out) { divide(x, y, out); })"));
  check_division<float, uint32_t>(gpu, "divide_float");
  check_division<double, uint64_t>(gpu, "divide_double");
}

// Workgroups that cooperate, from each version of code object. -O0 keeps everything in scratch and
// reaches all memory through flat addresses.
TEST_P(Compiled, WorkItemsCooperate) {
  constexpr unsigned kGroup = 1024;
  constexpr unsigned kItems = 3 * kGroup;
  const unsigned lanes = GetParam().wave32 ? 32 : 64;
  // Unoptimised, clang 15 has a gfx8 function of version 5 load an aperture from address 0.
  const bool gfx8 = generation_of(target_named(GetParam().target)) == 8;
  const char* const version5 = gfx8 ? "-O2 " CODE_OBJECT_V5 : "-O0 " CODE_OBJECT_V5;

  for (const char* options : {"-O0 -mcode-object-version=4", "-O2 -mcode-object-version=4",
                              "-O2 -mcode-object-version=3", version5}) {
    SCOPED_TRACE(options);
    Gpu gpu(GetParam().target);
    gpu.load(compile_hip(GetParam(), "#include \"cooperate.hip\"", options));
    std::mt19937_64 random(seed());
    const auto in = gpu.allocate<uint32_t>(kItems);
    std::ranges::generate(in, [&] { return random() % 1000; });
    const auto scans = gpu.allocate<uint32_t>(kItems);
    const auto wave_sums = gpu.allocate<uint32_t>(kItems);
    const auto ballots = gpu.allocate<uint64_t>(kItems);
    const auto totals = gpu.allocate<uint64_t>(3);
    ASSERT_TRUE(gpu.run(
        gpu.prepare("cooperate", kItems, kGroup, in, scans, wave_sums, ballots, totals), 2));

    for (unsigned i = 0; i < kItems; ++i) {
      const uint32_t* wave = &in[i / lanes * lanes];
      uint64_t odd = 0;
      for (unsigned lane = 0; lane < lanes; ++lane)
        odd |= uint64_t{wave[lane] % 2} << lane;
      ASSERT_EQ(scans[i], std::accumulate(&in[i / kGroup * kGroup], &in[i] + 1, 0U)) << i;
      ASSERT_EQ(wave_sums[i], std::accumulate(wave, wave + lanes, 0U)) << i;
      ASSERT_EQ(ballots[i], odd) << i;
    }
    const unsigned sum = std::accumulate(in.begin(), in.end(), 0U);
    EXPECT_EQ(totals[0], sum);
    EXPECT_EQ(totals[1], std::ranges::max(in));
    EXPECT_EQ(std::bit_cast<double>(totals[2]), sum);
  }
}

INSTANTIATE_TEST_SUITE_P(, Compiled, testing::ValuesIn(flavours()),
                         [](const auto& info) { return info.param.name(); });

}  // namespace
}  // namespace kfdkit::isa::test
