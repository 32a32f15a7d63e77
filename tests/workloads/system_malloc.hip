// SPDX-License-Identifier: MIT
// Kernels use memory that the runtime was never told about. Needs HSA_XNACK=1.
#include <sys/mman.h>

#include "check.h"

__global__ void transform(const unsigned* in, unsigned* out, unsigned n, unsigned salt) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    out[i] = mix(in[i]) + salt;
}

static void run(const char* what, unsigned* in, unsigned* out, unsigned n, unsigned salt) {
  for (unsigned i = 0; i < n; i++)
    in[i] = i * salt;
  LAUNCH(transform, blocks_for(n, 256), 256, 0, 0, in, out, n, salt);
  HIP(hipDeviceSynchronize());
  for (unsigned i = 0; i < n; i++)
    CHECK(out[i] == mix(i * salt) + salt, "%s: out[%u] is %#x, want %#x", what, i, out[i],
          mix(i * salt) + salt);
}

static unsigned g_bss[3000];

int main() {
  start("system_malloc");
  need_devices(1);
  CHECK(xnack_requested(), "run with HSA_XNACK=1");
  int pageable = 0;
  HIP(hipDeviceGetAttribute(&pageable, hipDeviceAttributePageableMemoryAccess, 0));
  CHECK(pageable, "hipDeviceAttributePageableMemoryAccess is 0 (XNACK is not on)");

  const unsigned n = 70001;
  const size_t bytes = n * sizeof(unsigned);
  unsigned* small = (unsigned*)malloc(3000 * sizeof(unsigned));
  unsigned *in = (unsigned*)malloc(bytes), *out = (unsigned*)malloc(bytes);
  CHECK(small && in && out, "malloc failed");
  unsigned stack[3000];
  run("heap to bss", small, g_bss, 3000, 3);
  run("bss to stack", g_bss, stack, 3000, 5);
  run("first touch by the GPU", in, out, n, 7);

  // New pages at an address the GPU has already used: a stale translation would show.
  const int rw = PROT_READ | PROT_WRITE, anon = MAP_PRIVATE | MAP_ANONYMOUS;
  void* m = mmap(nullptr, bytes, rw, anon, -1, 0);
  CHECK(m != MAP_FAILED, "mmap failed");
  run("mmap", in, (unsigned*)m, n, 9);
  CHECK(mmap(m, bytes, rw, anon | MAP_FIXED, -1, 0) == m, "second mmap failed");
  run("replaced mapping", in, (unsigned*)m, n, 11);

  CHECK(munmap(m, bytes) == 0, "munmap failed");
  for (unsigned* p : {small, in, out})
    free(p);
  return pass("heap, bss, stack, untouched and replaced pages");
}
