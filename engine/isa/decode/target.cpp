// SPDX-License-Identifier: MIT
#include "engine/isa/decode/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "common/gfx.h"

namespace kfdkit::isa {

Target::Target(const kfdkit_target& facts)
    : facts(facts), name(facts.name), family(find_family(facts.emulation->encoding)) {
  const kfdkit_emulation& emulation = *facts.emulation;
  for (const Opcode& opcode : family.opcodes) {
    const Opcode::Details& details = opcode.details;
    if ((details.only_on != KFDKIT_ENCODING_NONE && details.only_on != emulation.encoding) ||
        (details.group & ~emulation.opcode_groups) != 0)
      continue;
    if (const Opcode* other = find(opcode.encoding, opcode.number))
      throw std::logic_error(
          fmt::format("on {}, {} and {} have the same number", name, other->name, opcode.name));
    std::vector<const Opcode*>& table = by_number_[static_cast<size_t>(opcode.encoding)];
    table.resize(std::max<size_t>(table.size(), opcode.number + 1));
    table[opcode.number] = &opcode;
  }
}

const Opcode* Target::find(Encoding encoding, unsigned number) const {
  const std::vector<const Opcode*>& table = by_number_[static_cast<size_t>(encoding)];
  return number < table.size() ? table[number] : nullptr;
}

std::vector<const Opcode*> Target::opcodes() const {
  std::vector<const Opcode*> all;
  for (const std::vector<const Opcode*>& table : by_number_)
    std::ranges::remove_copy(table, std::back_inserter(all), nullptr);
  return all;
}

std::span<const Target> targets() {
  static const std::vector<Target> all = [] {
    std::vector<Target> emulated;
    for (const kfdkit_target& facts : kfdkit_targets) {
      if (facts.emulation)
        emulated.emplace_back(facts);
    }
    return emulated;
  }();
  return all;
}

const Target& find_target(uint32_t gfx_target_version) {
  for (const Target& target : targets()) {
    if (target.facts.version == gfx_target_version)
      return target;
  }
  throw std::invalid_argument("no shader core for " + Gfx{gfx_target_version}.name());
}

}  // namespace kfdkit::isa
