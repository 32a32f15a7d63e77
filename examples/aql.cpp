// SPDX-License-Identifier: MIT
//
// Runs a kernel from an AQL queue, as ROCr does. Each of 64 work-items stores the square of its
// number. dispatch.cpp does the same with PM4.
//
//   c++ -std=c++20 aql.cpp $(pkg-config --cflags --libs libhsakmt-kfdkit) -o aql
//   kfdctl run -- ./aql
//
// The structures are declared here, with only the members that matter, so that this needs no other
// package. A runtime would take them from ROCr's hsa.h, amd_hsa_queue.h and amd_hsa_signal.h.
#include <atomic>
#include <cstddef>
#include <cstring>

#include "example.h"

namespace example {
namespace {

struct DispatchPacket {
  uint32_t header_and_setup;  // A queue reads the packet as soon as this is valid.
  uint16_t workgroup_size[3];
  uint16_t reserved0;
  uint32_t grid_size[3];  // In work-items.
  uint32_t private_segment_size;
  uint32_t group_segment_size;
  uint64_t kernel_object;
  uint64_t kernarg_address;
  uint64_t reserved1;
  uint64_t completion_signal;
};

// amd_queue_t. A GPU is given the address of the read index, and finds the rest from there.
struct QueueFields {
  uint8_t unused0[56];
  uint64_t write_index;
  uint8_t unused1[64];
  uint64_t read_index;
  uint32_t read_index_offset;
  uint8_t unused2[40];
  uint32_t properties;
};

// amd_signal_t. If it has a mailbox, a GPU that changes the value also sets that event.
struct Signal {
  int64_t kind;
  int64_t value;
  uint64_t mailbox;
  uint32_t event_id;
};

// A compiler emits one for each kernel. LLVM's "User Guide for AMDGPU Backend" has the layout.
struct KernelDescriptor {
  uint32_t unused0[4];
  int64_t entry_offset;  // From this structure to the code, which is aligned to 256 bytes.
  uint32_t unused1[6];
  uint32_t rsrc1;
  uint32_t rsrc2;
  uint32_t properties;
};

static_assert(sizeof(DispatchPacket) == 64 && offsetof(QueueFields, properties) == 180 &&
              offsetof(KernelDescriptor, rsrc1) == 48);

constexpr uint32_t kItems = 64;
constexpr uint32_t kSlots = kPage / sizeof(DispatchPacket);
constexpr uint32_t kInvalid = 1, kKernelDispatch = 2;

// For any gfx9 GPU. The address of the arguments comes in s[0:1], and the work-item's number in v0.
constexpr uint32_t kKernel[] = {
    0xc0060000, 0x00000000,  // s_load_dwordx2 s[0:1], s[0:1], 0
    0x24020082,              // v_lshlrev_b32 v1, 2, v0
    0x10000100,              // v_mul_u32_u24 v0, v0, v0
    0xbf8cc07f,              // s_waitcnt lgkmcnt(0)
    0xdc708000, 0x00000001,  // global_store_dword v1, v0, s[0:1]
    0xbf810000,              // s_endpgm
};

void load_kernel(const Page& code) {
  constexpr uint32_t kEntry = 256, kWantsArgumentPointer = 1 << 3;

  KernelDescriptor& descriptor = *code.as<KernelDescriptor>();
  descriptor.entry_offset = kEntry;
  descriptor.rsrc1 = 0;       // The fewest registers.
  descriptor.rsrc2 = 2 << 1;  // Two user SGPRs.
  descriptor.properties = kWantsArgumentPointer;
  std::memcpy(code.as<char>() + kEntry, kKernel, sizeof kKernel);
}

// Unlike other queues, this one keeps its pointers in memory that the program provides.
HsaQueueResource create_queue(uint32_t gpu, const Page& ring, QueueFields& fields) {
  constexpr uint32_t kPointersHave64Bits = 1 << 1;

  for (uint32_t slot = 0; slot < kSlots; ++slot)
    ring.as<DispatchPacket>()[slot].header_and_setup = kInvalid;
  fields.read_index_offset = offsetof(QueueFields, read_index);
  fields.properties = kPointersHave64Bits;

  HsaQueueResource queue = {};
  queue.Queue_read_ptr_aql = &fields.read_index;
  queue.Queue_write_ptr_aql = &fields.write_index;
  CHECK(hsaKmtCreateQueue(gpu, HSA_QUEUE_COMPUTE_AQL, 100, HSA_QUEUE_PRIORITY_NORMAL, ring.as(),
                          kPage, nullptr, &queue));
  return queue;
}

void square_numbers(uint32_t gpu) {
  constexpr int64_t kUserSignal = 1;
  constexpr uint32_t kSystemFences = 2 << 9 | 2 << 11, kOneDimension = 1 << 16;

  const Page code, arguments, results, ring, fields_page, signal_page;
  const Event event;
  load_kernel(code);
  *arguments.as<uint64_t>() = results.address();
  Signal& done = *signal_page.as<Signal>();
  done = {kUserSignal, 1, event.mailbox(), event.id()};
  QueueFields& fields = *fields_page.as<QueueFields>();
  const HsaQueueResource queue = create_queue(gpu, ring, fields);

  // Reserve a slot. A program with more packets waits here until index - read_index < kSlots.
  const uint64_t index = std::atomic_ref(fields.write_index).fetch_add(1);
  DispatchPacket& packet = ring.as<DispatchPacket>()[index % kSlots];
  packet.workgroup_size[0] = packet.grid_size[0] = kItems;
  packet.workgroup_size[1] = packet.grid_size[1] = 1;
  packet.workgroup_size[2] = packet.grid_size[2] = 1;
  packet.kernel_object = code.address();
  packet.kernarg_address = arguments.address();
  packet.completion_signal = signal_page.address();
  // The header comes last. The doorbell takes the packet's own index, not the write index.
  std::atomic_ref(packet.header_and_setup)
      .store(kKernelDispatch | kSystemFences | kOneDimension, std::memory_order_release);
  std::atomic_ref(*queue.Queue_DoorBell_aql).store(index, std::memory_order_release);

  while (std::atomic_ref(done.value).load(std::memory_order_acquire) != 0)
    event.wait();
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
