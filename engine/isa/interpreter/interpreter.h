// SPDX-License-Identifier: MIT
//
// The core that make_core() gives, with the choices that only tests and benchmarks make.
#pragma once

#include "engine/isa/core.h"
#include "engine/isa/interpreter/host/paths.h"

namespace kfdkit::isa {

class Interpreter : public Core {
 public:
  // How many wave-instructions have run in Workgroup objects that have since been destroyed.
  virtual uint64_t instructions() const = 0;
  // Ends each time slice after about this many instructions, at the end of a block. Call it while
  // no workgroup runs.
  virtual void shorten_slices(unsigned instructions) = 0;
};

// Throws std::invalid_argument for an unknown target, or a path that this CPU cannot run.
std::unique_ptr<Interpreter> make_interpreter(uint32_t gfx_target_version, AddressSpace& memory,
                                              Chip& chip, HostPath path);

}  // namespace kfdkit::isa
