// SPDX-License-Identifier: MIT
// A GPU kernel and a CPU thread take turns to increment a counter, and each spins while it waits.
// On one CPU, that works only if each yields to the other. Prints the time of one hand-over, for
// `make bench`.
#include <algorithm>
#include <chrono>

#include "../workloads/check.h"

constexpr unsigned kRounds = 200;
constexpr unsigned kStreams = 4;
constexpr unsigned kMailboxes = 16;

enum class Spin { kPlain, kCounted, kAtomic, kSleeping, kScanning, kAtBarrier, kBesideLds };

__device__ unsigned load(unsigned* flag) { return __atomic_load_n(flag, __ATOMIC_ACQUIRE); }

// Only for the first thread of a workgroup.
template <Spin kSpin>
__device__ void wait_for(unsigned* turn, unsigned value) {
  if constexpr (kSpin == Spin::kCounted) {
    for (unsigned tries = 0; load(turn) != value; ++tries) {
      if (tries == 4'000'000'000)
        __builtin_trap();
    }
  } else if constexpr (kSpin == Spin::kAtomic) {
    while (atomicCAS_system(turn, value, value) != value) {
    }
  } else if constexpr (kSpin == Spin::kSleeping) {
    while (load(turn) != value)
      __builtin_amdgcn_s_sleep(1);
  } else if constexpr (kSpin == Spin::kScanning) {
    for (unsigned box = 0; load(turn + box % kMailboxes) != value; ++box) {
    }
  } else {
    while (load(turn) != value) {
    }
  }
}

// The GPU turns each odd number into the next even one.
template <Spin kSpin>
__global__ void answer(unsigned* turn) {
  __shared__ volatile unsigned answered;
  answered = 0;
  __syncthreads();
  for (unsigned value = 1; value < 2 * kRounds; value += 2) {
    if constexpr (kSpin == Spin::kAtBarrier) {
      while (!__syncthreads_or(threadIdx.x == 0 && load(turn) == value)) {
      }
    }
    if (threadIdx.x == 0) {
      wait_for<kSpin>(turn, value);
      __atomic_store_n(turn, value + 1, __ATOMIC_RELEASE);
      answered = value;
    }
    if constexpr (kSpin == Spin::kBesideLds) {
      while (threadIdx.x >= warpSize && answered < value) {
      }
    }
    __syncthreads();
  }
}

__global__ void spin_until_set(unsigned* flag) {
  while (load(flag) == 0) {
  }
}

template <Spin kSpin>
static void play(const char* name, hipStream_t stream) {
  using Clock = std::chrono::steady_clock;
  unsigned* const turn = coherent_alloc<unsigned>(kMailboxes);
  LAUNCH(answer<kSpin>, 1, 256, 0, stream, turn);
  (void)hipStreamQuery(stream);  // Makes sure that the runtime has submitted the kernel.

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
  HIP(hipStreamSynchronize(stream));  // Freeing the memory would wait for the other streams too.

  std::sort(times.begin(), times.end());
  printf("%-22s median %6.0f us, 95th percentile %6.0f us\n", name, times[kRounds / 2],
         times[kRounds * 95 / 100]);
}

int main() {
  start("hand_over");
  need_devices(1);
  hipStream_t streams[kStreams];
  for (hipStream_t& stream : streams)
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));

  play<Spin::kPlain>("a plain loop", streams[0]);
  play<Spin::kCounted>("a counted loop", streams[0]);
  play<Spin::kAtomic>("compare-and-swap", streams[0]);
  play<Spin::kSleeping>("with s_sleep", streams[0]);
  play<Spin::kScanning>("over 16 flags", streams[0]);
  play<Spin::kAtBarrier>("around a barrier", streams[0]);
  play<Spin::kBesideLds>("3 waves spin on LDS", streams[0]);

  unsigned* const done = coherent_alloc<unsigned>(1);
  for (unsigned other = 1; other < kStreams; ++other) {
    LAUNCH(spin_until_set, 1, 1, 0, streams[other], done);
    (void)hipStreamQuery(streams[other]);
  }
  play<Spin::kPlain>("3 other streams spin", streams[0]);
  __atomic_store_n(done, 1, __ATOMIC_RELEASE);
  HIP(hipDeviceSynchronize());
  return pass("eight kinds of spin loop");
}
