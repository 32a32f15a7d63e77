// SPDX-License-Identifier: MIT
// printf from a kernel (hostcall: the wave interrupts a host thread and waits for its answer).
// Standard output is captured and compared with the host's own formatting.
#include <algorithm>
#include <string>

#include "check.h"

#define FORMAT "thread %03d: %s %#x %lld %.3f %c\n"
#define ARGS(i) \
  (i), (i) % 2 ? "odd" : "even", mix(i), -10000000000LL * (i), 0.125 * (i), 'a' + (i) % 26

__global__ void talk(int every) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i % every == 0)
    printf(FORMAT, ARGS(i));
}

int main() {
  start("device_printf");
  need_devices(1);
  const int threads = 192, every = 13;
  FILE* capture = tmpfile();
  int saved = dup(STDOUT_FILENO);
  CHECK(capture && saved >= 0, "cannot capture standard output");
  g_verdict_fd = saved;
  CHECK(dup2(fileno(capture), STDOUT_FILENO) >= 0, "dup2 failed");
  LAUNCH(talk, 2, threads / 2, 0, 0, every);
  HIP(hipDeviceSynchronize());
  fflush(stdout);
  CHECK(dup2(saved, STDOUT_FILENO) >= 0, "dup2 failed");

  std::vector<std::string> got, want;
  char line[256];
  CHECK(fseek(capture, 0, SEEK_SET) == 0, "fseek failed");
  while (fgets(line, sizeof line, capture))
    got.push_back(line);
  for (int i = 0; i < threads; i += every) {
    snprintf(line, sizeof line, FORMAT, ARGS(i));
    want.push_back(line);
  }
  std::sort(got.begin(), got.end());
  CHECK(got.size() == want.size(), "%zu lines, want %zu", got.size(), want.size());
  for (size_t i = 0; i < want.size(); i++)
    CHECK(got[i] == want[i], "line %zu is \"%.*s\"", i, int(got[i].size() - 1), got[i].c_str());
  return pass("15 lines from 2 blocks");
}
