// SPDX-License-Identifier: MIT
// hipMalloc, hipMemset, copies in three directions and one kernel with a partly idle last wave.
#include "check.h"

__global__ void add(const float* a, const float* b, float* c, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    c[i] = a[i] + b[i];
}

static void run(unsigned n) {
  const unsigned guard = 256, total = n + guard;
  std::vector<float> a(n), b(n);
  for (unsigned i = 0; i < n; i++) {
    a[i] = float(mix(i) >> 8) / 1024;
    b[i] = -float(mix(~i) >> 8) / 3;
  }
  float *da = to_device(a), *db = to_device(b);
  float *dc = device_alloc<float>(total), *copy = device_alloc<float>(total);
  HIP(hipMemset(dc, 0x5a, total * sizeof(float)));
  LAUNCH(add, blocks_for(n, 256), 256, 0, 0, da, db, dc, n);
  HIP(hipDeviceSynchronize());
  HIP(hipMemcpy(copy, dc, total * sizeof(float), hipMemcpyDeviceToDevice));
  std::vector<float> c = to_host(copy, total);
  for (unsigned i = 0; i < n; i++)
    CHECK(c[i] == a[i] + b[i], "n=%u: c[%u] is %a, want %a", n, i, c[i], a[i] + b[i]);
  for (unsigned i = n; i < total; i++)
    CHECK(__builtin_bit_cast(uint32_t, c[i]) == 0x5a5a5a5a, "n=%u: guard word %u is wrong", n, i);
  for (float* p : {da, db, dc, copy})
    HIP(hipFree(p));
}

int main() {
  start("vector_add");
  need_devices(1);
  run(1001);
  run(300007);  // over 1 MiB a buffer: the runtime pins the caller's pages for large copies
  return pass("1001 and 300007 elements");
}
