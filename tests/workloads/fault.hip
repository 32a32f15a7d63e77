// SPDX-License-Identifier: MIT
// A store out of bounds must abort the process with ROCr's "Memory access fault" and the right
// address, and a trap with its queue error. The device must work afterwards. Each case runs in a
// child process.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <string>

#include "check.h"

__global__ void store(unsigned* p, long index, unsigned value) { p[index] = value; }
__global__ void trap() { __builtin_trap(); }

static int wait_for_abort() {
  hipError_t e = hipDeviceSynchronize();
  sleep(10);  // the abort comes from another thread
  fail("the process survived; hipDeviceSynchronize gave %s", hipGetErrorName(e));
}

static int child(const std::string& mode) {
  start("fault (child)");
  need_devices(1);
  unsigned* p = to_device(std::vector<unsigned>(16));
  LAUNCH(store, 1, 1, 0, 0, p, 5L, 42u);
  std::vector<unsigned> got = to_host(p, 16);
  for (unsigned i = 0; i < 16; i++)
    CHECK(got[i] == (i == 5 ? 42 : 0), "p[%u] is %u", i, got[i]);
  if (mode == "healthy") {
    HIP(hipFree(p));
    return 0;
  }
  if (mode == "trap") {
    LAUNCH(trap, 1, 1, 0, 0);
    return wait_for_abort();
  }
  // Just past the end is usually still mapped, so the index leads to a page that we control:
  // one that nobody may touch, or one that the CPU may touch but the GPU was never given.
  const size_t size = 8 << 20;
  char* region =
      (char*)mmap(nullptr, size, mode == "host-only" ? PROT_READ | PROT_WRITE : PROT_NONE,
                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(region != MAP_FAILED, "mmap failed");
  char* target = region + size / 2;
  dprintf(STDERR_FILENO, "target %p\n", (void*)target);
  LAUNCH(store, 1, 1, 0, 0, p, (long(target) - long(p)) / long(sizeof *p), 1u);
  return wait_for_abort();
}

enum class Ending { kSuccess, kMemoryFault, kException };

static void run(const char* self, const char* mode, Ending ending) {
  int fd[2];
  CHECK(pipe(fd) == 0, "pipe failed");
  pid_t pid = fork();
  CHECK(pid >= 0, "fork failed");
  if (pid == 0) {
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(fd[1], STDOUT_FILENO);
    dup2(fd[1], STDERR_FILENO);
    close(fd[0]);
    close(fd[1]);
    execl("/proc/self/exe", self, "--child", mode, (char*)nullptr);
    _exit(127);
  }
  close(fd[1]);
  std::string text;
  char buf[512];
  for (ssize_t k; (k = read(fd[0], buf, sizeof buf)) > 0;)
    text.append(buf, k);
  close(fd[0]);
  int status = -1;
  CHECK(waitpid(pid, &status, 0) == pid, "waitpid failed");

  const char* why = nullptr;
  const char* armed = strstr(text.c_str(), "target 0x");
  const char* report = strstr(text.c_str(), "Memory access fault by GPU");
  const char* address = report ? strstr(report, "on address 0x") : nullptr;
  if (ending == Ending::kSuccess)
    why = status ? "the child failed" : nullptr;
  else if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGABRT)
    why = "the child was not aborted";
  else if (ending == Ending::kException)
    why =
        strstr(text.c_str(), "HSA_STATUS_ERROR_EXCEPTION") ? nullptr : "no exception was reported";
  else if (!armed)
    why = "the child did not get as far as the store";
  else if (!address)
    why = "no memory access fault was reported";
  else if (strtoull(strstr(armed, "0x"), nullptr, 16) !=
           strtoull(strstr(address, "0x"), nullptr, 16))
    why = "the reported address is wrong";
  if (why) {
    fputs(text.c_str(), stderr);
    fail("%s: %s (wait status %#x)", mode, why, status);
  }
}

int main(int argc, char** argv) {
  if (argc == 3 && !strcmp(argv[1], "--child"))
    return child(argv[2]);
  start("fault");
  run(argv[0], "inaccessible", Ending::kMemoryFault);
  if (!xnack_requested())
    run(argv[0], "host-only", Ending::kMemoryFault);  // legal with XNACK
  run(argv[0], "trap", Ending::kException);
  run(argv[0], "healthy", Ending::kSuccess);
  return pass("aborted at the right address, and at a trap; the device still works");
}
