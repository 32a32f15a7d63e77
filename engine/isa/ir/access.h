// SPDX-License-Identifier: MIT
//
// The IR's memory access. Every load, store and atomic of every instruction, scalar or vector,
// becomes an Access node, and no other node touches memory. So a back end that checks or traces
// accesses has one place to do it.
#pragma once

#include <variant>

#include "engine/isa/ir/value.h"
#include "engine/isa/ops/buffer_descriptor.h"
#include "engine/isa/ops/operation.h"

namespace kfdkit::isa::ir {

// The kinds of address. With the first six, each active lane makes an access of its own.

// Memory, at base + offset + displacement.
struct GlobalAddress {
  Value base;    // Uniform, 64 bits. May be absent.
  Value offset;  // 32 bits if there is a base, else 64.
  i32 displacement = 0;
};

// LDS, private memory or other memory, according to the aperture that address + displacement is in.
struct FlatAddress {
  Value address;  // 64 bits.
  i32 displacement = 0;
  Value private_base;  // As in PrivateAddress.
};

// The lane's private (scratch) memory. In memory, the dwords of a wave's lanes are interleaved.
struct PrivateAddress {
  Value offset;
  i32 displacement = 0;
  Value private_base;  // Uniform, 64 bits: where the wave's private memory begins.
};

// The workgroup's LDS. Beyond its allocation, loads give zero and stores do nothing.
struct LdsAddress {
  Value offset;
  u32 displacement = 0;
  Value limit;  // Uniform: a further bound on the addresses. May be absent.
};

// A record of a buffer. Beyond the buffer's range, loads give zero and stores do nothing.
struct BufferAddress {
  Value descriptor;  // Four SGPRs.
  DescriptorRules rules;
  Value index;   // May be absent.
  Value offset;  // May be absent.
  Value scalar_offset;
  u32 displacement = 0;
  // The access moves one element of the descriptor's format, which may be less than Access::bytes.
  bool is_formatted = false;
};

// An element of an image, which may be less than Access::bytes unless the access is an atomic.
// Outside the image, loads give zero and stores do nothing.
struct ImageAddress {
  Value descriptor;  // Eight SGPRs.
  DescriptorRules rules;
  Value texel;  // Four dwords: x, y, z or the layer, and the mip level.
};

// With the last two, the wave makes one access, whatever EXEC is, and the data is uniform.

// Memory, at base + offset + displacement. Each of the three loses its low two bits first.
struct ScalarAddress {
  Value base;  // Two SGPRs with an address, or four with a buffer descriptor.
  Value offset;
  i32 displacement = 0;

  bool is_buffer() const { return base.dwords == 4; }
};

struct ScalarLdsAddress {
  Value offset;
};

using Address = std::variant<GlobalAddress, FlatAddress, PrivateAddress, LdsAddress, BufferAddress,
                             ImageAddress, ScalarAddress, ScalarLdsAddress>;

struct Access {
  enum class Kind : uint8_t { kLoad, kStore, kAtomic };

  bool is_scalar() const {
    return std::holds_alternative<ScalarAddress>(address) ||
           std::holds_alternative<ScalarLdsAddress>(address);
  }

  Kind kind;
  uint8_t bytes;  // For each lane. A load of less than a dword is zero-extended.
  Address address;
  // What a load reads, or the old value of an atomic. An atomic need not have one.
  Value result = {};
  // What a store writes, or the arguments of an atomic's operation that follow the old value.
  std::array<Value, 2> data = {};
  Op op = {};  // Of an atomic.
  // The access bypasses the caches to see what others have written, as an atomic load does. So it
  // must not overtake earlier stores, and it may be part of a spin loop.
  bool is_coherent = false;
};

}  // namespace kfdkit::isa::ir
