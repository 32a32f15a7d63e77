// SPDX-License-Identifier: MIT
//
// Flat, global, scratch and buffer instructions. The encoding decides the kind of address.
#pragma once

#include "engine/isa/lower/data_format.h"

namespace kfdkit::isa {

struct VectorLoad {
  DataFormat format;
};
struct VectorStore {
  DataFormat format;
};
struct VectorAtomic {
  Op op;
};

// The rules for buffer instructions that convert the elements of the descriptor's format.
struct FormattedLoad {
  unsigned components;
  bool is_d16 = false;
};
struct FormattedStore {
  unsigned components;
  bool is_d16 = false;
};

void lower(const VectorLoad& rule, Builder& b, const Instruction& in);
void lower(const VectorStore& rule, Builder& b, const Instruction& in);
void lower(const VectorAtomic& rule, Builder& b, const Instruction& in);
void lower(const FormattedLoad& rule, Builder& b, const Instruction& in);
void lower(const FormattedStore& rule, Builder& b, const Instruction& in);

// An atomic of a memory instruction, scalar or vector, whose operands are the registers `data`. For
// a compare-and-swap they hold the new value first, and then the expected one.
ir::Access memory_atomic(Op op, const ir::Address& address, ir::Value data);
// How many registers those operands have.
unsigned atomic_data_dwords(Op op);

}  // namespace kfdkit::isa
