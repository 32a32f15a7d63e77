// SPDX-License-Identifier: MIT
#include "engine/packets/copier.h"

namespace kfdkit::engine {
namespace {

constexpr size_t kLeastShared = 1 << 20;  // For a smaller copy, waking the helper costs too much.
constexpr size_t kChunk = 64 << 10;

bool overlap(uint64_t target, uint64_t source, size_t size) {
  return target - source < size || source - target < size;
}

// memmove() sees that ranges overlap only if both pointers are in the same kind of window.
void move_bytes(AddressSpace& memory, uint64_t target, uint64_t source, size_t size) {
  const bool only_stores = !overlap(target, source, size);
  memory.guarded(
      [&] { std::memmove(memory.host(target, only_stores), memory.host(source), size); });
}

// The first chunk that a thread failed to copy.
struct Failure {
  size_t offset = SIZE_MAX;
  std::exception_ptr error;
};

}  // namespace

void Copier::copy(uint64_t target, uint64_t source, size_t size) {
  if (!may_use_helper_ || size < kLeastShared || overlap(target, source, size) ||
      pool_.reserve(1) == 0)
    return move_bytes(queue_.memory(), target, source, size);

  std::atomic<size_t> next = 0;
  const auto take_chunks = [&](Failure& failure) noexcept {
    for (size_t offset = 0; (offset = next.fetch_add(kChunk)) < size;) {
      try {
        move_bytes(queue_.memory(), target + offset, source + offset,
                   std::min(kChunk, size - offset));
      } catch (...) {
        failure = {offset, std::current_exception()};
        return;
      }
    }
  };

  Failure own, helpers;
  pool_.start(1, [&](size_t) {
    queue_.apply_priority();
    take_chunks(helpers);
  });
  take_chunks(own);
  pool_.join();
  if (const Failure& first = own.offset < helpers.offset ? own : helpers; first.error)
    std::rethrow_exception(first.error);
}

}  // namespace kfdkit::engine
