// SPDX-License-Identifier: MIT
// The CPU and a running kernel draw tickets from one counter in fine-grained host memory.
// Every ticket must be drawn exactly once. Rounds make the two sides overlap.
#include <sched.h>

#include "check.h"

constexpr unsigned kRounds = 16, kThreads = 128, kDraws = 16, kCpuDrawsMax = 100000;

struct Shared {
  alignas(128) unsigned counter;
  alignas(128) unsigned go;    // written by the CPU: rounds that may start
  alignas(128) unsigned done;  // written by the GPU: rounds finished
};

__global__ void draw(Shared* s, unsigned* tickets) {
  for (unsigned r = 0; r < kRounds; r++) {
    if (threadIdx.x == 0)
      while (__atomic_load_n(&s->go, __ATOMIC_ACQUIRE) <= r)
        __builtin_amdgcn_s_sleep(32);
    __syncthreads();
    for (unsigned k = 0; k < kDraws; k++)
      tickets[(r * kDraws + k) * kThreads + threadIdx.x] = atomicAdd_system(&s->counter, 1u);
    __syncthreads();
    if (threadIdx.x == 0)
      __atomic_store_n(&s->done, r + 1, __ATOMIC_RELEASE);
  }
}

int main() {
  start("atomics_host");
  need_devices(1);
  const unsigned gpu_draws = kRounds * kDraws * kThreads;
  Shared* s = coherent_alloc<Shared>(1);
  unsigned* dtickets = device_alloc<unsigned>(gpu_draws);
  std::vector<unsigned> tickets;
  tickets.reserve(kRounds * kCpuDrawsMax + gpu_draws);

  LAUNCH(draw, 1, kThreads, 0, 0, s, dtickets);
  HIP_EXPECT(hipErrorNotReady, hipStreamQuery(nullptr));
  for (unsigned r = 0; r < kRounds; r++) {
    __atomic_store_n(&s->go, r + 1, __ATOMIC_RELEASE);
    // Spend the CPU's draws while the GPU is drawing: wait for its first ticket of the round.
    const unsigned before = tickets.size() + r * kDraws * kThreads;
    while (__atomic_load_n(&s->counter, __ATOMIC_RELAXED) == before)
      sched_yield();
    unsigned draws = 0;
    do {
      if (draws++ < kCpuDrawsMax)
        tickets.push_back(__atomic_fetch_add(&s->counter, 1u, __ATOMIC_RELAXED));
      else
        sched_yield();
    } while (__atomic_load_n(&s->done, __ATOMIC_ACQUIRE) <= r);
    CHECK(s->counter == tickets.size() + (r + 1) * kDraws * kThreads,
          "round %u: counter is %u after %zu draws", r, s->counter,
          tickets.size() + (r + 1) * kDraws * kThreads);
  }
  HIP(hipDeviceSynchronize());

  for (unsigned t : to_host(dtickets, gpu_draws))
    tickets.push_back(t);
  std::vector<bool> seen(tickets.size());
  for (unsigned t : tickets) {
    CHECK(t < seen.size() && !seen[t], "ticket %u is out of range or was drawn twice", t);
    seen[t] = true;
  }
  HIP(hipFree(dtickets));
  HIP(hipHostFree(s));
  return pass("no lost or repeated ticket in 16 rounds");
}
