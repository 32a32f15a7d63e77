// SPDX-License-Identifier: MIT
//
// Atomics on memory use the host's atomic instructions, so they are also atomic with respect to the
// client's CPU threads. Atomics on LDS need none, because a workgroup runs on one thread.
#include "engine/isa/interpreter/bind/atomics.h"

#include <atomic>

#include "engine/isa/interpreter/host/lane_function.h"
#include "engine/isa/ops/definitions.h"

namespace kfdkit::isa {
namespace {

template <Op kOp, auto kUpdate = portable::kDefinition<kOp>>
struct Atomic;

// kUpdate takes the old value and one or two operands, and returns the new value.
template <Op kOp, class T, class... Operands, T (*kUpdate)(T, Operands...)>
struct Atomic<kOp, kUpdate> {
  static T updated(T old, T x, [[maybe_unused]] T y) {
    if constexpr (sizeof...(Operands) == 1)
      return kUpdate(old, x);
    else
      return kUpdate(old, x, y);
  }

  // These two return the old value.
  static T update_memory(std::byte* address, T x, T y) {
    if (reinterpret_cast<uintptr_t>(address) % sizeof(T) != 0)
      throw WaveError{ShaderError::Kind::kApertureViolation, "misaligned atomic"};
    const std::atomic_ref target(*reinterpret_cast<T*>(address));
    if constexpr (kOp == Op::kAddU32 || kOp == Op::kAddU64)
      return target.fetch_add(x);
    T old = target.load(std::memory_order_relaxed);
    while (!target.compare_exchange_weak(old, updated(old, x, y))) {
    }
    return old;
  }
  static T update_lds(std::byte* address, T x, T y) {
    const T old = portable::load<T>(address);
    portable::store(address, updated(old, x, y));
    return old;
  }

  template <T (*kAccess)(std::byte*, T, T)>
  static void each_lane(Wave& wave, const Step& step, const Reach& where) {
    const Reach reach = where;  // A copy, which the stores below cannot alias.
    const portable::Input<T> first(wave, step, 1);
    const portable::Input<T> second(wave, step, 2);
    Row* const result = &wave.rows[step.dst];
    for_each_lane_unrolled(reach.lanes, [&](size_t lane) {
      std::byte* address = reach.base + (reach.offsets.lane[lane] + reach.displacement);
      portable::put(result, lane, kAccess(address, first[lane], second[lane]));
    });
  }

  static constexpr Transfer kTransfer = {Transfer::Kind::kAtomic, sizeof(T),
                                         each_lane<update_memory>, each_lane<update_lds>};
};

constexpr auto kAtomicTransfers = portable::table_of_operations([]<Op kOp>() -> const Transfer* {
  if constexpr (has_unit(kOp, unit::kAtomic))
    return &Atomic<kOp>::kTransfer;
  else
    return nullptr;
});

}  // namespace

const Transfer& atomic_transfer(Op op) { return *kAtomicTransfers[static_cast<size_t>(op)]; }

}  // namespace kfdkit::isa
