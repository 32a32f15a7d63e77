// SPDX-License-Identifier: MIT
//
// Lowered code. A block is a straight run of instructions, found by its address and by the mode in
// which a wave enters it. It stops short of an instruction that cannot be fetched or lowered, so
// that the error is raised only when a wave gets there. Registers are checked against the
// dispatch's allocation here too, which costs nothing while a block runs.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "engine/isa/lower/repertoire.h"

namespace kfdkit::isa {

struct Block {
  u64 address = 0;
  u64 end = 0;
  unsigned instructions = 0;
  std::vector<Step> steps;
  std::vector<u32> words;
  RegisterSet registers;  // Those that its instructions name.
};

// One queue's blocks. Thread-safe.
class CodeCache {
 public:
  CodeCache(const Target& target, const Repertoire& repertoire, AddressSpace& memory)
      : target_(target), repertoire_(repertoire), memory_(memory) {}

  void begin_dispatch();
  // From now on, each block is compared with memory before it is handed out again.
  void distrust() { epoch_.fetch_add(1, std::memory_order_relaxed); }
  // A block may be reused without asking for as long as this stays the same.
  u64 epoch() const { return epoch_.load(std::memory_order_relaxed); }

  // Throws ShaderError.
  std::shared_ptr<const Block> find(u64 address, Mode mode, bool wave32,
                                    const RegisterAllocation& allocation);

  // The registers that the blocks which this dispatch has reached name.
  RegisterSet used_registers();

  // Names the instruction that begins with `words`, for an error message.
  std::string describe(u64 address, std::span<const u32> words) const;

 private:
  using Key = std::tuple<u64, u32, bool, RegisterAllocation>;
  struct Entry {
    std::shared_ptr<const Block> block;
    u64 epoch = 0;
  };

  bool matches_memory(const Block& block);
  std::vector<u32> fetch(u64 address);
  bool append(Block& block, const Variant& variant, const RegisterAllocation& allocation);
  Block translate(u64 address, const Variant& variant, const RegisterAllocation& allocation);
  void note_registers(const Block& block, const RegisterAllocation& allocation);

  const Target& target_;
  const Repertoire& repertoire_;
  AddressSpace& memory_;
  std::atomic<u64> epoch_ = 1;

  std::mutex mutex_;  // Guards the rest. The address space's lock is taken under it.
  std::map<Key, Entry> entries_;
  size_t bytes_ = 0;
  RegisterSet used_;  // By the blocks that this dispatch has reached.
};

}  // namespace kfdkit::isa
