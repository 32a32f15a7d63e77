// SPDX-License-Identifier: MIT
//
// The handlers that use the host's vector instructions. Their sources are compiled once for each
// host path, into a namespace of that path's name. Every path gives the same bits.
#pragma once

#include <span>

#include "engine/isa/interpreter/machine/step.h"

namespace kfdkit::isa {

// A handler for `op` that takes one source from Step::scalar[0]. Without it, a uniform source needs
// a step of its own that copies it to every lane of a row.
struct ScalarForm {
  Op op;
  size_t source;
  Handler run;
};

// In these handlers, a LaneBit argument comes from the lane mask in Step::scalar[1].
struct VectorAluHandlers {
  std::span<const Handler> operations;  // By Op. Null for an operation that does not vectorise.
  std::span<const ScalarForm> scalar_forms;
  Handler splat;  // Copies scalar[0] to every lane.
  // kAddCarryOut and then kAddWithCarry, as one 64-bit addition. src has both low halves and then
  // both high ones. The second handler takes the first low half from scalar[0].
  Handler add_pair;
  Handler add_pair_to_scalar;
};

// Each handler finds the addresses for one kind of ir::Address, from src[0] and the displacement,
// and passes them to Step::transfer.
struct VectorMemoryHandlers {
  std::span<const Transfer> loads;  // One of each size.
  std::span<const Transfer> stores;
  Handler global;   // src[0] has 64 bits.
  Handler based;    // src[0] has 32 bits, and scalar[0] is the base.
  Handler flat;     // src[0] has 64 bits, and scalar[0] is the base of private memory.
  Handler scratch;  // scalar[0] is the base of private memory.
  Handler lds;      // scalar[0] is the limit.
  // src[0] is the index and src[3] the offset. scalar[0] is the descriptor and scalar[1] the scalar
  // offset. These two need the node.
  Handler buffer;
  Handler formatted_buffer;
  Handler image;  // src[0] is the texel, and scalar[0] the descriptor. It needs the node.
};

struct HostHandlers {
  const VectorAluHandlers& alu;
  const VectorMemoryHandlers& memory;
  Handler matrix_multiply_add;  // A uniform C is in scalar[0]. It needs the node.
};

#define KFDKIT_DECLARE_HOST_PATH(path)                    \
  namespace path {                                        \
  const VectorAluHandlers& vector_alu();                  \
  const VectorMemoryHandlers& vector_memory();            \
  void matrix_multiply_add(Wave& wave, const Step& step); \
  }
KFDKIT_DECLARE_HOST_PATH(portable)
KFDKIT_DECLARE_HOST_PATH(avx2)
KFDKIT_DECLARE_HOST_PATH(avx512)
#undef KFDKIT_DECLARE_HOST_PATH

}  // namespace kfdkit::isa
