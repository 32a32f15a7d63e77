// SPDX-License-Identifier: MIT
#include "engine/isa/lower/repertoire.h"

namespace kfdkit::isa {

Repertoire::Repertoire(HostPath path) : host_(find_host(path)) {
  for (const auto add_family : {add_control, add_cross_lane, add_lds, add_matrix, add_scalar_alu,
                                add_scalar_memory, add_vector_alu, add_vector_memory})
    add_family(*this);
}

const Repertoire& Repertoire::of(HostPath path) {
  const auto once = []<HostPath kPath>() -> const Repertoire& {
    static const Repertoire repertoire(kPath);
    return repertoire;
  };
  switch (path) {
    case HostPath::kAvx512:
      return once.operator()<HostPath::kAvx512>();
    case HostPath::kAvx2:
      return once.operator()<HostPath::kAvx2>();
    default:
      return once.operator()<HostPath::kPortable>();
  }
}

const Lowering* Repertoire::find(const Opcode& opcode) const {
  const auto found = lowerings_.find(opcode.meaning);
  return found != lowerings_.end() ? &found->second : nullptr;
}

void Repertoire::add(std::string_view names, const Lowering& lowering) {
  for (const std::string& name : expand_names(names)) {
    if (!lowerings_.emplace(name, lowering).second)
      throw std::logic_error(name + " is defined twice");
  }
}

}  // namespace kfdkit::isa
