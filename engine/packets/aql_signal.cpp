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
  // Read first: whoever sees the new value may free the signal at once.
  const auto signal = queue_.memory().read<aql::Signal>(address_);
  change(address_ + offsetof(aql::Signal, value));
  if (signal.mailbox == 0)
    return;
  queue_.memory().store_release<uint64_t>(signal.mailbox, signal.event_id);
  queue_.interrupt(signal.event_id);
}

void AqlSignal::store(int64_t value) {
  change([&](uint64_t address) { queue_.memory().store_release(address, value); });
}

void AqlSignal::decrement() {
  change([&](uint64_t address) { queue_.memory().add<int64_t>(address, -1); });
}

void AqlSignal::set_times(uint64_t start, uint64_t end) {
  const std::array times = {start, end};
  queue_.memory().write(address_ + offsetof(aql::Signal, start_time), times.data(), sizeof times);
}

}  // namespace kfdkit::engine
