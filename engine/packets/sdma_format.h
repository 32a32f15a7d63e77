// SPDX-License-Identifier: MIT
//
// The layouts of SDMA packets. fields.h explains the notation.
#pragma once

#include <kfdkit/gpu_targets.h>

#include "engine/packets/fields.h"

namespace kfdkit::engine::sdma {

// The low half of a packet's header.
constexpr uint32_t operation(uint32_t opcode, uint32_t sub_opcode = 0) {
  return sub_opcode << 8 | opcode;
}
constexpr uint32_t operation_of(uint32_t header) { return bits(header, 15, 0); }

class Packet : public Fields {
 public:
  Packet(Dwords packet, const kfdkit_sdma_format& format, std::string* text = nullptr)
      : Fields(packet, text), format_(format) {}

  // How many dwords follow the first kDwords, which are in `start`.
  static size_t extra_dwords(Dwords /*start*/, const kfdkit_sdma_format&) { return 0; }

 protected:
  uint32_t byte_count(const char* name, size_t dword) const {
    return number(name, field(dword, format_.byte_count_bits - 1) + format_.count_bias);
  }
  // The selectors that swap the bytes of a copy's target and source.
  uint32_t swaps(size_t dword) const { return hex("swap", field(dword) & 0x0303'0000); }

  const kfdkit_sdma_format& format_;
};

struct Nop : Packet {
  static constexpr const char* kName = "NOP";
  static constexpr uint32_t kOpcode = operation(0), kDwords = 1;
  using Packet::Packet;

  static size_t extra_dwords(Dwords start, const kfdkit_sdma_format&) {
    return bits(start[0], 29, 16);
  }

  size_t length = number("dwords", dwords.size());
};

struct CopyLinear : Packet {
  static constexpr const char* kName = "COPY_LINEAR";
  static constexpr uint32_t kOpcode = operation(1), kDwords = 7;
  using Packet::Packet;

  // A broadcast has a second target.
  static size_t extra_dwords(Dwords start, const kfdkit_sdma_format&) {
    return bit(start[0], 27) ? 2 : 0;
  }

  uint32_t bytes = byte_count("bytes", 1);
  uint64_t source = address("source", 3);
  uint64_t target = address("target", 5);
  bool broadcast = dwords.size() > kDwords;
  uint64_t second_target = broadcast ? address("second_target", 7) : 0;
  uint32_t swap = swaps(2);
};

struct CopyRectangle : Packet {
  static constexpr const char* kName = "COPY_RECTANGLE";
  static constexpr uint32_t kOpcode = operation(1, 4), kDwords = 13;
  using Packet::Packet;

  // One side of the copy. All but `base` count elements.
  struct Surface {
    uint64_t base, x, y, z, pitch, slice;
  };

  uint64_t element_bytes = number("element_bytes", uint64_t{1} << field(0, 31, 29));
  Surface source = surface("source", 1);
  Surface target = surface("target", 6);
  uint32_t width = number("width", field(11, 13, 0) + 1);
  uint32_t height = number("height", field(11, 29, 16) + 1);
  uint32_t depth = number("depth", field(12, format_.depth_bits - 1) + 1);
  uint32_t swap = swaps(12);

 private:
  Surface surface(const char* name, size_t first) const {
    return {address(name, first),
            number("x", field(first + 2, 13, 0)),
            number("y", field(first + 2, 29, 16)),
            number("z", field(first + 3, format_.depth_bits - 1)),
            number("pitch", field(first + 3, format_.last_pitch_bit, format_.first_pitch_bit) + 1),
            number("slice", field(first + 4, 27, 0) + 1)};
  }
};

struct WriteLinear : Packet {
  static constexpr const char* kName = "WRITE";
  static constexpr uint32_t kOpcode = operation(2), kDwords = 4;
  using Packet::Packet;

  static size_t extra_dwords(Dwords start, const kfdkit_sdma_format& format) {
    return bits(start[3], format.dword_count_bits - 1, 0) + format.count_bias;
  }

  uint64_t target = address("target", 1);
  Dwords values = data("data", 4);
};

struct Fence : Packet {
  static constexpr const char* kName = "FENCE";
  static constexpr uint32_t kOpcode = operation(5), kDwords = 4;
  using Packet::Packet;

  uint64_t target = address("target", 1);
  Dwords values = data("data", 3);
};

struct Trap : Packet {
  static constexpr const char* kName = "TRAP";
  static constexpr uint32_t kOpcode = operation(6), kDwords = 2;
  using Packet::Packet;

  uint32_t event_id = number("event_id", field(1, 27, 0));
};

struct Poll : Packet {
  static constexpr const char* kName = "POLL_REGMEM";
  static constexpr uint32_t kOpcode = operation(8), kDwords = 6;
  using Packet::Packet;

  bool memory = flag("memory", 0, 31);
  uint64_t source = address("address", 1);
  uint32_t mask = hex("mask", field(4));
  Comparison function = comparison("function", field(0, 30, 28));
  uint32_t reference = hex("reference", field(3));
};

struct Atomic : Packet {
  static constexpr const char* kName = "ATOMIC";
  static constexpr uint32_t kOpcode = operation(10), kDwords = 8;
  static constexpr uint32_t kAdd32 = 15, kAdd64 = 47;
  using Packet::Packet;

  uint32_t function = number("operation", field(0, 31, 25));
  uint64_t target = address("target", 1);
  uint64_t operand = hex("operand", qword(dwords, 3));
};

struct Fill : Packet {
  static constexpr const char* kName = "CONST_FILL";
  static constexpr uint32_t kOpcode = operation(11), kDwords = 5;
  static constexpr uint32_t kByte = 0, kDword = 2;
  using Packet::Packet;

  uint32_t bytes = byte_count("bytes", 4);
  uint64_t target = address("target", 1);
  uint32_t element = choice("element", field(0, 31, 30), {"byte", "", "dword"});
  uint32_t value = hex("data", field(3));
};

struct Timestamp : Packet {
  static constexpr const char* kName = "TIMESTAMP";
  static constexpr uint32_t kOpcode = operation(13, 2), kDwords = 3;
  using Packet::Packet;

  uint64_t target = address("target", 1);
};

struct CacheControl : Packet {
  static constexpr const char* kName = "GCR";
  static constexpr uint32_t kOpcode = operation(17, 1), kDwords = 5;
  using Packet::Packet;

  uint64_t base = hex("base", qword(dwords, 1) & 0xffff'ffff'ff80);
  uint64_t limit = hex("limit", qword(dwords, 3) & 0xffff'ffff'ff80);
  uint32_t control = hex("control", field(3, 2, 0) << 16 | field(2, 31, 16));
};

using Packets = PacketSet<CopyLinear, Fence, Trap, Atomic, Poll, Nop, CopyRectangle, WriteLinear,
                          Fill, Timestamp, CacheControl>;

}  // namespace kfdkit::engine::sdma
