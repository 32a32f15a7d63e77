// SPDX-License-Identifier: MIT
#include "engine/isa/lower/block.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/isa/decode/decoder.h"
#include "engine/isa/lower/rules.h"

namespace kfdkit::isa {
namespace {

constexpr unsigned kMaxBlockInstructions = 256;

std::vector<u32> fetch_instruction(AddressSpace& memory, const Target& target, u64 address) {
  std::vector<u32> words;
  try {
    do
      words.push_back(memory.read<u32>(address + 4 * words.size()));
    while (words.size() < instruction_words(target, words));
    memory.require_executable(address, words.size() * sizeof(u32));
  } catch (const MemoryFault& fault) {
    const MemoryFault cause(fault.address, MemoryFault::Access::kExecute, fault.out_of_memory);
    ShaderError error(ShaderError::Kind::kMemoryFault, address,
                      fmt::format("instruction at {:#x}: {}", address, cause.what()));
    error.fault = cause;
    throw ShaderError(error);
  }
  return words;
}

bool has_lds_access(std::span<const ir::Node> nodes, ir::Access::Kind kind) {
  return std::ranges::any_of(nodes, [kind](const ir::Node& node) {
    const auto* access = std::get_if<ir::Access>(&node);
    return access && access->kind == kind &&
           std::holds_alternative<ir::LdsAddress>(access->address);
  });
}

// Adds the instruction with these words, or returns false if it must start a block of its own.
// Then, and if this throws, the block is as it was before.
bool append(LoweredBlock& block, std::span<const u32> words, const LoweringContext& context,
            const RegisterAllocation& allocation) {
  std::vector<ir::Node>& nodes = block.ir.nodes;
  const unsigned first_node = nodes.size();
  const u64 address = block.ir.end();
  const auto fail = [&](ShaderError::Kind kind, std::string_view reason) {
    nodes.resize(first_node);
    return ShaderError(kind, address,
                       fmt::format("{} {}: {}", context.target.name,
                                   describe_instruction(context.target, address, words), reason));
  };

  Builder builder(context, address, nodes);
  try {
    const std::optional<Instruction> in = decode(context.target, words);
    if (!in)
      refuse("not an instruction of this target");
    lower_instruction(builder, *in);
  } catch (const Refusal& refusal) {
    throw fail(ShaderError::Kind::kIllegalInstruction, refusal.reason);
  }

  if (has_lds_access(std::span(nodes).subspan(first_node), ir::Access::Kind::kStore) &&
      has_lds_access(std::span(nodes).first(first_node), ir::Access::Kind::kLoad)) {
    nodes.resize(first_node);
    return false;
  }

  RegisterSet registers;
  for (const unsigned code : builder.named_registers()) {
    if (allocation.has(code))
      registers.set(code);
    else if (allocation.is_enforced())
      throw fail(ShaderError::Kind::kBadDispatch, allocation.describe_missing(code));
    else
      builder.treat_as_missing(code);
  }
  builder.finish();

  block.registers |= registers;
  block.ir.instructions.push_back({static_cast<unsigned>(block.ir.words.size()), first_node,
                                   static_cast<unsigned>(nodes.size() - first_node)});
  block.ir.words.insert(block.ir.words.end(), words.begin(), words.end());
  return true;
}

bool is_complete(const ir::Block& block) {
  return block.instructions.size() == kMaxBlockInstructions ||
         (!block.nodes.empty() && ir::ends_block(block.nodes.back()));
}

}  // namespace

LoweredBlock lower_block(AddressSpace& memory, u64 address, const LoweringContext& context,
                         const RegisterAllocation& allocation) {
  LoweredBlock block;
  block.ir.address = address;
  block.ir.lanes = context.lanes;
  try {
    while (!is_complete(block.ir)) {
      const std::vector<u32> words = fetch_instruction(memory, context.target, block.ir.end());
      if (!append(block, words, context, allocation))
        break;
    }
  } catch (const ShaderError&) {
    if (block.ir.instructions.empty())
      throw;
  }
  return block;
}

}  // namespace kfdkit::isa
