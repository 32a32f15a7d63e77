// SPDX-License-Identifier: MIT
//
// What an AQL packet processor finds in memory: HSA's packets, and AMD's signal, queue and kernel
// descriptor. Fields that the engine ignores are left unnamed.
//
// They are declared here so that the engine builds without ROCr's headers.
// tests/unit/engine/aql_format_test.cpp checks them against those headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace kfdkit::engine::aql {

enum PacketType : uint8_t {
  kVendor = 0,
  kInvalid = 1,
  kKernelDispatch = 2,
  kBarrierAnd = 3,
  kBarrierOr = 5,
};

enum VendorFormat : uint8_t {
  kIndirectPm4 = 1,
  kBarrierValue = 2,
};

struct Packet {
  uint8_t type;
  uint8_t ordering;  // The barrier bit and fence scopes. The engine always applies the strictest.
  uint8_t vendor_format;
  std::array<uint8_t, 53> body;
  uint64_t completion_signal;
};

struct DispatchPacket {
  uint16_t header;
  uint16_t setup;
  std::array<uint16_t, 3> workgroup_size;
  uint16_t reserved0;
  std::array<uint32_t, 3> grid_size;
  uint32_t private_segment_size;
  uint32_t group_segment_size;
  uint64_t kernel_object;
  uint64_t kernarg_address;
  uint64_t reserved1;
  uint64_t completion_signal;
};

struct BarrierPacket {
  uint64_t header;
  std::array<uint64_t, 5> signals;
  uint64_t reserved;
  uint64_t completion_signal;
};

struct BarrierValuePacket {
  enum Condition : uint32_t { kEqual, kNotEqual, kLess, kGreaterOrEqual };

  uint64_t header;
  uint64_t signal;
  int64_t value;
  int64_t mask;
  Condition condition;
  std::array<uint32_t, 5> reserved;
  uint64_t completion_signal;
};

struct IndirectPm4Packet {
  uint32_t header;
  std::array<uint32_t, 4> indirect_buffer;
  std::array<uint32_t, 9> reserved;
  uint64_t completion_signal;
};

struct Signal {
  int64_t kind;
  int64_t value;
  uint64_t mailbox;
  uint32_t event_id;
  uint32_t reserved;
  uint64_t start_time;
  uint64_t end_time;
};

// The driver is told only the address of the read index, which lies at this offset in the runtime's
// amd_queue_t. QueueTail is the part of that structure from there on, and has all the engine needs.
constexpr uint64_t kReadIndexOffset = 128;

struct QueueTail {
  static constexpr uint32_t kProfiling = 1 << 3;
  static constexpr uint32_t kUseScratchOnce = 1 << 4;

  uint64_t read_index;
  uint32_t read_index_offset;
  uint32_t tmpring_size;
  std::array<uint32_t, 4> scratch_descriptor;
  uint64_t scratch_location;
  uint64_t scratch_bytes;
  uint32_t scratch_bytes_per_lane;
  uint32_t properties;
  uint64_t reserved;
  uint64_t inactive_signal;
};

// Requests to the runtime, made through QueueTail::inactive_signal.
constexpr int64_t kNeedScratchWave64 = 1;
constexpr int64_t kNeedScratchWave32 = 0x400;
constexpr int64_t kScratchUsed = 0x200;

// Also the start of the older amd_kernel_code_t, which the runtime's own kernels still use.
struct KernelDescriptor {
  // Bits of `properties`. Up to kWorkgroupCountX + 2 each asks for user SGPRs, in this order.
  enum Property : unsigned {
    kScratchDescriptor,
    kDispatchPointer,
    kQueuePointer,
    kKernargPointer,
    kDispatchId,
    kFlatScratchInit,
    kPrivateSegmentSize,
    kWorkgroupCountX,
    kWave32 = 10,
  };

  std::array<uint32_t, 4> reserved0;
  int64_t entry_offset;
  std::array<uint32_t, 5> reserved1;
  uint32_t rsrc3;
  uint32_t rsrc1;
  uint32_t rsrc2;
  uint16_t properties;
  uint16_t kernarg_preload;  // In dwords: how many in bits 6:0, and from where in the rest.
  uint32_t reserved2;
};

static_assert(sizeof(Packet) == 64 && sizeof(KernelDescriptor) == 64);
static_assert(offsetof(KernelDescriptor, rsrc1) == 48);
static_assert(offsetof(KernelDescriptor, kernarg_preload) == 58);
static_assert(kReadIndexOffset + offsetof(QueueTail, properties) == 180);
static_assert(kReadIndexOffset + offsetof(QueueTail, inactive_signal) == 192);

}  // namespace kfdkit::engine::aql
