// SPDX-License-Identifier: MIT
#include "engine/isa/interpreter/bind/block.h"

#include "engine/isa/interpreter/bind/nodes.h"

namespace kfdkit::isa {

Steps bind_block(const ir::Block& block, const HostHandlers& host) {
  StepWriter out(host, block.lanes);
  for (auto next = block.instructions.begin(); next != block.instructions.end();) {
    const ir::Block::Instruction& instruction = *next++;
    const std::span<const ir::Node> nodes = block.nodes_of(instruction);
    out.begin_instruction(instruction.first_word,
                          block.address + instruction.first_word * sizeof(u32));

    // An addition cannot fail, so no error will have to name the instruction that gets no step.
    if (nodes.size() == 1 && next != block.instructions.end() && next->node_count == 1 &&
        bind_as_64_bit_addition(out, nodes.front(), block.nodes_of(*next).front())) {
      ++next;
      continue;
    }
    for (const ir::Node& node : nodes)
      std::visit([&](const auto& chosen) { isa::bind(out, chosen); }, node);
  }
  return out.finish();
}

}  // namespace kfdkit::isa
