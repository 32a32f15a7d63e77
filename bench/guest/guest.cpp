// SPDX-License-Identifier: MIT
//
// Times the fast guest beside QEMU's software emulation, and beside the shader core outside any
// guest.
#include <fmt/core.h>

#include <cstdio>
#include <sstream>

#include "bench/isa/algorithms.h"
#include "bench/timing.h"
#include "common/system_error.h"
#include "tests/unit/isa/gpu.h"

namespace kfdkit {
namespace {

// Runs a command line under `kfdctl run`, and returns its output. Throws if it fails.
std::string run_in(std::string_view accel, std::string_view command) {
  const std::string line =
      fmt::format("'{}' run --vm --accel {} --timeout 1200 -- {}", KFDCTL, accel, command);
  FILE* const pipe = popen(line.c_str(), "r");
  if (!pipe)
    throw_errno(line);
  std::string output;
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;)
    output += static_cast<char>(byte);
  if (pclose(pipe) != 0)
    throw std::runtime_error(fmt::format("{} failed:\n{}", line, output));
  return output;
}

// The two sides take turns, so that a change in the host's speed affects both alike. Each returns
// the seconds that it took.
void compare(std::string_view name, int turns, const std::function<double()>& fast,
             const std::function<double()>& peer, bool peer_is_slower) {
  std::vector<double> ours;
  std::vector<double> theirs;
  std::vector<double> ratios;
  for (int turn = 0; turn < turns; ++turn) {
    ours.push_back(fast());
    theirs.push_back(peer());
    ratios.push_back(peer_is_slower ? theirs.back() / ours.back() : ours.back() / theirs.back());
  }
  fmt::print("{:<24}{:>10.2f} s{:>10.2f} s{:>8.2f} times {}\n", name, median(ours), median(theirs),
             median(ratios), peer_is_slower ? "as fast" : "the time");
  std::fflush(stdout);
}

void compare_with_emulation(std::string_view name, std::string_view command) {
  const auto timed = [&](const char* accel) {
    return [=] { return seconds([&] { run_in(accel, command); }); };
  };
  compare(name, 3, timed("uml"), timed("tcg"), true);
}

void compare_with_bare_core() {
  constexpr u32 kItems = 1 << 16;
  constexpr u32 kRounds = 1 << 14;

  const auto verify = [](u32 result) {
    if (result != hashed(0, kRounds))
      throw std::runtime_error("the kernel gave a wrong result");
  };
  const auto in_guest = [&] {
    double time = 0;
    u32 result = 0;
    std::istringstream(
        run_in("uml", fmt::format("'{}' '{}' {} {}", COMPUTE, CODE_OBJECT, kItems, kRounds))) >>
        time >> result;
    verify(result);
    return time;
  };
  const auto outside = [&] {
    isa::test::Gpu gpu("gfx90a");
    gpu.load(CODE_OBJECT);
    const auto out = gpu.allocate<u32>(kItems);
    const engine::Grid grid =
        gpu.prepare("hash", kItems, kWorkgroup, gpu.allocate<u32>(kItems), out, kRounds);
    const double time = seconds([&] { gpu.run(grid); });
    verify(out.back());
    return time;
  };
  compare("a compute-bound kernel", 7, in_guest, outside, false);
}

}  // namespace
}  // namespace kfdkit

int main() try {
  using namespace kfdkit;
  fmt::print("{:<24}{:>12}{:>12}\n", "", "fast guest", "emulation");
  compare_with_emulation("kfdctl run -- true", "true");
  compare_with_emulation("vector_add, with boot", "'" VECTOR_ADD "'");
  fmt::print("\n{:<24}{:>12}{:>12}\n", "", "fast guest", "no guest");
  compare_with_bare_core();
  fmt::print("\nA hand-over between a spinning wave and a spinning thread, in the fast guest:\n{}",
             run_in("uml", "'" HAND_OVER "'"));
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench-guest: %s\n", error.what());
  return 1;
}
