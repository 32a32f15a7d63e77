// SPDX-License-Identifier: MIT
#include "engine/queue/progress.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "engine/queue/queue_error.h"

namespace kfdkit::engine {

// The stored form is the structure's bytes, so it must have no padding and no pointers.
static_assert(std::has_unique_object_representations_v<QueueProgress>);
static_assert(sizeof(QueueProgress) <= sizeof(vgpu_queue_saved::progress));
static_assert(sizeof(QueueProgress) == 5976 && QueueProgress::kVersion == 3,
              "a new layout needs a new version");

bool StartedPacket::matches(std::span<const uint32_t> packet) const {
  const auto [theirs, ours] = std::ranges::mismatch(packet, dwords);
  return theirs == packet.end() || ours == dwords.end();
}

void StartedPacket::require_same(std::span<const uint32_t> packet) const {
  if (!matches(packet))
    throw QueueError(cause::kSavedState, "the packet has changed since it was preempted");
}

// The scheduler checks the rest of `grid`, for which it needs the dispatch packet. The other fields
// are safe with any value.
QueueProgress QueueProgress::decode(const vgpu_queue_saved& saved) {
  constexpr uint32_t kMostCus = 1024;  // The largest CU mask that KFD takes.

  QueueProgress progress;
  std::memcpy(static_cast<void*>(&progress), saved.progress, sizeof progress);
  if (progress.version == 0)
    return {};
  if (progress.version != kVersion)
    throw QueueError(cause::kSavedState,
                     "the queue's progress was saved in version {}, and this engine reads {}",
                     progress.version, kVersion);
  if ((progress.ring.packet_start | progress.ring.packet_end) % sizeof(uint32_t) != 0 ||
      progress.pm4.depth > progress.pm4.buffers.size() || progress.grid.enabled_cus > kMostCus)
    throw QueueError(cause::kSavedState, "the queue's saved progress is damaged");
  return progress;
}

vgpu_queue_saved QueueProgress::encode() const {
  vgpu_queue_saved saved = {};
  if (grid.preempted != 0) {
    saved.control_stack_used = grid.sizes.control_stack;
    saved.wave_state_used = grid.sizes.wave_state;
  }
  std::memcpy(saved.progress, this, sizeof *this);
  return saved;
}

}  // namespace kfdkit::engine
