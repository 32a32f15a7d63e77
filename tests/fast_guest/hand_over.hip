// SPDX-License-Identifier: MIT
// A kernel and a CPU thread count in turns, and each spins while the other has the turn. On one CPU
// this needs each to give way to the other. It prints the time of a hand-over, for `make bench`.
#include <algorithm>
#include <chrono>

#include "../workloads/check.h"

constexpr unsigned kRounds = 200;

enum class Spin { kPlain, kCounted, kAtomic, kSleeping };

template <Spin kSpin>
__device__ void wait_for(unsigned* turn, unsigned value) {
  const auto load = [&] { return __atomic_load_n(turn, __ATOMIC_ACQUIRE); };
  if constexpr (kSpin == Spin::kPlain) {
    while (load() != value) {
    }
  } else if constexpr (kSpin == Spin::kCounted) {
    for (unsigned tries = 0; load() != value; ++tries) {
      if (tries == 4'000'000'000)
        __builtin_trap();
    }
  } else if constexpr (kSpin == Spin::kAtomic) {
    while (atomicCAS_system(turn, value, value) != value) {
    }
  } else {
    while (load() != value)
      __builtin_amdgcn_s_sleep(1);
  }
}

// The GPU turns each odd number into the next even one. The other waves wait at the barrier.
template <Spin kSpin>
__global__ void answer(unsigned* turn) {
  for (unsigned value = 1; value < 2 * kRounds; value += 2) {
    if (threadIdx.x == 0) {
      wait_for<kSpin>(turn, value);
      __atomic_store_n(turn, value + 1, __ATOMIC_RELEASE);
    }
    __syncthreads();
  }
}

template <Spin kSpin>
static void play(const char* name) {
  using Clock = std::chrono::steady_clock;
  unsigned* const turn = coherent_alloc<unsigned>(1);
  LAUNCH(answer<kSpin>, 1, 256, 0, 0, turn);
  (void)hipStreamQuery(nullptr);  // Makes sure that the runtime has submitted the kernel.

  std::vector<double> times;
  for (unsigned value = 1; value < 2 * kRounds; value += 2) {
    const Clock::time_point start = Clock::now();
    __atomic_store_n(turn, value, __ATOMIC_RELEASE);
    unsigned seen = value;
    while (seen == value)
      seen = __atomic_load_n(turn, __ATOMIC_ACQUIRE);
    // A round is two hand-overs.
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count() / 2);
    CHECK(seen == value + 1, "%s: the answer to %u was %u", name, value, seen);
  }
  HIP(hipDeviceSynchronize());
  HIP(hipHostFree(turn));

  std::sort(times.begin(), times.end());
  printf("%-10s median %6.0f us, 95th percentile %6.0f us\n", name, times[kRounds / 2],
         times[kRounds * 95 / 100]);
}

int main() {
  start("hand_over");
  need_devices(1);
  play<Spin::kPlain>("plain");
  play<Spin::kCounted>("counted");
  play<Spin::kAtomic>("atomic");
  play<Spin::kSleeping>("s_sleep");
  return pass("four kinds of spin loop");
}
