// SPDX-License-Identifier: MIT
//
// The layouts of PM4 compute packets. fields.h explains the notation.
#pragma once

#include <array>

#include "engine/packets/fields.h"

namespace kfdkit::engine::pm4_format {

// SET_SH_REG counts registers from a point this far before the first COMPUTE_* register.
constexpr uint32_t kFirstComputeRegister = 0x200;

// Counted from that register.
enum Register : uint32_t {
  kStartX = 0x04,
  kNumThreadX = 0x07,
  kProgramLow = 0x0c,
  kProgramHigh = 0x0d,
  kRsrc1 = 0x12,
  kRsrc2 = 0x13,
  kResourceLimits = 0x15,
  kTmpringSize = 0x18,
  kUserData = 0x40,
};

// The name of the register that SET_SH_REG calls `number`, or else that number.
std::string register_name(uint32_t number);

struct Nop : Fields {
  static constexpr const char* kName = "NOP";
  static constexpr uint32_t kOpcode = 0x10, kDwords = 1;
  using Fields::Fields;

  size_t length = number("dwords", dwords.size());
};

struct DispatchDirect : Fields {
  static constexpr const char* kName = "DISPATCH_DIRECT";
  static constexpr uint32_t kOpcode = 0x15, kDwords = 5;
  using Fields::Fields;

  std::array<uint32_t, 3> size = {number("x", field(1)), number("y", field(2)),
                                  number("z", field(3))};
  bool enabled = flag("enabled", 4, 0);
  bool partial_workgroups = flag("partial_workgroups", 4, 1);
  bool start_at_zero = flag("start_at_zero", 4, 2);
  bool in_work_items = flag("in_work_items", 4, 5);
  bool wave32 = flag("wave32", 4, 15);
};

struct WriteData : Fields {
  static constexpr const char* kName = "WRITE_DATA";
  static constexpr uint32_t kOpcode = 0x37, kDwords = 5;
  static constexpr uint32_t kL2 = 2, kMemory = 5;
  using Fields::Fields;

  uint32_t destination =
      choice("destination", field(1, 11, 8), {"register", "", "l2", "gds", "", "memory"});
  bool one_address = flag("one_address", 1, 16);
  uint64_t target = address("target", 2);
  Dwords values = data("data", 4);
};

struct WaitRegMem : Fields {
  static constexpr const char* kName = "WAIT_REG_MEM";
  static constexpr uint32_t kOpcode = 0x3c, kDwords = 7;
  static constexpr uint32_t kMemory = 1;
  using Fields::Fields;

  uint32_t space = choice("space", field(1, 5, 4), {"register", "memory"});
  uint32_t operation = number("operation", field(1, 7, 6));
  uint64_t source = address("address", 2);
  uint32_t mask = hex("mask", field(5));
  Comparison function = comparison("function", field(1, 2, 0));
  uint32_t reference = hex("reference", field(4));
};

struct IndirectBuffer : Fields {
  static constexpr const char* kName = "INDIRECT_BUFFER";
  static constexpr uint32_t kOpcode = 0x3f, kDwords = 4;
  using Fields::Fields;

  uint64_t start = hex("buffer", qword(dwords, 1) & 0xffff'ffff'fffc);
  uint32_t length = number("dwords", field(3, 19, 0));
  bool chain = flag("chain", 3, 20);
};

struct EventWrite : Fields {
  static constexpr const char* kName = "EVENT_WRITE";
  static constexpr uint32_t kOpcode = 0x46, kDwords = 2;
  using Fields::Fields;

  uint32_t event_type = hex("event_type", field(1, 5, 0));
  uint32_t event_index = number("event_index", field(1, 11, 8));
};

// It has one dword less on gfx8.
struct ReleaseMem : Fields {
  static constexpr const char* kName = "RELEASE_MEM";
  static constexpr uint32_t kOpcode = 0x49, kDwords = 7;
  enum Destination : uint32_t { kMemory, kL2 };
  enum Data : uint32_t { kNoData, kDword, kQword, kGpuClock, kPerformanceClock };
  enum Interrupt : uint32_t { kNever, kOnly, kAfterWrite, kWriteAlone, kWithContext };
  using Fields::Fields;

  uint32_t event_type = hex("event_type", field(1, 5, 0));
  uint32_t event_index = number("event_index", field(1, 11, 8));
  uint32_t cache_actions = hex("cache_actions", field(1) & 0x01ff'f000);
  uint32_t destination =
      choice("destination", field(2, 17, 16), {"memory", "l2", "write_pointer", "poll_mask"});
  uint32_t stores = choice("stores", field(2, 31, 29),
                           {"nothing", "dword", "qword", "gpu_clock", "performance_clock"});
  uint64_t target = address("target", 3);
  uint64_t value = hex("data", qword(dwords, 5));
  uint32_t interrupt = choice("interrupt", field(2, 26, 24),
                              {"never", "only", "after_write", "none", "with_context"});
  uint32_t event_id = number("event_id", field(dwords.size() > kDwords ? 7 : 5));
};

// gfx10 has moved the choice of caches to a further dword.
struct AcquireMem : Fields {
  static constexpr const char* kName = "ACQUIRE_MEM";
  static constexpr uint32_t kOpcode = 0x58, kDwords = 7;
  using Fields::Fields;

  uint32_t caches = hex("caches", dwords.size() > kDwords ? field(7, 18, 0) : field(1, 30, 0));
  uint64_t base = hex("base", (qword(dwords, 4) & 0xff'ffff'ffff'ffff) << 8);
  uint64_t bytes = hex("bytes", (qword(dwords, 2) & 0xff'ffff'ffff) << 8);
};

struct SetShReg : Fields {
  static constexpr const char* kName = "SET_SH_REG";
  static constexpr uint32_t kOpcode = 0x76, kDwords = 3;
  using Fields::Fields;

  uint32_t first = field(1, 15, 0);
  Dwords values = registers();

 private:
  Dwords registers() const {
    constexpr size_t kMostPrinted = 32;

    const Dwords rest = dwords.subspan(2);
    for (size_t index = 0; prints() && index < std::min(rest.size(), kMostPrinted); ++index)
      hex(register_name(first + index).c_str(), rest[index]);
    return rest;
  }
};

using Packets = PacketSet<SetShReg, DispatchDirect, ReleaseMem, AcquireMem, Nop, WriteData,
                          WaitRegMem, EventWrite, IndirectBuffer>;

// A type 2 packet is one dword of filler.
constexpr uint32_t opcode_of(uint32_t header) {
  return bits(header, 31, 30) == 2 ? Nop::kOpcode : bits(header, 15, 8);
}

// The length of a packet, or 0 if `header` is not that of a compute packet.
constexpr size_t dwords_of(uint32_t header) {
  constexpr uint32_t kHeaderOnly = 0x3fff;

  const uint32_t type = bits(header, 31, 30);
  const uint32_t count = bits(header, 29, 16);
  if (type < 2)
    return 0;
  return type == 2 || (opcode_of(header) == Nop::kOpcode && count == kHeaderOnly) ? 1 : count + 2;
}

}  // namespace kfdkit::engine::pm4_format
