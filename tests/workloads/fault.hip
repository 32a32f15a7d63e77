// SPDX-License-Identifier: MIT
// A store out of bounds must abort the process with ROCr's "Memory access fault" and the right
// address, and a trap with its queue error. The device must work afterwards. Each case runs in a
// child process.
#include <sys/mman.h>

#include <string>

#include "check.h"
#include "child.h"

__global__ void store(unsigned* p, long index, unsigned value) { p[index] = value; }
__global__ void trap() { __builtin_trap(); }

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
  announce_fault(target);
  LAUNCH(store, 1, 1, 0, 0, p, (long(target) - long(p)) / long(sizeof *p), 1u);
  return wait_for_abort();
}

int main(int argc, char** argv) {
  if (const char* mode = child_mode(argc, argv))
    return child(mode);
  start("fault");
  run_child("inaccessible").expect_memory_fault();
  if (!xnack_requested())
    run_child("host-only").expect_memory_fault();  // legal with XNACK
  const Child trapped = run_child("trap");
  trapped.expect_abort();
  trapped.expect(trapped.said("HSA_STATUS_ERROR_EXCEPTION"), "no exception was reported");
  const Child healthy = run_child("healthy");
  healthy.expect(healthy.status == 0, "the child failed");
  return pass("aborted at the right address, and at a trap; the device still works");
}
