// SPDX-License-Identifier: MIT
#include "engine/packets/ring.h"

#include <utility>

#include "engine/queue/queue_error.h"

namespace kfdkit::engine {
namespace {

bool holds(uint32_t value, Comparison function, uint32_t reference) {
  switch (function) {
    case Comparison::kAlways:
      return true;
    case Comparison::kLess:
      return value < reference;
    case Comparison::kLessOrEqual:
      return value <= reference;
    case Comparison::kEqual:
      return value == reference;
    case Comparison::kNotEqual:
      return value != reference;
    case Comparison::kAtLeast:
      return value >= reference;
    case Comparison::kGreater:
      return value > reference;
  }
  throw QueueError(cause::kPacket, "a poll has the unknown comparison {}",
                   static_cast<int>(function));
}

}  // namespace

Ring::Ring(Queue& queue)
    : queue_(queue),
      pm4_(queue.info().format == VGPU_QUEUE_PM4),
      doorbell_unit_(pm4_ ? sizeof(uint32_t) : 1),
      progress_(queue.progress().ring),
      released_(progress_.packet_start) {}

bool Ring::pointers_wrap() const {
  return has_packet_trait(queue_.target(), KFDKIT_PACKETS_WRAPPING_POINTERS);
}

Dwords Ring::fetch(size_t count) {
  if (count <= packet_.size())
    return packet_;
  wait_for(count * sizeof(uint32_t));

  const vgpu_queue_info& info = queue_.info();
  size_t done = packet_.size();
  packet_.resize(count);
  while (done < count) {
    const uint64_t offset = (progress_.packet_start + done * sizeof(uint32_t)) % info.ring_bytes;
    const size_t part = std::min(count - done, (info.ring_bytes - offset) / sizeof(uint32_t));
    queue_.memory().read(queue_.ring_address() + offset, &packet_[done], part * sizeof(uint32_t));
    done += part;
  }
  progress_.packet_end = progress_.packet_start + count * sizeof(uint32_t);
  return packet_;
}

void Ring::release_packet() {
  const uint64_t end = progress_.packet_end;
  if (std::exchange(released_, end) == end)
    return;

  // PM4's read pointer wraps, even where the doorbell does not.
  const vgpu_queue_info& info = queue_.info();
  if (pm4_ || pointers_wrap())
    queue_.memory().store_release<uint32_t>(info.read_pointer_address,
                                            end % info.ring_bytes / doorbell_unit_);
  else
    queue_.memory().store_release(info.read_pointer_address, end);
}

void Ring::finish_packet() {
  release_packet();
  progress_.packet_start = released_;
  packet_.clear();
}

std::string Ring::place() const {
  return fmt::format("ring offset {:#x}", progress_.packet_start % queue_.info().ring_bytes);
}

void Ring::wait_for(uint64_t bytes) {
  for (;;) {
    const uint64_t doorbell = queue_.doorbell();
    if (std::exchange(checked_doorbell_, doorbell) != doorbell)
      queue_.check_doorbell(doorbell);
    const uint32_t capacity = queue_.info().ring_bytes;
    uint64_t submitted =
        doorbell == VGPU_DOORBELL_UNRUNG ? 0 : doorbell * doorbell_unit_ - progress_.packet_start;
    if (pointers_wrap())
      submitted %= capacity;
    if (bytes > capacity)
      throw QueueError(cause::kPacket, "a packet of {} bytes does not fit a ring of {}", bytes,
                       capacity);
    if (submitted > capacity)
      throw QueueError(cause::kPacket, "the doorbell {:#x} is not within one ring after {:#x}",
                       doorbell, progress_.packet_start / doorbell_unit_);
    if (submitted >= bytes)
      return queue_.monitor().clear_report();
    if (submitted != 0)
      queue_.report({VGPU_ACTIVITY_REST_OF_PACKET, 0, 0,
                     fmt::format("the doorbell covers {} bytes of a packet that has at least {}",
                                 submitted, bytes)});
    queue_.wait_for_doorbell(doorbell, submitted != 0);
  }
}

void poll_dword(Queue& queue, uint64_t address, uint32_t mask, Comparison function,
                uint32_t reference) {
  uint32_t value = 0;
  queue.poll_until(
      [&] {
        value = queue.memory().load_acquire<uint32_t>(address);
        return holds(value & mask, function, reference);
      },
      [&] {
        return Activity{VGPU_ACTIVITY_MEMORY, address, value,
                        fmt::format("the dword at {:#x} is {:#x}", address, value)};
      });
}

void write_dwords(AddressSpace& memory, uint64_t address, Dwords data) {
  address -= address % sizeof(uint32_t);
  if (data.size() == 1)
    memory.store_release(address, data[0]);
  else if (data.size() == 2 && address % sizeof(uint64_t) == 0)
    memory.store_release(address, qword(data, 0));
  else
    memory.write(address, data.data(), data.size_bytes());
}

}  // namespace kfdkit::engine
