// SPDX-License-Identifier: MIT
// hipHostRegister() and hipHostUnregister(), on ranges that overlap, share a page or a start, or
// lie where earlier ones did.
#include <sys/mman.h>

#include "check.h"

constexpr size_t kWords = 1 << 19;  // large enough that hipMemcpy() pins it instead of staging it
constexpr size_t kBytes = kWords * sizeof(unsigned);

__global__ void scramble(unsigned* words, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    words[i] = mix(words[i]);
}

// Maps new pages, which replace the mapping at `old` if that is given.
static unsigned* fresh_pages(void* old = nullptr) {
  void* pages = mmap(old, kBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | (old ? MAP_FIXED : 0), -1, 0);
  CHECK(pages != MAP_FAILED, "mmap failed");
  return static_cast<unsigned*>(pages);
}

struct Registration {
  unsigned* host;
  unsigned n;
  unsigned* device = nullptr;

  Registration(unsigned* start, unsigned words) : host(start), n(words) {
    HIP(hipHostRegister(host, n * sizeof(unsigned), hipHostRegisterDefault));
    HIP(hipHostGetDevicePointer(reinterpret_cast<void**>(&device), host, 0));
  }

  // A kernel must see the CPU's words at both ends of the range, and the CPU the kernel's.
  void use(const char* what) const {
    static unsigned salt;
    const unsigned count = n < 300 ? n : 300;
    for (const unsigned first : {0U, n - count}) {
      salt += count;
      for (unsigned i = 0; i < count; i++)
        host[first + i] = salt + i;
      LAUNCH(scramble, blocks_for(count, 64), 64, 0, 0, device + first, count);
      HIP(hipDeviceSynchronize());
      for (unsigned i = 0; i < count; i++)
        CHECK(host[first + i] == mix(salt + i), "%s: word %u is %#x, want %#x", what, first + i,
              host[first + i], mix(salt + i));
    }
  }

  void undo() const { HIP(hipHostUnregister(host)); }
};

// Undoing either of two registrations must leave the other in working order.
static void two(const char* what, unsigned first, unsigned first_words, unsigned second,
                unsigned second_words) {
  for (const int goes : {0, 1}) {
    unsigned* pages = fresh_pages();
    const Registration both[] = {{pages + first, first_words}, {pages + second, second_words}};
    both[0].use(what);
    both[1].use(what);
    both[goes].undo();
    both[1 - goes].use(what);
    both[1 - goes].undo();
    CHECK(munmap(pages, kBytes) == 0, "munmap failed");
  }
}

// HIP refuses to register the same start address twice, but hipMemcpy() pins memory behind the
// program's back and unpins it at a later time of its own choosing.
static void share_a_start_with_a_copy() {
  unsigned* pages = fresh_pages();
  unsigned* device = device_alloc<unsigned>(kWords);
  for (const size_t words : {kWords, kWords - 4096}) {
    HIP(hipMemcpyAsync(device, pages, words * sizeof(unsigned), hipMemcpyHostToDevice, nullptr));
    const Registration registration(pages, 2000);
    for (int round = 0; round < 2; round++)  // the first one's wait lets HIP unpin
      registration.use("a start shared with a copy");
    registration.undo();
  }
  HIP(hipFree(device));
  CHECK(munmap(pages, kBytes) == 0, "munmap failed");
}

static void reuse_an_address() {
  unsigned* pages = fresh_pages();
  for (const unsigned words : {5000, 5000, 9000, 100}) {
    const Registration registration(pages, words);
    registration.use("a reused address");
    registration.undo();
    fresh_pages(pages);
  }
  pages[kWords - 1] = 77;
  unsigned* device = device_alloc<unsigned>(kWords);
  HIP(hipMemcpy(device, pages, kBytes, hipMemcpyHostToDevice));
  CHECK(to_host(device + kWords - 1, 1)[0] == 77, "a copy from a reused address is stale");
  HIP(hipFree(device));
}

int main() {
  start("host_register");
  need_devices(1);
  std::vector<unsigned> heap(kWords);
  const Registration plain(heap.data(), kWords);
  plain.use("the heap");
  plain.undo();

  two("a shared page", 10, 100, 200, 100);
  two("neighbours", 0, 1500, 1500, 1500);
  two("an overlap", 0, 5000, 3000, 5000);
  two("one inside another", 0, 9000, 3000, 100);
  share_a_start_with_a_copy();
  reuse_an_address();
  return pass("overlaps, a shared page, a shared start and a reused address");
}
