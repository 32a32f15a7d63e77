// SPDX-License-Identifier: MIT
//
// The interpreter's form of code. Each IR node becomes one step or a few, and a step is a host
// function (its handler) together with the operands that the function needs. The IR has been
// verified, so handlers index registers without checking.
//
// Handlers run inside AddressSpace::guarded(), which leaves by longjmp on a fault. So a handler
// must not hold a lock, or an object with a destructor, while it touches GPU memory.
#pragma once

#include <array>

#include "engine/isa/ir/node.h"
#include "engine/isa/wave_state.h"

namespace kfdkit::isa {

struct Wave;
struct Step;

using Handler = void (*)(Wave&, const Step&);

// A uniform operand, whose value is sgprs[index] | constant. A register has the constant 0, and a
// constant has the register sgpr::kZero, so that reading either takes no branch.
struct Scalar {
  unsigned index = sgpr::kZero;
  u64 constant = 0;
};

// The lanes of a memory access that fall into one stretch of host memory. All are in bounds.
struct Reach {
  std::byte* base;
  const Row& offsets;
  u32 displacement;  // Added to each offset, modulo 2^32.
  u64 lanes;
  unsigned part = 0;  // The number of dwords of the data to skip, for an access that is split.
};

// The second half of a memory access: moving the data, once the step's handler has found the
// addresses. Data comes from Step::src[1] and src[2], and a result goes to Step::dst.
struct Transfer {
  using Kind = ir::Access::Kind;
  using Function = void (*)(Wave&, const Step&, const Reach&);

  Kind kind;
  u32 bytes;  // For each lane.
  Function global;
  Function local;  // For LDS, which no other thread sees.
  // A faster form for a whole wave whose lanes follow each other in memory. May be null.
  void (*block)(Wave&, const Step&, std::byte*) = nullptr;
};

struct Step {
  // The IR node, for a handler that needs more of it than the operands below.
  template <class Node>
  const Node& node() const {
    return *std::get_if<Node>(kept_node);
  }

  Handler run = nullptr;
  unsigned dst = 0;  // The first row of a vector result.
  // The first row of each vector source. For an Immediate argument of an operation, its value.
  std::array<unsigned, kMaxArguments> src = {};
  unsigned sdst = 0;        // The first scalar register of a uniform result, or of a lane mask.
  unsigned dst_high = 0;    // The row of the upper half of a joined 64-bit addition.
  u32 displacement = 0;     // A constant that is added to an address.
  unsigned lanes = kLanes;  // The size of the wave.
  uint16_t word = 0;        // Where the step's instruction begins in its block.
  bool inverts_flag = false;
  // Lanes that the step may write although they are inactive. If these and the active lanes make
  // a whole row, the handler stores it in place, without a mask.
  u64 forced = 0;
  std::array<Scalar, 2> scalar = {};  // The uniform sources.
  const Transfer* transfer = nullptr;
  const ir::Node* kept_node = nullptr;
};

}  // namespace kfdkit::isa
