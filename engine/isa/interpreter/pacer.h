// SPDX-License-Identifier: MIT
//
// Keeps the waves of a workgroup at a similar pace after a barrier.
//
// On a GPU, waves leave a barrier together, and some libraries have races that rely on it. In
// rocSOLVER all waves read a result right after a barrier, and one overwrites it a little later
// without another barrier. Running the waves in lockstep would be slow, so each gets a clock that
// counts its instructions since the barrier, and three rules hold until the clocks reach kHorizon:
// - A wave's first turn is one block, and its turns then grow.
// - A wave waits before a block that writes memory, while another wave's clock is behind its own.
// - The waves that are behind then run only until they have caught up.
#pragma once

#include <algorithm>
#include <array>
#include <climits>

#include "engine/isa/lanes.h"
#include "engine/isa/wave_state.h"

namespace kfdkit::isa {

// A set of waves is a mask, with a bit for each wave's number in its workgroup.
class Pacer {
 public:
  // Both numbers count instructions from the start of the turn.
  struct Turn {
    unsigned length;      // The turn has at least one block, unless that has to wait.
    unsigned writes_end;  // From here on, a block that writes memory has to wait.
  };

  // For a new workgroup. A GPU does not start its waves together.
  void stop() {
    clocks_.fill(kHorizon);
    awaited_ = writers_ = 0;
  }

  void leave_barrier(u64 runnable) {
    clocks_.fill(0);
    awaited_ = runnable;
    writers_ = 0;
  }

  Turn plan_turn(unsigned wave) const {
    const unsigned now = clocks_[wave];
    Turn turn = {.length = kGrowth * now, .writes_end = UINT_MAX};
    const u64 others = ~(u64{1} << wave);
    const auto until = [now](unsigned time) { return time - std::min(time, now); };
    for_each_lane(writers_ & others, [&](unsigned writer) {
      turn.length = std::min(turn.length, until(clocks_[writer]));
    });
    for_each_lane(awaited_ & others, [&](unsigned other) {
      turn.writes_end = std::min(turn.writes_end, until(clocks_[other] + 1));
    });
    return turn;
  }

  enum class Ending : uint8_t {
    kUsedUp,
    kBeforeWrite,
    kNotRunnable,  // The wave has ended, or waits for something that another wave may have to do.
  };

  void end_turn(unsigned wave, unsigned instructions, Ending ending) {
    const u64 bit = u64{1} << wave;
    clocks_[wave] = std::min(clocks_[wave] + instructions, kHorizon);
    const bool is_awaited = ending != Ending::kNotRunnable && clocks_[wave] < kHorizon;
    awaited_ = is_awaited ? awaited_ | bit : awaited_ & ~bit;
    writers_ = ending == Ending::kBeforeWrite ? writers_ | bit : writers_ & ~bit;
  }

 private:
  static constexpr unsigned kHorizon = 4096;
  static constexpr unsigned kGrowth = 3;  // A turn is this many times the wave's clock.

  std::array<unsigned, kMaxWaves> clocks_ = {};
  u64 awaited_ = 0;  // The waves that can run, and whose clocks have not reached the horizon.
  u64 writers_ = 0;  // The waves that wait before a write.
};

}  // namespace kfdkit::isa
