// SPDX-License-Identifier: MIT
#include "engine/isa/run/code_cache.h"

#include <fmt/format.h>

#include <cstring>

namespace kfdkit::isa {
namespace {

constexpr unsigned kMaxBlockInstructions = 256;
constexpr size_t kMaxCacheBytes = 32 << 20;  // Then it starts again, empty.

size_t footprint(const Block& block) {
  constexpr size_t kBookkeeping = 192 + sizeof(Block);
  return kBookkeeping + block.steps.size() * sizeof(Step) + block.words.size() * sizeof(u32);
}

}  // namespace

void CodeCache::begin_dispatch() {
  const std::lock_guard lock(mutex_);
  used_.reset();
  distrust();
}

std::shared_ptr<const Block> CodeCache::find(u64 address, Mode mode, bool wave32,
                                             const RegisterAllocation& allocation) {
  const std::lock_guard lock(mutex_);
  const Key key = {address, mode.bits, wave32, allocation};
  const u64 now = epoch();
  if (const auto found = entries_.find(key); found != entries_.end()) {
    Entry& entry = found->second;
    if (entry.epoch == now || matches_memory(*entry.block)) {
      note_registers(*entry.block, allocation);
      entry.epoch = now;
      return entry.block;
    }
    bytes_ -= footprint(*entry.block);
    entries_.erase(found);
  }

  auto block = std::make_shared<const Block>(
      translate(address, {target_, repertoire_.host(), mode, wave32}, allocation));
  note_registers(*block, allocation);
  if (bytes_ > kMaxCacheBytes) {
    entries_.clear();
    bytes_ = 0;
  }
  entries_[key] = {block, now};
  bytes_ += footprint(*block);
  return block;
}

RegisterSet CodeCache::used_registers() {
  const std::lock_guard lock(mutex_);
  return used_;
}

std::string CodeCache::describe(u64 address, std::span<const u32> words) const {
  words = words.first(std::min<size_t>(words.size(), instruction_words(target_, words)));
  const std::optional<Instruction> in = decode(target_, words);
  return fmt::format("{} [{:08x}] at {:#x}", in ? in->opcode->name : "unknown instruction",
                     fmt::join(words, " "), address);
}

void CodeCache::note_registers(const Block& block, const RegisterAllocation& allocation) {
  const RegisterSet used = used_ | block.registers;
  if (used == used_)
    return;
  if (const std::optional<std::string> overlap = allocation.find_overlap(used))
    throw ShaderError(ShaderError::Kind::kBadDispatch, block.address,
                      fmt::format("{} code at {:#x}: {}", target_.name, block.address, *overlap));
  used_ = used;
}

bool CodeCache::matches_memory(const Block& block) {
  const size_t bytes = block.words.size() * sizeof(u32);
  bool same = false;
  try {
    memory_.require_executable(block.address, bytes);
    memory_.guarded(
        [&] { same = std::memcmp(memory_.host(block.address), block.words.data(), bytes) == 0; });
  } catch (const MemoryFault&) {
    return false;
  }
  return same;
}

std::vector<u32> CodeCache::fetch(u64 address) {
  std::vector<u32> words;
  try {
    do
      words.push_back(memory_.read<u32>(address + 4 * words.size()));
    while (words.size() < instruction_words(target_, words));
    memory_.require_executable(address, words.size() * sizeof(u32));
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
bool CodeCache::append(Block& block, const Variant& variant, const RegisterAllocation& allocation) {
  const std::vector<u32> words = fetch(block.end);
  const size_t steps = block.steps.size();
  const auto fail = [&](ShaderError::Kind kind, std::string_view reason) {
    block.steps.resize(steps);
    return ShaderError(kind, block.end,
                       fmt::format("{} {}: {}", target_.name, describe(block.end, words), reason));
  };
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
    for (const unsigned code : builder.named_registers()) {
      if (allocation.has(code))
        block.registers.set(code);
      else if (allocation.is_enforced())
        throw fail(ShaderError::Kind::kBadDispatch, allocation.describe_missing(code));
      else
        builder.treat_as_missing(code);
    }
    block.words.insert(block.words.end(), words.begin(), words.end());
    block.end += 4 * words.size();
    ++block.instructions;
    return builder.finish();
  } catch (const WaveError& error) {
    throw fail(error.kind, error.reason);
  }
}

Block CodeCache::translate(u64 address, const Variant& variant,
                           const RegisterAllocation& allocation) {
  Block block;
  block.address = block.end = address;
  try {
    while (!append(block, variant, allocation) && block.instructions < kMaxBlockInstructions) {
    }
  } catch (const ShaderError&) {
    if (block.instructions == 0)
      throw;
  }
  block.steps.shrink_to_fit();
  return block;
}

}  // namespace kfdkit::isa
