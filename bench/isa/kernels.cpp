// SPDX-License-Identifier: MIT
//
// Compiled HIP kernels on the shader core, each beside the same algorithm as plain C++ at -O2.
// Usage: bench-isa [TARGET [KERNEL]]
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <functional>
#include <numeric>
#include <random>

#include "bench/isa/algorithms.h"
#include "tests/unit/isa/gpu.h"

namespace kfdkit::isa::test {
namespace {

constexpr u32 kElements = 1 << 22;
constexpr u32 kStride = 64 * kWorkgroup;  // Of the kernels that loop over their input.

// Each side leaves its results in `output`, and digest() sums them up.
struct Workload {
  engine::Grid grid;
  std::function<void()> native;
  std::span<std::byte> output;
  std::function<double()> digest;
};

template <class T>
Workload workload(const engine::Grid& grid, Array<T> out, std::function<void()> native) {
  return {grid, std::move(native), std::as_writable_bytes(std::span<T>(out)), [out] {
            return std::accumulate(out.begin(), out.end(), 0.0,
                                   [](double sum, double x) { return sum + x * x; });
          }};
}

template <class T>
Array<T> random_values(Gpu& gpu, size_t count) {
  std::minstd_rand random(count);
  const Array<T> values = gpu.allocate<T>(count);
  std::ranges::generate(values, [&] { return random() % 256; });
  return values;
}

// The native sides are functions of their own, with sizes that the compiler does not know.
#ifdef __clang__
#define NATIVE [[gnu::noinline]] void
#else
#define NATIVE [[gnu::noipa]] void
#endif

NATIVE native_saxpy(float a, const float* x, float* y, u32 count) {
  for (u32 i = 0; i < count; ++i)
    y[i] += a * x[i];
}

NATIVE native_sgemm(const float* a, const float* b, float* c, size_t size) {
  for (size_t top = 0; top < size; top += kTile) {
    for (size_t left = 0; left < size; left += kTile) {
      for (size_t first = 0; first < size; first += kTile) {
        for (size_t cell = 0; cell < kTile * kTile; ++cell) {
          const size_t row = top + cell / kTile;
          const size_t column = left + cell % kTile;
          float sum = c[row * size + column];
          for (size_t k = first; k < first + kTile; ++k)
            sum += a[row * size + k] * b[k * size + column];
          c[row * size + column] = sum;
        }
      }
    }
  }
}

NATIVE native_reduction(const float* in, float* sums, u32 count) {
  for (u32 first = 0; first < count; first += kWorkgroup)
    sums[first % kStride / kWorkgroup] +=
        std::accumulate(in + first, in + first + kWorkgroup, 0.0F);
}

NATIVE native_stencil(const float* in, float* out, size_t side) {
  for (size_t y = 1; y < side - 1; ++y) {
    for (size_t x = 1; x < side - 1; ++x)
      out[y * side + x] = smoothed(in + y * side + x);
  }
}

NATIVE native_nbody(const Body* bodies, Body* forces, u32 count) {
  for (u32 i = 0; i < count; ++i)
    forces[i] = force_on(bodies[i], bodies, count);
}

NATIVE native_histogram(const u8* in, u32* bins, u32 count) {
  for (u32 i = 0; i < count; ++i)
    ++bins[in[i]];
}

NATIVE native_hash(const u32* in, u32* out, u32 count, u32 rounds) {
  for (u32 i = 0; i < count; ++i)
    out[i] = hashed(in[i], rounds);
}

NATIVE native_mandelbrot(u32* out, u32 count, u32 limit) {
  for (u32 i = 0; i < count; ++i)
    out[i] = escape_time(i % kSide, i / kSide, limit);
}

const std::pair<const char*, Workload (*)(Gpu&)> kWorkloads[] = {
    {"saxpy",
     [](Gpu& gpu) {
       const auto x = random_values<float>(gpu, kElements);
       const auto y = gpu.allocate<float>(kElements);
       return workload(gpu.prepare("saxpy", kElements, kWorkgroup, 3.0F, x, y, kElements), y,
                       [=] { native_saxpy(3, x.data(), y.data(), kElements); });
     }},
    {"sgemm",
     [](Gpu& gpu) {
       constexpr u32 kSize = 320;
       const auto a = random_values<float>(gpu, kSize * kSize);
       const auto b = random_values<float>(gpu, kSize * kSize + 1);
       const auto c = gpu.allocate<float>(kSize * kSize);
       return workload(gpu.prepare("sgemm", c.size(), kWorkgroup, a, b, c, kSize), c,
                       [=] { native_sgemm(a.data(), b.data(), c.data(), kSize); });
     }},
    {"reduction",
     [](Gpu& gpu) {
       const auto in = random_values<float>(gpu, kElements);
       const auto sums = gpu.allocate<float>(kStride / kWorkgroup);
       return workload(gpu.prepare("reduction", kStride, kWorkgroup, in, sums, kElements, kStride),
                       sums, [=] { native_reduction(in.data(), sums.data(), kElements); });
     }},
    {"stencil",
     [](Gpu& gpu) {
       const auto in = random_values<float>(gpu, kSide * kSide);
       const auto out = gpu.allocate<float>(kSide * kSide);
       return workload(gpu.prepare("stencil", out.size(), kWorkgroup, in, out), out,
                       [=] { native_stencil(in.data(), out.data(), kSide); });
     }},
    {"nbody",
     [](Gpu& gpu) {
       constexpr u32 kBodies = 2048;
       const auto in = random_values<double>(gpu, 4 * kBodies);
       const auto out = gpu.allocate<double>(4 * kBodies);
       return workload(gpu.prepare("nbody", kBodies, kWorkgroup, in, out, kBodies), out, [=] {
         native_nbody(reinterpret_cast<Body*>(in.data()), reinterpret_cast<Body*>(out.data()),
                      kBodies);
       });
     }},
    {"histogram",
     [](Gpu& gpu) {
       const auto in = random_values<u8>(gpu, kElements);
       const auto bins = gpu.allocate<u32>(kBins);
       return workload(gpu.prepare("histogram", kStride, kWorkgroup, in, bins, kElements, kStride),
                       bins, [=] { native_histogram(in.data(), bins.data(), kElements); });
     }},
    {"hash",
     [](Gpu& gpu) {
       constexpr u32 kRounds = 32;
       const auto in = random_values<u32>(gpu, kElements / 8);
       const auto out = gpu.allocate<u32>(in.size());
       return workload(gpu.prepare("hash", in.size(), kWorkgroup, in, out, kRounds), out,
                       [=] { native_hash(in.data(), out.data(), in.size(), kRounds); });
     }},
    {"mandelbrot",
     [](Gpu& gpu) {
       constexpr u32 kLimit = 64;
       const auto out = gpu.allocate<u32>(kSide * kSide);
       return workload(gpu.prepare("mandelbrot", out.size(), kWorkgroup, out, kLimit), out,
                       [=] { native_mandelbrot(out.data(), out.size(), kLimit); });
     }},
};

struct Measurement {
  double seconds = INFINITY;  // Of CPU time. Both times are the best of several runs.
  double elapsed = INFINITY;
  double digest = 0;
};

Measurement measure(const Workload& work, const std::function<void()>& run) {
  constexpr int kRuns = 9;
  Measurement best;
  for (int i = 0; i < kRuns; ++i) {
    std::ranges::fill(work.output, std::byte{});
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t cpu_start = std::clock();
    run();
    best.seconds = std::min(best.seconds, 1.0 * (std::clock() - cpu_start) / CLOCKS_PER_SEC);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best.elapsed = std::min(best.elapsed, time.count());
  }
  best.digest = work.digest();
  return best;
}

void report(const std::string& target, HostPath path, std::string_view only) {
  fmt::print("\n{}, {}\n{:<12}{:>10}{:>10}{:>8}{:>20}{:>13}\n", target,
             path == HostPath::kAvx512 ? "AVX-512"
             : path == HostPath::kAvx2 ? "AVX2"
                                       : "SSE2",
             "kernel", "native ms", "core ms", "ratio", "wave-instr. M/s", "two threads");
  double ratios = 0;
  double speedups = 0;
  int count = 0;
  for (const auto& [name, make] : kWorkloads) {
    if (!only.empty() && only != name)
      continue;
    Gpu gpu(target, path);
    gpu.load(fmt::format(CODE_FOLDER "/{}.hsaco", target));
    const Workload work = make(gpu);
    gpu.run(work.grid);
    const uint64_t instructions = gpu.instructions();
    const Measurement native = measure(work, work.native);
    const Measurement one = measure(work, [&] { gpu.run(work.grid); });
    const Measurement two = measure(work, [&] { gpu.run(work.grid, 2); });
    // The GPU's compiler fuses multiplications and additions, and the host's does not.
    if (!(std::abs(one.digest / native.digest - 1) < 1e-4) || two.digest != one.digest)
      throw std::runtime_error(fmt::format("{} gave {} and {}, but {} natively", name, one.digest,
                                           two.digest, native.digest));
    fmt::print("{:<12}{:>10.2f}{:>10.2f}{:>8.2f}{:>20.0f}{:>12.2f}x\n", name, native.seconds * 1e3,
               one.seconds * 1e3, one.seconds / native.seconds, instructions / one.seconds / 1e6,
               one.elapsed / two.elapsed);
    ratios += std::log(one.seconds / native.seconds);
    speedups += std::log(one.elapsed / two.elapsed);
    ++count;
  }
  if (count == 0)
    throw std::invalid_argument(fmt::format("no kernel is called {}", only));
  fmt::print("{:<32}{:>8.2f}{:>32.2f}x\n", "geometric mean", std::exp(ratios / count),
             std::exp(speedups / count));
}

}  // namespace
}  // namespace kfdkit::isa::test

int main(int argc, char** argv) try {
  using namespace kfdkit::isa;
  for (const HostPath path : test::supported_paths()) {
    if (path != HostPath::kPortable || path == fastest_host_path())
      test::report(argc > 1 ? argv[1] : "gfx90a", path, argc > 2 ? argv[2] : "");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench-isa: %s\n", error.what());
  return 1;
}
