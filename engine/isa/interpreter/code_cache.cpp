// SPDX-License-Identifier: MIT
#include "engine/isa/interpreter/code_cache.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "engine/isa/interpreter/bind/block.h"
#include "engine/isa/lower/block.h"

namespace kfdkit::isa {
namespace {

constexpr size_t kMaxCacheBytes = 32 << 20;  // A cache that grows beyond this is emptied.

size_t footprint(const Block& block) {
  constexpr size_t kBookkeeping = 192 + sizeof(Block);
  return kBookkeeping + block.steps.list.size() * sizeof(Step) +
         std::ranges::distance(block.steps.kept_nodes) * sizeof(ir::Node) +
         block.words.size() * sizeof(u32);
}

// Whether another wave could see what the node writes.
bool is_visible_write(const ir::Node& node) {
  const auto* access = std::get_if<ir::Access>(&node);
  return access && access->kind != ir::Access::Kind::kLoad &&
         !std::holds_alternative<ir::PrivateAddress>(access->address);
}

}  // namespace

void CodeCache::begin_dispatch() {
  const MutexLock lock(mutex_);
  used_.reset();
  epoch_.advance();
}

std::shared_ptr<const Block> CodeCache::find(u64 address, Mode mode, unsigned lanes,
                                             const RegisterAllocation& allocation) {
  const MutexLock lock(mutex_);
  const Key key = {address, mode.bits, lanes, allocation};
  const u64 now = epoch_.current();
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

  const auto [ir, registers] = lower_block(memory_, address, {target_, mode, lanes}, allocation);
  auto block = std::make_shared<const Block>(
      Block{.address = address,
            .end = ir.end(),
            .instructions = static_cast<unsigned>(ir.instructions.size()),
            .writes_memory = std::ranges::any_of(ir.nodes, is_visible_write),
            .steps = bind_block(ir, host_),
            .words = ir.words,
            .registers = registers});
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
  const MutexLock lock(mutex_);
  return used_;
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

}  // namespace kfdkit::isa
