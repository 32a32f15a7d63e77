// SPDX-License-Identifier: MIT
#pragma once

#include <span>
#include <vector>

#include "engine/isa/ir/node.h"

namespace kfdkit::isa::ir {

// The IR of a straight run of machine instructions. A wave enters it at the first instruction, and
// afterwards goes on at end(), unless the last node sends it elsewhere.
struct Block {
  struct Instruction {
    unsigned first_word;  // An index into `words`.
    unsigned first_node;  // An index into `nodes`.
    unsigned node_count;  // Zero for an instruction without an effect, such as s_nop.
  };

  u64 end() const { return address + words.size() * sizeof(u32); }
  std::span<const Node> nodes_of(const Instruction& instruction) const {
    return std::span(nodes).subspan(instruction.first_node, instruction.node_count);
  }

  u64 address = 0;
  unsigned lanes = kLanes;  // 32 or 64. A lane mask has as many bits.
  std::vector<u32> words;   // The machine code.
  std::vector<Instruction> instructions;
  std::vector<Node> nodes;
};

}  // namespace kfdkit::isa::ir
