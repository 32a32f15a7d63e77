// SPDX-License-Identifier: MIT
#include "engine/packets/aql_signal.h"

#include "engine/packets/aql_format.h"
#include "engine/queue/queue_error.h"

namespace kfdkit::engine {

AqlSignal::AqlSignal(Queue& queue, uint64_t handle) : queue_(queue), address_(handle) {
  if (handle % alignof(aql::Signal) != 0)
    throw QueueError(cause::kPacket, "the signal handle {:#x} is misaligned", handle);
}

int64_t AqlSignal::load() {
  return queue_.memory().load_acquire<int64_t>(address_ + offsetof(aql::Signal, value));
}

template <class Change>
void AqlSignal::change(Change change) {
  AddressSpace& memory = queue_.memory();
  aql::Signal signal = {};
  memory.guarded([&] {
    // Read first: a thread that sees the new value may free the signal at once.
    std::memcpy(&signal, memory.host(address_), sizeof signal);
    change(memory.atomic<int64_t>(address_ + offsetof(aql::Signal, value)));
    if (signal.mailbox != 0)
      memory.atomic<uint64_t>(signal.mailbox).store(signal.event_id, std::memory_order_release);
  });
  if (signal.mailbox != 0)
    queue_.interrupt(signal.event_id);
}

void AqlSignal::store(int64_t value) {
  change([&](std::atomic_ref<int64_t> word) { word.store(value, std::memory_order_release); });
}

void AqlSignal::decrement() {
  change([](std::atomic_ref<int64_t> word) { word.fetch_sub(1); });
}

void AqlSignal::set_times(uint64_t start, uint64_t end) {
  const std::array times = {start, end};
  queue_.memory().write(address_ + offsetof(aql::Signal, start_time), times.data(), sizeof times);
}

}  // namespace kfdkit::engine
