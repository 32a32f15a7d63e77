// SPDX-License-Identifier: MIT
//
// Runs a kernel with nothing but libhsakmt: finds a GPU, allocates memory, makes a queue, and
// submits PM4 packets. Each of 64 work-items stores the square of its number.
//
//   c++ -std=c++20 dispatch.cpp $(pkg-config --cflags --libs libhsakmt-kfdkit) -o dispatch
//   kfdctl run -- ./dispatch
#include <algorithm>
#include <atomic>
#include <initializer_list>

#include "example.h"

namespace example {
namespace {

constexpr uint32_t kItems = 64;

// For any gfx9 GPU. The address of the results comes in s[0:1], and the work-item's number in v0.
constexpr uint32_t kKernel[] = {
    0x24020082,              // v_lshlrev_b32 v1, 2, v0
    0x10000100,              // v_mul_u32_u24 v0, v0, v0
    0xdc708000, 0x00000001,  // global_store_dword v1, v0, s[0:1]
    0xbf810000,              // s_endpgm
};

void square_numbers(uint32_t gpu) {
  const Page code, results, ring;
  const Event done;
  std::ranges::copy(kKernel, code.as());
  HsaQueueResource queue = {};
  CHECK(hsaKmtCreateQueue(gpu, HSA_QUEUE_COMPUTE, 100, HSA_QUEUE_PRIORITY_NORMAL, ring.as(), kPage,
                          nullptr, &queue));

  enum : uint32_t { kDispatchDirect = 0x15, kReleaseMem = 0x49, kSetRegisters = 0x76 };
  enum : uint32_t { kShape = 0x204, kProgram = 0x20c, kResources = 0x212, kUserData = 0x240 };
  constexpr uint32_t kFlushCaches = 0x14 | 5 << 8 | 1 << 15 | 1 << 17;
  constexpr uint32_t kStoreAndInterrupt = 1 << 29 | 2 << 24;
  uint32_t* end = ring.as();
  const auto packet = [&](uint32_t opcode, std::initializer_list<uint32_t> body) {
    *end++ = 3U << 30 | (body.size() - 1) << 16 | opcode << 8 | 2;
    end = std::ranges::copy(body, end).out;
  };
  const uint64_t entry = code.address() >> 8;
  const uint64_t argument = results.address();
  const uint64_t mailbox = done.mailbox();
  packet(kSetRegisters, {kShape, 0, 0, 0, kItems, 1, 1});
  packet(kSetRegisters, {kProgram, low(entry), high(entry)});
  packet(kSetRegisters, {kResources, 0, 2 << 1});  // The fewest registers, and two user SGPRs.
  packet(kSetRegisters, {kUserData, low(argument), high(argument)});
  packet(kDispatchDirect, {1, 1, 1, 1});  // One workgroup, and the bit that starts it.
  packet(kReleaseMem,
         {kFlushCaches, kStoreAndInterrupt, low(mailbox), high(mailbox), done.id(), 0, done.id()});

  // PM4 counts dwords. First the packets, then the write pointer, and last the doorbell.
  const uint64_t dwords = end - ring.as();
  std::atomic_ref(*queue.Queue_write_ptr_aql).store(dwords, std::memory_order_release);
  std::atomic_ref(*queue.Queue_DoorBell_aql).store(dwords, std::memory_order_release);
  done.wait();

  for (uint32_t item = 0; item < kItems; ++item)
    require(results.as()[item] == item * item, "the kernel's results are wrong");
  std::printf("node %u says that 63 * 63 is %u\n", gpu, results.as()[63]);
  CHECK(hsaKmtDestroyQueue(queue.QueueId));
}

}  // namespace
}  // namespace example

int main() {
  example::square_numbers(example::open_gpu(9));
  CHECK(hsaKmtCloseKFD());
}
