// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/isa/decode/family.h"

namespace kfdkit::isa {

// An emulated target of <kfdkit/gpu_targets.h>, with an index of its opcodes.
class Target {
 public:
  explicit Target(const kfdkit_target& facts);

  // `trait` is one of KFDKIT_ISA_*.
  bool has(uint64_t trait) const { return (facts.emulation->isa_traits & trait) != 0; }

  // Returns null if the number means nothing on this target.
  const Opcode* find(Encoding encoding, unsigned number) const;
  std::vector<const Opcode*> opcodes() const;

  const kfdkit_target& facts;
  const std::string_view name;
  const Family& family;

 private:
  std::array<std::vector<const Opcode*>, kEncodings> by_number_;
};

// Every target that the shader core emulates.
std::span<const Target> targets();

// Throws std::invalid_argument if the shader core does not emulate that target.
const Target& find_target(uint32_t gfx_target_version);

}  // namespace kfdkit::isa
