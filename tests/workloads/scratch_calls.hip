// SPDX-License-Identifier: MIT
// Private arrays in scratch, real calls, and generic pointers to private, LDS and global memory.
// The second kernel needs more scratch than the first, so the runtime must grow the queue's.
#include "check.h"

#define CALLED __host__ __device__ __attribute__((noinline))

CALLED unsigned chase(const unsigned* table, unsigned n, unsigned at) {
  unsigned h = 0;
  for (unsigned steps = 3 + at % 5; steps; steps--) {  // lanes leave at different times
    at = table[at % n];
    h = h * 31 + at;
  }
  return h;
}

template <unsigned N>
CALLED unsigned work(unsigned id, const unsigned* lds, const unsigned* global) {
  unsigned own[N];
  for (unsigned i = 0; i < N; i++)
    own[i] = mix(id * N + i);
  for (unsigned i = 0; i < 8; i++)
    own[own[i] % N] += i;
  unsigned h = chase(own, N, id);
  // One call whose lanes point into three different address spaces.
  const unsigned* table = id % 3 == 0 ? own : id % 3 == 1 ? lds : global;
  return h ^ chase(table, 64, h);
}

template <unsigned N>
__global__ void kernel(const unsigned* global, unsigned* out) {
  __shared__ unsigned lds[64];
  if (threadIdx.x < 64)
    lds[threadIdx.x] = ~global[threadIdx.x];
  __syncthreads();
  unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  out[id] = work<N>(id, lds, global);
}

template <unsigned N>
void run() {
  const unsigned n = 768;
  std::vector<unsigned> global(64), lds(64);
  for (unsigned i = 0; i < 64; i++)
    global[i] = mix(i + N), lds[i] = ~global[i];
  unsigned *dglobal = to_device(global), *dout = device_alloc<unsigned>(n);
  HIP(hipMemset(dout, 0, n * sizeof(unsigned)));
  LAUNCH(kernel<N>, n / 128, 128, 0, 0, dglobal, dout);
  std::vector<unsigned> out = to_host(dout, n);
  for (unsigned i = 0; i < n; i++) {
    unsigned want = work<N>(i, lds.data(), global.data());
    CHECK(out[i] == want, "%u words: out[%u] is %#x, want %#x", N, i, out[i], want);
  }
  HIP(hipFree(dglobal));
  HIP(hipFree(dout));
}

int main() {
  start("scratch_calls");
  need_devices(1);
  run<67>();
  run<601>();
  run<67>();
  return pass("private arrays of 67 and 601 words");
}
