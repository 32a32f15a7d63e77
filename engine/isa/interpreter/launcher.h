// SPDX-License-Identifier: MIT
#pragma once

#include <span>
#include <vector>

#include "engine/isa/decode/target.h"
#include "engine/isa/interpreter/machine/wave.h"

namespace kfdkit::isa {

// Gives the waves of a workgroup the registers with which a kernel begins, or those
// that they had when they were saved.
class Launcher {
 public:
  explicit Launcher(const Target& target) : target_(target) {}

  u32 max_lds_bytes() const { return target_.facts.cu->lds_kib << 10; }

  // Returns how many of the kMaxWaves `waves` it has started. Throws ShaderError.
  unsigned launch(const Dispatch& dispatch, const Placement& placement, ComputeUnit& unit,
                  Wave* waves);
  // Returns how many waves the workgroup began with. Those that `state` lacks are marked as ended.
  // Throws ShaderError.
  unsigned restore(const Dispatch& dispatch, const WorkgroupState& state, ComputeUnit& unit,
                   Wave* waves) const;

 private:
  struct Shape {
    Dim3 size;
    unsigned lanes;
    unsigned axes;  // Those for which the kernel wants work-item ids.

    bool operator==(const Shape&) const = default;
  };

  void check(const Dispatch& dispatch, const Placement& placement) const;
  // Checks the dispatch, sets up `unit` for it, and returns the number of waves.
  unsigned configure(const Dispatch& dispatch, const Placement& placement, ComputeUnit& unit) const;
  void number_work_items(const Shape& shape);

  const Target& target_;
  // The ids of the last shape of workgroup, which the next one nearly always has too.
  Shape shape_ = {};
  unsigned rows_per_wave_ = 0;
  std::vector<Row> ids_;  // The first VGPRs of each wave.
};

}  // namespace kfdkit::isa
