// SPDX-License-Identifier: MIT
#pragma once

#include <span>
#include <vector>

#include "engine/isa/decode/target.h"
#include "engine/isa/wave.h"

namespace kfdkit::isa {

inline constexpr unsigned kMaxWorkItems = 1024;
inline constexpr unsigned kMaxWaves = kMaxWorkItems / 32;

// Gives the waves of a workgroup the registers with which a kernel begins.
class Launcher {
 public:
  explicit Launcher(const Target& target) : target_(target) {}

  // Returns how many of the kMaxWaves `waves` it has started. Throws ShaderError.
  unsigned launch(const Dispatch& dispatch, const Placement& placement, ComputeUnit& unit,
                  Wave* waves);

 private:
  struct Shape {
    Dim3 size;
    unsigned lanes;
    unsigned axes;  // Those for which the kernel wants work-item ids.

    bool operator==(const Shape&) const = default;
  };

  void check(const Dispatch& dispatch, const Placement& placement) const;
  void number_work_items(const Shape& shape);

  const Target& target_;
  // The ids of the last shape of workgroup, which the next one nearly always has too.
  Shape shape_ = {};
  unsigned rows_per_wave_ = 0;
  std::vector<Row> ids_;  // The first VGPRs of each wave.
};

}  // namespace kfdkit::isa
