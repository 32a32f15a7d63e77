// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <optional>

#include "engine/schedule/occupancy.h"

namespace kfdkit::engine {

// What a packet asks the shader cores to run. Untrusted.
struct Grid {
  isa::Dispatch dispatch;
  std::array<uint64_t, 3> size = {};  // In work-items, counted from workgroup 0.
  isa::Dim3 first_workgroup = {};
  uint32_t scratch_waves = 0;  // How many waves the scratch memory has room for.
};

// A grid while it runs: hands out its workgroups in order, and the slots in which they can be
// resident. There are as many slots as the GPU would have. Thread-safe.
class Launch {
 public:
  struct Batch {
    uint64_t next = 0;
    uint64_t end = 0;
  };

  // Throws QueueError. `grid` must outlive the launch.
  Launch(const Grid& grid, const vgpu_queue_info& queue);

  const isa::Dispatch& dispatch() const { return grid_.dispatch; }
  uint64_t unclaimed() const;

  // A slot belongs to its claimant for the rest of the launch.
  std::optional<uint32_t> claim_slot();
  // Up to `wanted` workgroups that follow each other. Empty once none is left.
  Batch claim_workgroups(uint64_t wanted);
  isa::Placement place(uint64_t index, uint32_t slot) const;

 private:
  const Grid& grid_;
  const uint32_t waves_per_workgroup_;
  std::array<uint64_t, 3> extent_ = {};  // In workgroups.
  uint64_t workgroups_ = 1;
  uint32_t slots_ = 0;
  alignas(64) std::atomic<uint64_t> next_workgroup_ = 0;
  std::atomic<uint32_t> next_slot_ = 0;
};

}  // namespace kfdkit::engine
