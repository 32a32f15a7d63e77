// SPDX-License-Identifier: MIT
//
// Times compiled HIP kernels on the shader core, each beside its native peer in native.cpp. Both
// use the same vector instructions of the host. Usage: bench-isa [TARGET [KERNEL]]
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "bench/isa/native.h"
#include "bench/timing.h"
#include "tests/unit/isa/gpu.h"

namespace kfdkit::isa::test {
namespace {

constexpr u32 kElements = 1 << 22;
constexpr u32 kStride = 64 * kWorkgroup;  // The grid size of kernels that loop over their input.

// The kernel and its peer both write to `output`. digest() reduces that to one number to compare.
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

const native::Peers& peers_for(HostPath path) {
  return path == HostPath::kAvx512 ? native::avx512
         : path == HostPath::kAvx2 ? native::avx2
                                   : native::portable;
}

const std::pair<const char*, Workload (*)(Gpu&, const native::Peers&)> kWorkloads[] = {
    {"saxpy",
     [](Gpu& gpu, const native::Peers& peers) {
       const auto x = random_values<float>(gpu, kElements);
       const auto y = gpu.allocate<float>(kElements);
       return workload(gpu.prepare("saxpy", kElements, kWorkgroup, 3.0F, x, y, kElements), y,
                       [=] { peers.saxpy(3, x.data(), y.data(), kElements); });
     }},
    {"sgemm",
     [](Gpu& gpu, const native::Peers& peers) {
       constexpr u32 kSize = 320;
       const auto a = random_values<float>(gpu, kSize * kSize);
       const auto b = random_values<float>(gpu, kSize * kSize + 1);
       const auto c = gpu.allocate<float>(kSize * kSize);
       return workload(gpu.prepare("sgemm", c.size(), kWorkgroup, a, b, c, kSize), c,
                       [=] { peers.sgemm(a.data(), b.data(), c.data(), kSize); });
     }},
    {"reduction",
     [](Gpu& gpu, const native::Peers& peers) {
       const auto in = random_values<float>(gpu, kElements);
       const auto sums = gpu.allocate<float>(kStride / kWorkgroup);
       return workload(gpu.prepare("reduction", kStride, kWorkgroup, in, sums, kElements, kStride),
                       sums, [=] { peers.reduction(in.data(), sums.data(), kElements, kStride); });
     }},
    {"stencil",
     [](Gpu& gpu, const native::Peers& peers) {
       const auto in = random_values<float>(gpu, kSide * kSide);
       const auto out = gpu.allocate<float>(kSide * kSide);
       return workload(gpu.prepare("stencil", out.size(), kWorkgroup, in, out), out,
                       [=] { peers.stencil(in.data(), out.data()); });
     }},
    {"nbody",
     [](Gpu& gpu, const native::Peers& peers) {
       constexpr u32 kBodies = 2048;
       const auto in = random_values<double>(gpu, 4 * kBodies);
       const auto out = gpu.allocate<double>(4 * kBodies);
       return workload(gpu.prepare("nbody", kBodies, kWorkgroup, in, out, kBodies), out, [=] {
         peers.nbody(reinterpret_cast<Body*>(in.data()), reinterpret_cast<Body*>(out.data()),
                     kBodies);
       });
     }},
    {"histogram",
     [](Gpu& gpu, const native::Peers& peers) {
       const auto in = random_values<u8>(gpu, kElements);
       const auto bins = gpu.allocate<u32>(kBins);
       return workload(gpu.prepare("histogram", kStride, kWorkgroup, in, bins, kElements, kStride),
                       bins, [=] { peers.histogram(in.data(), bins.data(), kElements); });
     }},
    {"hash",
     [](Gpu& gpu, const native::Peers& peers) {
       constexpr u32 kRounds = 32;
       const auto in = random_values<u32>(gpu, kElements / 8);
       const auto out = gpu.allocate<u32>(in.size());
       return workload(gpu.prepare("hash", in.size(), kWorkgroup, in, out, kRounds), out,
                       [=] { peers.hash(in.data(), out.data(), in.size(), kRounds); });
     }},
    {"mandelbrot",
     [](Gpu& gpu, const native::Peers& peers) {
       constexpr u32 kLimit = 64;
       const auto out = gpu.allocate<u32>(kSide * kSide);
       return workload(gpu.prepare("mandelbrot", out.size(), kWorkgroup, out, kLimit), out,
                       [=] { peers.mandelbrot(out.data(), out.size(), kLimit); });
     }},
};

struct Measurement {
  std::vector<double> seconds;  // One for each turn.
  double digest = 0;
};

// The sides take turns, so that a change in the host's speed affects them all alike.
template <class... Sides>
std::array<Measurement, sizeof...(Sides)> measure(const Workload& work, const Sides&... sides) {
  constexpr int kTurns = 21;
  std::array<Measurement, sizeof...(Sides)> all;
  for (int turn = 0; turn < kTurns; ++turn) {
    Measurement* side = all.data();
    for (const auto& run : {std::function<void()>(sides)...}) {
      std::ranges::fill(work.output, std::byte{});
      side->seconds.push_back(seconds(run));
      if (turn == 0)
        side->digest = work.digest();
      ++side;
    }
  }
  return all;
}

// A busy host changes speed from one turn to the next, so only times of one turn are compared.
double ratio(const Measurement& a, const Measurement& b) {
  std::vector<double> ratios(a.seconds.size());
  std::ranges::transform(a.seconds, b.seconds, ratios.begin(), std::divides());
  return median(ratios);
}

void report(const std::string& target, HostPath path, std::string_view only) {
  fmt::print("\n{}, {}\n{:<12}{:>10}{:>10}{:>8}{:>18}{:>13}{:>13}\n", target,
             path == HostPath::kAvx512 ? "AVX-512"
             : path == HostPath::kAvx2 ? "AVX2"
                                       : "SSE2",
             "kernel", "native ms", "core ms", "ratio", "wave-instr. M/s", "two threads",
             "native, two");
  std::array<double, 3> products = {1, 1, 1};
  int count = 0;
  for (const auto& [name, make] : kWorkloads) {
    if (!only.empty() && only != name)
      continue;
    Gpu gpu(target, path);
    gpu.load(fmt::format(CODE_FOLDER "/{}.hsaco", target));
    const Workload work = make(gpu, peers_for(path));
    gpu.run(work.grid);
    const uint64_t instructions = gpu.instructions();

    // Two copies of the peer that share no data show the most that a second thread can gain here.
    const Workload twin = make(gpu, peers_for(path));
    engine::ThreadPool pool;
    const auto native_twice = [&] {
      pool.start(1, [&](size_t) { twin.native(); });
      work.native();
      pool.join();
    };
    const auto [native, twice, one, two] = measure(
        work, work.native, native_twice, [&] { gpu.run(work.grid); },
        [&] { gpu.run(work.grid, 2); });
    // The two compilers fuse and order floating-point operations differently.
    if (!(std::abs(one.digest / native.digest - 1) < 1e-4) || two.digest != one.digest)
      throw std::runtime_error(fmt::format("{} gave {} and {}, but {} natively", name, one.digest,
                                           two.digest, native.digest));
    const std::array ratios = {ratio(one, native), ratio(one, two), 2 * ratio(native, twice)};
    fmt::print("{:<12}{:>10.2f}{:>10.2f}{:>8.2f}{:>18.0f}{:>12.2f}x{:>12.2f}x\n", name,
               median(native.seconds) * 1e3, median(one.seconds) * 1e3, ratios[0],
               instructions / median(one.seconds) / 1e6, ratios[1], ratios[2]);
    std::ranges::transform(products, ratios, products.begin(), std::multiplies());
    ++count;
  }
  if (count == 0)
    throw std::invalid_argument(fmt::format("no kernel is called {}", only));
  const auto mean = [&](size_t column) { return std::pow(products[column], 1.0 / count); };
  fmt::print("{:<32}{:>8.2f}{:>30.2f}x{:>12.2f}x\n", "geometric mean", mean(0), mean(1), mean(2));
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
