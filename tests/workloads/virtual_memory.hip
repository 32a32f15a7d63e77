// SPDX-License-Identifier: MIT
// HIP's virtual-memory API, in which a program allocates memory and addresses separately. Checks
// mapping, remapping, a second GPU, sharing with another process, and access rights.
#include <fcntl.h>

#include "check.h"
#include "child.h"

constexpr size_t kBytes = 2 << 20;  // of each allocation
constexpr unsigned kWords = kBytes / sizeof(unsigned);

using Handle = hipMemGenericAllocationHandle_t;

__global__ void fill(unsigned* p, unsigned count, unsigned seed) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    p[i] = mix(seed + i);
}

__global__ void copy(unsigned* to, const unsigned* from, unsigned count) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    to[i] = from[i];
}

static void write_pattern(unsigned* p, unsigned count, unsigned seed) {
  LAUNCH(fill, 16, 256, 0, 0, p, count, seed);
  HIP(hipDeviceSynchronize());
}

// Reads one allocation with a kernel of the current GPU.
static void expect_pattern(const char* what, const unsigned* p, unsigned seed) {
  unsigned* seen = coherent_alloc<unsigned>(kWords);
  LAUNCH(copy, 16, 256, 0, 0, seen, p, kWords);
  HIP(hipDeviceSynchronize());
  for (unsigned i = 0; i < kWords; i++)
    CHECK(seen[i] == mix(seed + i), "%s: word %u is %#x, want %#x", what, i, seen[i],
          mix(seed + i));
  HIP(hipHostFree(seen));
}

static Handle create() {
  hipMemAllocationProp properties = {};
  properties.type = hipMemAllocationTypePinned;
  properties.location = {hipMemLocationTypeDevice, 0};
  properties.requestedHandleType = hipMemHandleTypePosixFileDescriptor;
  Handle handle;
  HIP(hipMemCreate(&handle, kBytes, &properties, 0));
  return handle;
}

static unsigned* reserve(unsigned allocations) {
  void* p = nullptr;
  HIP(hipMemAddressReserve(&p, allocations * kBytes, kBytes, nullptr, 0));
  return static_cast<unsigned*>(p);
}

static void set_access(unsigned* p, int device) {
  const hipMemAccessDesc access = {{hipMemLocationTypeDevice, device},
                                   hipMemAccessFlagsProtReadWrite};
  HIP(hipMemSetAccess(p, kBytes, &access, 1));
}

static unsigned* map(unsigned* p, Handle handle) {
  HIP(hipMemMap(p, kBytes, 0, handle, 0));
  set_access(p, 0);
  return p;
}

static void unmap_and_free(unsigned* p, unsigned allocations) {
  for (unsigned i = 0; i < allocations; i++)
    HIP(hipMemUnmap(p + i * kWords, kBytes));
  HIP(hipMemAddressFree(p, allocations * kBytes));
}

static size_t free_vram() {
  size_t free = 0, total = 0;
  HIP(hipMemGetInfo(&free, &total));
  return free;
}

static void test_remapping() {
  const Handle first = create(), second = create();
  unsigned* p = reserve(2);
  map(p, first);
  map(p + kWords, second);
  write_pattern(p, 2 * kWords, 0);

  HIP(hipMemUnmap(p, kBytes));
  HIP(hipMemUnmap(p + kWords, kBytes));
  expect_pattern("swapped", map(p, second), kWords);
  expect_pattern("swapped", map(p + kWords, first), 0);
  CHECK(to_host(p, kWords).back() == mix(2 * kWords - 1), "hipMemcpy reads other memory");

  unmap_and_free(p, 2);
  const size_t before = free_vram();
  HIP(hipMemRelease(first));
  HIP(hipMemRelease(second));
  CHECK(free_vram() == before + 2 * kBytes, "releasing freed %zd bytes", free_vram() - before);
}

static void test_a_second_gpu() {
  const Handle handle = create();
  unsigned* p = map(reserve(1), handle);
  set_access(p, 1);
  HIP(hipSetDevice(1));
  write_pattern(p, kWords, 5);
  HIP(hipSetDevice(0));
  expect_pattern("written by the second GPU", p, 5);
  unmap_and_free(p, 1);
  HIP(hipMemRelease(handle));
}

static int importer(int fd) {
  Handle handle;
  // HIP 7.2 takes the descriptor itself, as CUDA does, but HIP 6.3 takes its address.
  int version = 0;
  HIP(hipRuntimeGetVersion(&version));
  void* shared = version >= 70'100'000 ? reinterpret_cast<void*>(intptr_t{fd}) : &fd;
  HIP(hipMemImportFromShareableHandle(&handle, shared, hipMemHandleTypePosixFileDescriptor));
  unsigned* p = map(reserve(1), handle);
  expect_pattern("imported", p, 7);
  write_pattern(p, kWords, 8);
  unmap_and_free(p, 1);
  HIP(hipMemRelease(handle));
  return 0;
}

static void test_sharing() {
  const Handle handle = create();
  unsigned* p = map(reserve(1), handle);
  write_pattern(p, kWords, 7);
  int fd = -1;
  HIP(hipMemExportToShareableHandle(&fd, handle, hipMemHandleTypePosixFileDescriptor, 0));
  CHECK(fcntl(fd, F_SETFD, 0) == 0, "the shareable handle %d is no descriptor", fd);
  const Child child = run_child(std::to_string(fd));
  child.expect(child.status == 0, "the importer failed");
  close(fd);
  expect_pattern("written by the importer", p, 8);
  unmap_and_free(p, 1);
  HIP(hipMemRelease(handle));
}

// Read-only access is not tested, because it does not reach the driver: ROCr maps with libdrm's
// amdgpu_bo_va_op(), which ignores its flags. tests/selftests/gem_va.c tests the driver's side.
static int trespasser(const std::string& mode) {
  unsigned* p = reserve(1);
  HIP(hipMemMap(p, kBytes, 0, create(), 0));
  if (mode != "no-access") {
    set_access(p, 0);
    write_pattern(p, kWords, 9);
  }
  if (mode == "unmapped")
    HIP(hipMemUnmap(p, kBytes));
  if (mode == "other-gpu")
    HIP(hipSetDevice(1));
  announce_fault(p);
  LAUNCH(copy, 1, 1, 0, 0, device_alloc<unsigned>(1), p, 1u);
  return wait_for_abort();
}

int main(int argc, char** argv) {
  if (const char* mode = child_mode(argc, argv)) {
    start("virtual_memory (child)");
    need_devices(2);
    return isdigit(*mode) ? importer(atoi(mode)) : trespasser(mode);
  }
  start("virtual_memory");
  need_devices(2);
  test_remapping();
  test_a_second_gpu();
  test_sharing();
  for (const char* mode : {"no-access", "other-gpu", "unmapped"})
    run_child(mode).expect_memory_fault();
  return pass("remapped, shared with a GPU and a process, and three forbidden accesses faulted");
}
