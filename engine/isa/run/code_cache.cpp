// SPDX-License-Identifier: MIT
#include "engine/isa/run/code_cache.h"

#include <fmt/format.h>

namespace kfdkit::isa {
namespace {

constexpr unsigned kMaxBlockInstructions = 256;
constexpr size_t kMaxCacheBytes = 32 << 20;  // Then it starts again, empty.

size_t footprint(const Block& block) {
  constexpr size_t kBookkeeping = 256;
  return kBookkeeping + block.steps.size() * sizeof(Step) + block.words.size() * sizeof(u32);
}

}  // namespace

std::shared_ptr<const Block> CodeCache::find(u64 address, Mode mode, bool wave32) {
  const std::lock_guard lock(mutex_);
  const Key key = {address, mode.bits, wave32};
  const u64 now = epoch();
  if (const auto found = entries_.find(key); found != entries_.end()) {
    Entry& entry = found->second;
    if (entry.epoch == now || matches_memory(*entry.block)) {
      entry.epoch = now;
      return entry.block;
    }
    bytes_ -= footprint(*entry.block);
    entries_.erase(found);
  }

  auto block = std::make_shared<const Block>(
      translate(address, {target_, repertoire_.host(), mode, wave32}));
  if (bytes_ > kMaxCacheBytes) {
    entries_.clear();
    bytes_ = 0;
  }
  entries_[key] = {block, now};
  bytes_ += footprint(*block);
  return block;
}

std::string CodeCache::describe(u64 address, std::span<const u32> words) const {
  words = words.first(std::min<size_t>(words.size(), instruction_words(target_, words)));
  const std::optional<Instruction> in = decode(target_, words);
  return fmt::format("{} [{:08x}] at {:#x}", in ? in->opcode->name : "unknown instruction",
                     fmt::join(words, " "), address);
}

bool CodeCache::matches_memory(const Block& block) {
  std::vector<u32> words(block.words.size());
  try {
    memory_.read(block.address, words.data(), words.size() * sizeof(u32));
  } catch (const MemoryFault&) {
    return false;
  }
  return words == block.words;
}

std::vector<u32> CodeCache::fetch(u64 address) {
  std::vector<u32> words;
  try {
    do
      words.push_back(memory_.read<u32>(address + 4 * words.size()));
    while (words.size() < instruction_words(target_, words));
  } catch (const MemoryFault& fault) {
    const MemoryFault cause(fault.address, MemoryFault::Access::kExecute, fault.out_of_memory);
    ShaderError error(ShaderError::Kind::kMemoryFault, address,
                      fmt::format("instruction at {:#x}: {}", address, cause.what()));
    error.fault = cause;
    throw ShaderError(error);
  }
  return words;
}

// Returns whether the block ends with this instruction.
bool CodeCache::append(Block& block, const Variant& variant) {
  const std::vector<u32> words = fetch(block.end);
  const size_t steps = block.steps.size();
  try {
    const std::optional<Instruction> in = decode(target_, words);
    if (!in)
      refuse("not an instruction of this target");
    const Lowering* lowering = repertoire_.find(*in->opcode);
    if (!lowering)
      refuse("not implemented");
    if (variant.mode.has(Mode::kSkipVector))
      refuse("VSKIP mode is not supported");

    Builder builder(variant, block.steps, block.end, block.words.size());
    (*lowering)(builder, *in);
    block.words.insert(block.words.end(), words.begin(), words.end());
    block.end += 4 * words.size();
    ++block.instructions;
    return builder.finish();
  } catch (const WaveError& error) {
    block.steps.resize(steps);
    throw ShaderError(
        error.kind, block.end,
        fmt::format("{} {}: {}", target_.name, describe(block.end, words), error.reason));
  }
}

Block CodeCache::translate(u64 address, const Variant& variant) {
  Block block;
  block.address = block.end = address;
  try {
    while (!append(block, variant) && block.instructions < kMaxBlockInstructions) {
    }
  } catch (const ShaderError&) {
    if (block.instructions == 0)
      throw;
  }
  block.steps.shrink_to_fit();
  return block;
}

}  // namespace kfdkit::isa
