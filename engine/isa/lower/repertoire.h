// SPDX-License-Identifier: MIT
//
// Every instruction that the core can run, by name, with the way to lower it. A name means the same
// on all targets and in all encodings.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

// Throws WaveError for operands or modifiers that are not supported.
using Lowering = std::function<void(Builder&, const Instruction&)>;

class Repertoire {
 public:
  // Throws std::invalid_argument if this CPU cannot run the path.
  static const Repertoire& of(HostPath path);

  const Host& host() const { return host_; }
  const Lowering* find(const Opcode& opcode) const;

  // `names` are written as in an OpcodeList.
  void add(std::string_view names, const Lowering& lowering);

 private:
  explicit Repertoire(HostPath path);

  const Host host_;
  std::unordered_map<std::string, Lowering> lowerings_;
};

// The families, one to a file.
void add_control(Repertoire& repertoire);
void add_cross_lane(Repertoire& repertoire);
void add_lds(Repertoire& repertoire);
void add_matrix(Repertoire& repertoire);
void add_scalar_alu(Repertoire& repertoire);
void add_scalar_memory(Repertoire& repertoire);
void add_vector_alu(Repertoire& repertoire);
void add_vector_memory(Repertoire& repertoire);

}  // namespace kfdkit::isa
