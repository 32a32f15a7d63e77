// SPDX-License-Identifier: MIT
// hipMallocManaged, __managed__, prefetch, advice and range attributes. Needs the SVM API.
#include "check.h"

__managed__ unsigned m_step = 7;
__managed__ unsigned m_count;

__global__ void bump(unsigned* p, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  p[i] = p[i] * 3 + m_step;
  if (i % 64 == 0)
    atomicAdd(&m_count, 1u);
}

static void expect_attribute(const void* p, size_t bytes, hipMemRangeAttribute a, int want,
                             const char* what) {
  int got = 12345;
  HIP(hipMemRangeGetAttribute(&got, sizeof got, a, p, bytes));
  CHECK(got == want, "%s is %d, want %d", what, got, want);
}

int main() {
  start("managed");
  need_devices(1);
  int supported = 0;
  HIP(hipDeviceGetAttribute(&supported, hipDeviceAttributeManagedMemory, 0));
  CHECK(supported, "hipDeviceAttributeManagedMemory is 0 (no SVM support)");

  const unsigned n = 16384;
  const size_t bytes = n * sizeof(unsigned), half = bytes / 2;
  unsigned* p = nullptr;
  HIP(hipMallocManaged((void**)&p, bytes));
  unsigned* upper = p + n / 2;
  std::vector<unsigned> want(n);
  for (unsigned i = 0; i < n; i++)
    p[i] = want[i] = mix(i);
  CHECK(m_step == 7 && m_count == 0, "__managed__ initial values are %u, %u", m_step, m_count);

  hipStream_t s;
  HIP(hipStreamCreate(&s));
  // The GPU updates everything; the CPU checks it and then writes to every page.
  auto round = [&](const char* what) {
    m_count = 0;
    LAUNCH(bump, blocks_for(n, 128), 128, 0, s, p, n);
    HIP(hipStreamSynchronize(s));
    for (unsigned i = 0; i < n; i++) {
      want[i] = want[i] * 3 + m_step;
      CHECK(p[i] == want[i], "%s: p[%u] is %#x, want %#x", what, i, p[i], want[i]);
    }
    CHECK(m_count == n / 64, "%s: m_count is %u, want %u", what, m_count, n / 64);
    for (unsigned i = 0; i < n; i += 509)
      p[i] = want[i] ^= 0x55;
    m_step += 2;
  };
  round("first touch");

  HIP(hipMemPrefetchAsync(p, bytes, 0, s));
  HIP(hipStreamSynchronize(s));
  expect_attribute(p, bytes, hipMemRangeAttributeLastPrefetchLocation, 0, "prefetch location");
  round("prefetched to the GPU");
  HIP(hipMemPrefetchAsync(p, bytes, hipCpuDeviceId, s));
  HIP(hipStreamSynchronize(s));
  expect_attribute(p, bytes, hipMemRangeAttributeLastPrefetchLocation, hipCpuDeviceId,
                   "prefetch location");
  round("prefetched to the CPU");

  // Advice on one half splits the range; a query over both halves sees that they differ.
  HIP(hipMemAdvise(p, half, hipMemAdviseSetReadMostly, 0));
  expect_attribute(p, half, hipMemRangeAttributeReadMostly, 1, "read-mostly, lower half");
  expect_attribute(upper, half, hipMemRangeAttributeReadMostly, 0, "read-mostly, upper half");
  expect_attribute(p, bytes, hipMemRangeAttributeReadMostly, 0, "read-mostly, whole");
  HIP(hipMemAdvise(upper, half, hipMemAdviseSetPreferredLocation, 0));
  expect_attribute(upper, half, hipMemRangeAttributePreferredLocation, 0, "preferred, upper half");
  expect_attribute(p, bytes, hipMemRangeAttributePreferredLocation, hipInvalidDeviceId,
                   "preferred, whole");
  round("advised");
  HIP(hipMemAdvise(p, half, hipMemAdviseUnsetReadMostly, 0));
  expect_attribute(p, half, hipMemRangeAttributeReadMostly, 0, "read-mostly after unset");
  HIP(hipMemAdvise(p, bytes, hipMemAdviseSetAccessedBy, 0));
  expect_attribute(p, bytes, hipMemRangeAttributeAccessedBy, 0, "accessed-by");
  round("accessed in place");

  HIP(hipStreamDestroy(s));
  HIP(hipFree(p));
  return pass("5 rounds, attributes read back");
}
