// SPDX-License-Identifier: MIT
// Cross-lane operations, dynamic LDS and device atomics, for a wave of 32 or 64 lanes.
#include <algorithm>

#include "check.h"

struct Totals {
  unsigned long long sum;
  unsigned odd;
  int wave_size;
};

// n is a multiple of the block size, so every lane takes part in every shuffle.
__global__ void reduce(const unsigned* in, unsigned* prefix, unsigned* peak, Totals* t) {
  HIP_DYNAMIC_SHARED(unsigned long long, partial)
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  int lane = threadIdx.x % warpSize, wave = threadIdx.x / warpSize;
  unsigned v = in[i], scan = v, top = v;
  unsigned long long sum = v;
  for (int d = 1; d < warpSize; d *= 2) {
    unsigned below = __shfl_up(scan, d), other = __shfl_xor(top, d);
    if (lane >= d)
      scan += below;
    if (other > top)
      top = other;
  }
  for (int d = warpSize / 2; d; d /= 2)
    sum += __shfl_down(sum, d);
  prefix[i] = scan;
  peak[i] = top;
  unsigned odd = __popcll(__ballot(v & 1));
  if (lane == 0) {
    partial[wave] = sum;
    atomicAdd(&t->odd, odd);
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    for (unsigned w = 1; w < blockDim.x / warpSize; w++)
      sum += partial[w];
    atomicAdd(&t->sum, sum);
  }
  if (i == 0)
    t->wave_size = warpSize;
}

int main() {
  start("reduce_shuffle");
  need_devices(1);
  int ws = 0;  // the constant warpSize is always 64 in host code
  HIP(hipDeviceGetAttribute(&ws, hipDeviceAttributeWarpSize, 0));
  CHECK(ws == 32 || ws == 64, "the device's wave size is %d", ws);
  const unsigned n = 16384;
  std::vector<unsigned> in(n);
  for (unsigned i = 0; i < n; i++)
    in[i] = mix(i);
  unsigned* din = to_device(in);
  unsigned *dprefix = device_alloc<unsigned>(n), *dpeak = device_alloc<unsigned>(n);
  Totals* dt = device_alloc<Totals>(1);

  for (unsigned block : {64u, 256u, 1024u}) {
    HIP(hipMemset(dt, 0, sizeof *dt));
    for (unsigned* p : {dprefix, dpeak})
      HIP(hipMemset(p, 0, n * sizeof *p));
    LAUNCH(reduce, n / block, block, block / ws * sizeof(unsigned long long), 0, din, dprefix,
           dpeak, dt);
    Totals t = to_host(dt, 1)[0];
    std::vector<unsigned> prefix = to_host(dprefix, n), peak = to_host(dpeak, n);
    CHECK(t.wave_size == ws, "kernel has wave size %d, device reports %d", t.wave_size, ws);
    unsigned long long sum = 0;
    unsigned odd = 0, scan = 0, top = 0;
    for (unsigned i = 0; i < n; i++) {
      if (i % ws == 0)
        scan = 0, top = *std::max_element(&in[i], &in[i] + ws);
      scan += in[i], sum += in[i], odd += in[i] & 1;
      CHECK(prefix[i] == scan, "block %u: prefix[%u] is %#x, want %#x", block, i, prefix[i], scan);
      CHECK(peak[i] == top, "block %u: peak[%u] is %#x, want %#x", block, i, peak[i], top);
    }
    CHECK(t.sum == sum, "block %u: sum is %llu, want %llu", block, t.sum, sum);
    CHECK(t.odd == odd, "block %u: ballots counted %u, want %u", block, t.odd, odd);
  }
  for (unsigned* p : {din, dprefix, dpeak})
    HIP(hipFree(p));
  HIP(hipFree(dt));
  return pass("blocks of 64, 256 and 1024");
}
