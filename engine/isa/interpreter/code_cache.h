// SPDX-License-Identifier: MIT
//
// Code is decoded, lowered and bound once, and then found again by its address and by the state in
// which a wave enters it.
#pragma once

#include <map>
#include <memory>

#include "common/mutex.h"
#include "engine/isa/interpreter/bind/step_writer.h"
#include "engine/isa/interpreter/machine/wave.h"

namespace kfdkit::isa {

// An ir::Block, ready to run.
struct Block {
  u64 address;
  u64 end;
  unsigned instructions;
  bool writes_memory;  // Other than private memory, which no other wave reads.
  Steps steps;
  std::vector<u32> words;  // The machine code.
  RegisterSet registers;   // Those that its instructions name.
};

// One queue's blocks. Thread-safe.
class CodeCache {
 public:
  CodeCache(const Target& target, const HostHandlers& host, AddressSpace& memory)
      : target_(target), host_(host), memory_(memory) {}

  void begin_dispatch() EXCLUDES(mutex_);
  // A caller may reuse a block without asking for it again, for as long as the epoch lasts.
  CodeEpoch& epoch() { return epoch_; }

  // Throws ShaderError.
  std::shared_ptr<const Block> find(u64 address, Mode mode, unsigned lanes,
                                    const RegisterAllocation& allocation) EXCLUDES(mutex_);

  // The registers named by the blocks that this dispatch has reached.
  RegisterSet used_registers() EXCLUDES(mutex_);

 private:
  using Key = std::tuple<u64, u32, unsigned, RegisterAllocation>;
  struct Entry {
    std::shared_ptr<const Block> block;
    u64 epoch = 0;  // When the block was last compared with memory.
  };

  bool matches_memory(const Block& block);
  void note_registers(const Block& block, const RegisterAllocation& allocation) REQUIRES(mutex_);

  const Target& target_;
  const HostHandlers host_;
  AddressSpace& memory_;
  CodeEpoch epoch_;

  Mutex mutex_;  // The address space's lock is taken under it.
  std::map<Key, Entry> entries_ GUARDED_BY(mutex_);
  size_t bytes_ GUARDED_BY(mutex_) = 0;
  RegisterSet used_ GUARDED_BY(mutex_);
};

}  // namespace kfdkit::isa
