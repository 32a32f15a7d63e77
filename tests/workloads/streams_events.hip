// SPDX-License-Identifier: MIT
// Stream A is held in a kernel that waits for the CPU. B waits for A's event and must not run;
// C is independent and must finish. Then: ordering, a host callback and event timing.
#include <atomic>
#include <chrono>

#include "check.h"

__global__ void gate(unsigned* entered, unsigned* open) {
  __atomic_store_n(entered, 1u, __ATOMIC_RELEASE);
  while (!__atomic_load_n(open, __ATOMIC_ACQUIRE))
    __builtin_amdgcn_s_sleep(127);
}

__global__ void step(unsigned* p, unsigned mul, unsigned add) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  p[i] = p[i] * mul + add;
}

constexpr unsigned kCount = 2048;
static std::atomic<int> g_callback{0};  // 1: ran and saw the results; -1: ran too early

static void callback(hipStream_t, hipError_t status, void* result) {
  bool ok = status == hipSuccess;
  for (unsigned i = 0; i < kCount; i++)
    ok &= ((unsigned*)result)[i] == (mix(i) * 3 + 1) * 5 + 2;
  g_callback = ok ? 1 : -1;
}

static double now_ms() {
  using namespace std::chrono;
  return duration<double, std::milli>(steady_clock::now().time_since_epoch()).count();
}

int main() {
  start("streams_events");
  need_devices(1);
  const size_t bytes = kCount * sizeof(unsigned);
  unsigned *flags = coherent_alloc<unsigned>(64), *entered = flags, *open = flags + 32;
  unsigned *in = coherent_alloc<unsigned>(kCount), *out = coherent_alloc<unsigned>(kCount);
  unsigned *side = coherent_alloc<unsigned>(kCount), *d = device_alloc<unsigned>(kCount);
  for (unsigned i = 0; i < kCount; i++)
    in[i] = side[i] = mix(i);
  hipStream_t a, b, c;
  hipEvent_t begin, end, ready;
  for (hipStream_t* s : {&a, &b, &c}) {
    HIP(hipStreamCreateWithFlags(s, hipStreamNonBlocking));
    LAUNCH(step, kCount / 256, 256, 0, *s, side, 1u, 0u);  // set-up costs are paid here
    HIP(hipStreamSynchronize(*s));
  }
  HIP(hipEventCreate(&begin));
  HIP(hipEventCreate(&end));
  HIP(hipEventCreateWithFlags(&ready, hipEventDisableTiming));

  const double t0 = now_ms();
  HIP(hipMemcpyAsync(d, in, bytes, hipMemcpyHostToDevice, a));
  HIP(hipEventRecord(begin, a));
  LAUNCH(gate, 1, 1, 0, a, entered, open);
  HIP(hipEventRecord(end, a));
  LAUNCH(step, kCount / 256, 256, 0, a, d, 3u, 1u);
  HIP(hipEventRecord(ready, a));
  HIP(hipStreamWaitEvent(b, ready, 0));
  LAUNCH(step, kCount / 256, 256, 0, b, d, 5u, 2u);

  while (!__atomic_load_n(entered, __ATOMIC_ACQUIRE))
    usleep(1000);
  const double t1 = now_ms();
  LAUNCH(step, kCount / 256, 256, 0, c, side, 7u, 3u);
  HIP(hipStreamSynchronize(c));  // hangs if one spinning wave starves the other queues
  for (unsigned i = 0; i < kCount; i++)
    CHECK(side[i] == mix(i) * 7 + 3, "stream C: element %u", i);
  usleep(50000);
  HIP_EXPECT(hipErrorNotReady, hipEventQuery(ready));
  HIP_EXPECT(hipErrorNotReady, hipStreamQuery(b));
  const double held = now_ms() - t1;
  __atomic_store_n(open, 1u, __ATOMIC_RELEASE);

  HIP(hipMemcpyAsync(out, d, bytes, hipMemcpyDeviceToHost, b));
  HIP(hipStreamAddCallback(b, callback, out, 0));
  HIP(hipStreamSynchronize(b));
  HIP(hipEventSynchronize(end));
  const double wall = now_ms() - t0;
  HIP(hipEventQuery(ready));
  for (unsigned i = 0; i < kCount; i++)
    CHECK(out[i] == (mix(i) * 3 + 1) * 5 + 2, "streams A then B: element %u is %#x", i, out[i]);
  while (!g_callback)
    usleep(1000);
  CHECK(g_callback == 1, "the callback ran before the copy in front of it had finished");
  float ms = -1;
  HIP(hipEventElapsedTime(&ms, begin, end));
  CHECK(ms >= held * 0.8 && ms <= wall * 1.2, "events measured %.1f ms, want %.1f to %.1f", ms,
        held, wall);

  for (hipEvent_t e : {begin, end, ready})
    HIP(hipEventDestroy(e));
  for (hipStream_t s : {a, b, c})
    HIP(hipStreamDestroy(s));
  for (unsigned* p : {flags, in, out, side})
    HIP(hipHostFree(p));
  HIP(hipFree(d));
  return pass("order, independence, callback and timing");
}
