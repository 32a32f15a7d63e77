// SPDX-License-Identifier: MIT
// Two GPUs: hipMemcpyPeer in both directions, then a kernel that uses the other GPU's memory. With
// --no-access, HIP must report that peer access is impossible, and no such kernel runs.
#include "check.h"

__global__ void scramble(const unsigned* in, unsigned* out, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    out[i] = mix(in[i]);
}

static void sync_both() {
  for (int dev : {0, 1}) {
    HIP(hipSetDevice(dev));
    HIP(hipDeviceSynchronize());
  }
}

int main(int argc, char** argv) {
  const bool access = argc != 2 || strcmp(argv[1], "--no-access") != 0;
  start("peer_copy");
  need_devices(2);
  const unsigned n = 20011;
  const size_t bytes = n * sizeof(unsigned);
  std::vector<unsigned> want(n);
  for (unsigned i = 0; i < n; i++)
    want[i] = i;
  unsigned *a[2], *b[2];
  for (int dev : {0, 1}) {
    HIP(hipSetDevice(dev));
    a[dev] = device_alloc<unsigned>(n);
    b[dev] = device_alloc<unsigned>(n);
    for (unsigned* p : {a[dev], b[dev]})
      HIP(hipMemset(p, 0, bytes));
    hipPointerAttribute_t attr;
    HIP(hipPointerGetAttributes(&attr, a[dev]));
    CHECK(attr.device == dev, "memory of GPU %d is reported on GPU %d", dev, attr.device);
  }
  sync_both();
  auto run_on = [&](int dev, const unsigned* in, unsigned* out) {
    HIP(hipSetDevice(dev));
    LAUNCH(scramble, blocks_for(n, 256), 256, 0, 0, in, out, n);
    for (unsigned& w : want)
      w = mix(w);
    sync_both();
  };
  auto verify = [&](const char* what, int dev, const unsigned* p) {
    HIP(hipSetDevice(dev));
    std::vector<unsigned> got = to_host(p, n);
    for (unsigned i = 0; i < n; i++)
      CHECK(got[i] == want[i], "%s: element %u is %#x, want %#x", what, i, got[i], want[i]);
  };

  HIP(hipSetDevice(0));
  HIP(hipMemcpy(a[0], want.data(), bytes, hipMemcpyHostToDevice));
  HIP(hipMemcpyPeer(a[1], 1, a[0], 0, bytes));
  sync_both();
  verify("copy 0 to 1", 1, a[1]);
  run_on(1, a[1], b[1]);
  HIP(hipMemcpyPeer(b[0], 0, b[1], 1, bytes));
  sync_both();
  verify("copy 1 to 0", 0, b[0]);

  for (int dev : {0, 1}) {
    int can = 0;
    HIP(hipDeviceCanAccessPeer(&can, dev, 1 - dev));
    CHECK(can == access, "GPU %d %s access GPU %d", dev, can ? "can" : "cannot", 1 - dev);
  }
  if (!access)
    return pass("copies both ways, without direct access");
  for (int dev : {0, 1}) {
    HIP(hipSetDevice(dev));
    HIP(hipDeviceEnablePeerAccess(1 - dev, 0));
  }
  run_on(1, b[0], a[1]);
  verify("GPU 1 reads GPU 0", 1, a[1]);
  run_on(0, a[1], b[1]);
  verify("GPU 0 reads and writes GPU 1", 1, b[1]);

  for (int dev : {0, 1}) {
    HIP(hipSetDevice(dev));
    HIP(hipDeviceDisablePeerAccess(1 - dev));
    HIP(hipFree(a[dev]));
    HIP(hipFree(b[dev]));
  }
  return pass("copies and direct access both ways");
}
