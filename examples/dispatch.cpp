// SPDX-License-Identifier: MIT
//
// Runs a kernel with nothing but libhsakmt: finds a GPU, allocates memory, makes a queue, and
// submits PM4 packets. Each of 64 work-items stores the square of its number.
//
//   c++ -std=c++20 dispatch.cpp $(pkg-config --cflags --libs libhsakmt) -o dispatch
//   kfdctl run -- ./dispatch
#include <hsakmt/hsakmt.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace {

constexpr uint32_t kPage = 4096;
constexpr uint32_t kItems = 64;

// For any gfx9 GPU. The address of the results comes in s[0:1], and the work-item's number in v0.
constexpr uint32_t kKernel[] = {
    0x24020082,              // v_lshlrev_b32 v1, 2, v0
    0x10000100,              // v_mul_u32_u24 v0, v0, v0
    0xdc708000, 0x00000001,  // global_store_dword v1, v0, s[0:1]
    0xbf810000,              // s_endpgm
};

void check(bool good, const char* what) {
  if (!good) {
    std::fprintf(stderr, "dispatch: %s failed\n", what);
    std::exit(EXIT_FAILURE);
  }
}
#define CHECK(call) check((call) == HSAKMT_STATUS_SUCCESS, #call)

uint32_t find_gpu() {
  HsaSystemProperties system = {};
  CHECK(hsaKmtAcquireSystemProperties(&system));
  for (uint32_t node = 0; node < system.NumNodes; ++node) {
    HsaNodeProperties properties = {};
    CHECK(hsaKmtGetNodeProperties(node, &properties));
    if (properties.NumFComputeCores != 0 && properties.EngineId.ui32.Major == 9)
      return node;
  }
  check(false, "finding a gfx9 GPU");
  return 0;
}

// A page of the host's memory, which the GPUs see at the same address.
uint32_t* allocate_page() {
  HsaMemFlags flags = {};
  flags.ui32.HostAccess = flags.ui32.ExecuteAccess = 1;
  void* page = nullptr;
  CHECK(hsaKmtAllocMemory(0, kPage, flags, &page));
  CHECK(hsaKmtMapMemoryToGPU(page, kPage, nullptr));
  return static_cast<uint32_t*>(page);
}

uint32_t low(uint64_t address) { return address; }
uint32_t high(uint64_t address) { return address >> 32; }

}  // namespace

int main() {
  CHECK(hsaKmtOpenKFD());
  const uint32_t gpu = find_gpu();
  uint32_t* code = allocate_page();
  uint32_t* results = allocate_page();
  uint32_t* ring = allocate_page();
  std::ranges::copy(kKernel, code);

  HsaEventDescriptor description = {};
  description.EventType = HSA_EVENTTYPE_SIGNAL;
  HsaEvent* done = nullptr;
  CHECK(hsaKmtCreateEvent(&description, false, false, &done));
  HsaQueueResource queue = {};
  CHECK(hsaKmtCreateQueue(gpu, HSA_QUEUE_COMPUTE, 100, HSA_QUEUE_PRIORITY_NORMAL, ring, kPage,
                          nullptr, &queue));

  enum : uint32_t { kDispatchDirect = 0x15, kReleaseMem = 0x49, kSetRegisters = 0x76 };
  enum : uint32_t { kShape = 0x204, kProgram = 0x20c, kResources = 0x212, kUserData = 0x240 };
  constexpr uint32_t kFlushCaches = 0x14 | 5 << 8 | 1 << 15 | 1 << 17;
  constexpr uint32_t kStoreAndInterrupt = 1 << 29 | 2 << 24;
  uint32_t* end = ring;
  const auto packet = [&](uint32_t opcode, std::initializer_list<uint32_t> body) {
    *end++ = 3U << 30 | (body.size() - 1) << 16 | opcode << 8 | 2;
    end = std::ranges::copy(body, end).out;
  };
  const uint64_t entry = reinterpret_cast<uintptr_t>(code) >> 8;
  const uint64_t argument = reinterpret_cast<uintptr_t>(results);
  const uint64_t mailbox = done->EventData.HWData2;
  packet(kSetRegisters, {kShape, 0, 0, 0, kItems, 1, 1});
  packet(kSetRegisters, {kProgram, low(entry), high(entry)});
  packet(kSetRegisters, {kResources, 0, 2 << 1});  // The fewest registers, and two user SGPRs.
  packet(kSetRegisters, {kUserData, low(argument), high(argument)});
  packet(kDispatchDirect, {1, 1, 1, 1});  // One workgroup, and the bit that starts it.
  packet(kReleaseMem, {kFlushCaches, kStoreAndInterrupt, low(mailbox), high(mailbox), done->EventId,
                       0, done->EventId});

  std::atomic_ref(*queue.Queue_write_ptr_aql).store(end - ring);
  std::atomic_ref(*queue.Queue_DoorBell_aql).store(end - ring);
  CHECK(hsaKmtWaitOnEvent(done, 60'000));

  for (uint32_t item = 0; item < kItems; ++item)
    check(results[item] == item * item, "the kernel");
  std::printf("node %u says that 63 * 63 is %u\n", gpu, results[63]);

  CHECK(hsaKmtDestroyQueue(queue.QueueId));
  CHECK(hsaKmtDestroyEvent(done));
  for (uint32_t* page : {code, results, ring}) {
    CHECK(hsaKmtUnmapMemoryToGPU(page));
    CHECK(hsaKmtFreeMemory(page, kPage));
  }
  CHECK(hsaKmtCloseKFD());
}
