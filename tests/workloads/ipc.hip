// SPDX-License-Identifier: MIT
// Two processes take turns on one device allocation, shared with hipIpcGetMemHandle.
#include <sys/socket.h>
#include <sys/wait.h>

#include "check.h"

constexpr unsigned kCount = 1u << 19;  // 2 MiB: a whole buffer object, not a fragment of one

__global__ void advance(unsigned* p, unsigned add) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < kCount; i += gridDim.x * blockDim.x)
    p[i] = p[i] * 3 + add;
}

static void take_turn(unsigned* p, unsigned turn) {
  LAUNCH(advance, 16, 256, 0, 0, p, turn);
  HIP(hipDeviceSynchronize());
}

static void verify(const unsigned* p, unsigned turns) {
  std::vector<unsigned> got = to_host(p, kCount);
  for (unsigned i = 0; i < kCount; i++) {
    unsigned want = mix(i);
    for (unsigned t = 1; t <= turns; t++)
      want = want * 3 + t;
    CHECK(got[i] == want, "after turn %u: p[%u] is %#x, want %#x", turns, i, got[i], want);
  }
}

static void put(int fd, const void* p, size_t size) {
  CHECK(send(fd, p, size, MSG_NOSIGNAL) == ssize_t(size), "the other process has gone");
}

static void get(int fd, void* p, size_t size) {
  CHECK(recv(fd, p, size, MSG_WAITALL) == ssize_t(size), "the other process has gone");
}

static int importer(int fd) {
  start("ipc (importer)");
  need_devices(1);
  hipIpcMemHandle_t handle;
  char token = 0;
  get(fd, &handle, sizeof handle);
  unsigned* p = nullptr;
  // HIP 6 gave the flag another value, and tests/consumers builds for it with older headers.
  int version = 0;
  HIP(hipRuntimeGetVersion(&version));
  HIP(hipIpcOpenMemHandle((void**)&p, handle,
                          version >= 60'000'000 ? 1 : hipIpcMemLazyEnablePeerAccess));
  verify(p, 0);
  take_turn(p, 1);
  put(fd, &token, 1);
  get(fd, &token, 1);
  verify(p, 2);  // a write made after the import: shared, not copied
  take_turn(p, 3);
  HIP(hipIpcCloseMemHandle(p));
  return 0;
}

int main(int argc, char** argv) {
  if (argc == 3 && !strcmp(argv[1], "--importer"))
    return importer(atoi(argv[2]));
  start("ipc");
  need_devices(1);
  int fd[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, fd) == 0, "socketpair failed");
  char arg[16], token = 0;
  snprintf(arg, sizeof arg, "%d", fd[1]);
  pid_t child = fork();
  CHECK(child >= 0, "fork failed");
  if (child == 0) {
    close(fd[0]);
    execl("/proc/self/exe", argv[0], "--importer", arg, (char*)nullptr);
    _exit(127);
  }
  close(fd[1]);

  std::vector<unsigned> init(kCount);
  for (unsigned i = 0; i < kCount; i++)
    init[i] = mix(i);
  unsigned* p = to_device(init);
  HIP(hipDeviceSynchronize());
  hipIpcMemHandle_t handle;
  HIP(hipIpcGetMemHandle(&handle, p));
  put(fd[0], &handle, sizeof handle);
  get(fd[0], &token, 1);
  verify(p, 1);
  take_turn(p, 2);
  put(fd[0], &token, 1);
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0, "importer's wait status is %#x",
        status);
  verify(p, 3);  // the memory outlives the importer
  HIP(hipFree(p));
  return pass("3 turns on 2 MiB");
}
