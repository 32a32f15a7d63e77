// SPDX-License-Identifier: MIT
// hipLaunchCooperativeKernel and grid.sync(): all workgroups must be resident at once.
#include "check.h"

#include <hip/hip_cooperative_groups.h>

#include <algorithm>

constexpr unsigned kBlock = 128, kSteps = 10;  // an even number of steps ends in `a`

__host__ __device__ unsigned next_value(const unsigned* from, unsigned i, unsigned n) {
  return mix(from[(i + kBlock + 1) % n]) + from[n - 1 - i];  // written by other workgroups
}

__global__ void iterate(unsigned* a, unsigned* b, unsigned n) {
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  unsigned i = grid.thread_rank();
  for (unsigned s = 0; s < kSteps; s++) {
    (s % 2 ? a : b)[i] = next_value(s % 2 ? b : a, i, n);
    grid.sync();
  }
}

int main() {
  start("cooperative");
  need_devices(1);
  hipDeviceProp_t prop;
  HIP(hipGetDeviceProperties(&prop, 0));
  CHECK(prop.cooperativeLaunch, "cooperativeLaunch is 0 (the node reports no GWS)");
  int per_cu = 0;
  HIP(hipOccupancyMaxActiveBlocksPerMultiprocessor(&per_cu, iterate, kBlock, 0));
  const unsigned blocks = std::min(per_cu * prop.multiProcessorCount, 24);
  CHECK(blocks >= 2, "only %u resident workgroup(s)", blocks);

  unsigned n = blocks * kBlock;
  std::vector<unsigned> want(n), next(n);
  for (unsigned i = 0; i < n; i++)
    want[i] = i;
  unsigned *a = to_device(want), *b = to_device(next);
  for (int launch = 0; launch < 2; launch++) {
    void* args[] = {&a, &b, &n};
    HIP(hipLaunchCooperativeKernel(iterate, dim3(blocks), dim3(kBlock), args, 0, nullptr));
    HIP(hipDeviceSynchronize());
    for (unsigned s = 0; s < kSteps; s++) {
      for (unsigned i = 0; i < n; i++)
        next[i] = next_value(want.data(), i, n);
      want.swap(next);
    }
    std::vector<unsigned> got = to_host(a, n);
    for (unsigned i = 0; i < n; i++)
      CHECK(got[i] == want[i], "launch %d: a[%u] is %#x, want %#x", launch, i, got[i], want[i]);
  }
  HIP(hipFree(a));
  HIP(hipFree(b));
  return pass("2 launches of 10 grid-wide barriers");
}
