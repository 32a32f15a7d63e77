// SPDX-License-Identifier: MIT
// A long-lived HIP program, as the neighbour of a hostile user. For each byte on its standard
// input it does a job on each of two GPUs, and answers with a byte. Each job allocates anew.
#include "check.h"

__global__ void scramble(const uint32_t* from, uint32_t* to, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    to[i] = mix(from[i]);
}

static void do_a_job(hipStream_t stream, uint32_t seed) {
  const unsigned n = 1 << 14;
  const size_t bytes = n * sizeof(uint32_t);
  std::vector<uint32_t> input(n);
  for (unsigned i = 0; i < n; i++)
    input[i] = seed * n + i;

  // The runtime would serve a smaller buffer from a block that it has already.
  uint32_t* vram = device_alloc<uint32_t>(1 << 20);
  uint32_t *pinned = coherent_alloc<uint32_t>(n), *managed;
  HIP(hipMallocManaged(&managed, bytes));
  HIP(hipMemcpyAsync(vram, input.data(), bytes, hipMemcpyHostToDevice, stream));
  LAUNCH(scramble, blocks_for(n, 256), 256, 0, stream, vram, managed, n);
  LAUNCH(scramble, blocks_for(n, 256), 256, 0, stream, managed, pinned, n);
  HIP(hipStreamSynchronize(stream));
  for (unsigned i = 0; i < n; i++)
    CHECK(managed[i] == mix(input[i]) && pinned[i] == mix(managed[i]), "job %u: word %u", seed, i);
  HIP(hipFree(managed));
  HIP(hipHostFree(pinned));
  HIP(hipFree(vram));
}

int main() {
  g_name = "on_request";
  g_verdict_fd = STDERR_FILENO;
  need_devices(2);
  // The streams are never destroyed, because ROCr 5.2 can hang there. See docs/consumers.md.
  hipStream_t streams[2];
  for (int device = 0; device < 2; device++) {
    HIP(hipSetDevice(device));
    HIP(hipStreamCreate(&streams[device]));
  }

  char byte;
  for (uint32_t seed = 0; read(STDIN_FILENO, &byte, 1) == 1; seed++) {
    for (int device = 0; device < 2; device++) {
      HIP(hipSetDevice(device));
      do_a_job(streams[device], seed);
    }
    CHECK(write(STDOUT_FILENO, &byte, 1) == 1, "cannot answer");
  }
  return 0;
}
