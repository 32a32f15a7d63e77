// SPDX-License-Identifier: MIT
//
// Atomics on memory are the host's own, so they are atomic against the client's CPU threads too.
#include "engine/isa/host/atomics.h"

#include <atomic>

#include "engine/isa/host/float_ops.h"
#include "engine/isa/host/kernel.h"

namespace kfdkit::isa {
namespace {

using namespace portable;

template <class T>
T sum(T old, T x, T) {
  return old + x;
}

template <class T, T (*kUpdate)(T, T, T)>
T update_shared(std::byte* address, T x, T y) {
  if (reinterpret_cast<uintptr_t>(address) % sizeof(T) != 0)
    throw WaveError{ShaderError::Kind::kApertureViolation, "misaligned atomic"};
  const std::atomic_ref target(*reinterpret_cast<T*>(address));
  if constexpr (std::is_same_v<T, u32> || std::is_same_v<T, u64>) {
    if (kUpdate == sum<T>)
      return target.fetch_add(x);
  }
  T old = target.load(std::memory_order_relaxed);
  while (!target.compare_exchange_weak(old, kUpdate(old, x, y))) {
  }
  return old;
}

template <class T, T (*kUpdate)(T, T, T)>
T update_local(std::byte* address, T x, T y) {
  const T old = load<T>(address);
  store(address, kUpdate(old, x, y));
  return old;
}

template <class T, T (*kAccess)(std::byte*, T, T)>
void each_lane(Wave& wave, const Step& step, const Reach& where) {
  const Reach reach = where;
  const Input<T> first(wave, step, 1);
  const Input<T> second(wave, step, 2);
  Row* const result = &wave.rows[step.dst];
  for_each_lane_unrolled(reach.lanes, [&](size_t lane) {
    std::byte* address = reach.base + (reach.offsets.lane[lane] + reach.displacement);
    put(result, lane, kAccess(address, first[lane], second[lane]));
  });
}

template <class T, T (*kUpdate)(T, T, T)>
constexpr Transfer transfer() {
  return {Transfer::Kind::kAtomic, sizeof(T), each_lane<T, update_shared<T, kUpdate>>,
          each_lane<T, update_local<T, kUpdate>>};
}

// `Update` takes the old value and the two operands.
template <class T, class Update>
constexpr Transfer transfer(Update) {
  return transfer<T, static_cast<T (*)(T, T, T)>(Update{})>();
}

constexpr auto kSwap = []<class T>(T, T x, T) { return x; };
constexpr auto kCompareSwap = []<class T>(T old, T expected, T x) {
  return old == expected ? x : old;
};
constexpr auto kSubtract = []<class T>(T old, T x, T) { return old - x; };
constexpr auto kSubtractFrom = []<class T>(T old, T x, T) { return x - old; };
constexpr auto kSubtractToZero = [](u32 old, u32 x, u32) { return old - smaller(old, x); };
constexpr auto kSmaller = []<class T>(T old, T x, T) { return smaller(old, x); };
constexpr auto kLarger = []<class T>(T old, T x, T) { return larger(old, x); };
constexpr auto kAnd = []<class T>(T old, T x, T) { return old & x; };
constexpr auto kOr = []<class T>(T old, T x, T) { return old | x; };
constexpr auto kXor = []<class T>(T old, T x, T) { return old ^ x; };
constexpr auto kMaskOr = []<class T>(T old, T mask, T x) { return (old & ~mask) | x; };
constexpr auto kIncrement = []<class T>(T old, T limit, T) { return old >= limit ? 0 : old + 1; };
constexpr auto kDecrement = []<class T>(T old, T limit, T) {
  return old == 0 || old > limit ? limit : old - 1;
};
constexpr auto kWrap = [](u32 old, u32 x, u32 y) { return old >= x ? old - x : old + y; };
constexpr auto kAddFloat = []<class T>(T old, T x, T) { return add(old, x); };
constexpr auto kMinimum = []<class T>(T old, T x, T) { return minimum(old, x); };
constexpr auto kMaximum = []<class T>(T old, T x, T) { return maximum(old, x); };
constexpr auto kAddHalves = [](u32 old, u32 x, u32) {
  return pack_halves(narrow_to_half(add(widen_half(old), widen_half(x))),
                     narrow_to_half(add(widen_half(old >> 16), widen_half(x >> 16))));
};
constexpr Transfer kAddFlushing =
    transfer<float>([](float old, float x, float) { return flush(add(flush(old), flush(x))); });

constexpr Atomic kAtomics[] = {
    {"swap", "wrxchg_b32", transfer<u32>(kSwap)},
    {"swap_x2", "wrxchg_b64", transfer<u64>(kSwap)},
    {"cmpswap", "cmpst_b32", transfer<u32>(kCompareSwap), true},
    {"cmpswap_x2", "cmpst_b64", transfer<u64>(kCompareSwap), true},
    {"add", "add_u32", transfer<u32, sum>()},
    {"add_x2", "add_u64", transfer<u64, sum>()},
    {"sub", "sub_u32", transfer<u32>(kSubtract)},
    {"sub_x2", "sub_u64", transfer<u64>(kSubtract)},
    {"", "rsub_u32", transfer<u32>(kSubtractFrom)},
    {"", "rsub_u64", transfer<u64>(kSubtractFrom)},
    {"smin", "min_i32", transfer<i32>(kSmaller)},
    {"smin_x2", "min_i64", transfer<i64>(kSmaller)},
    {"umin", "min_u32", transfer<u32>(kSmaller)},
    {"umin_x2", "min_u64", transfer<u64>(kSmaller)},
    {"smax", "max_i32", transfer<i32>(kLarger)},
    {"smax_x2", "max_i64", transfer<i64>(kLarger)},
    {"umax", "max_u32", transfer<u32>(kLarger)},
    {"umax_x2", "max_u64", transfer<u64>(kLarger)},
    {"and", "and_b32", transfer<u32>(kAnd)},
    {"and_x2", "and_b64", transfer<u64>(kAnd)},
    {"or", "or_b32", transfer<u32>(kOr)},
    {"or_x2", "or_b64", transfer<u64>(kOr)},
    {"xor", "xor_b32", transfer<u32>(kXor)},
    {"xor_x2", "xor_b64", transfer<u64>(kXor)},
    {"inc", "inc_u32", transfer<u32>(kIncrement)},
    {"inc_x2", "inc_u64", transfer<u64>(kIncrement)},
    {"dec", "dec_u32", transfer<u32>(kDecrement)},
    {"dec_x2", "dec_u64", transfer<u64>(kDecrement)},
    {"", "mskor_b32", transfer<u32>(kMaskOr), false, true},
    {"", "mskor_b64", transfer<u64>(kMaskOr), false, true},
    {"", "wrap_b32", transfer<u32>(kWrap), false, true},
    {"csub", "", transfer<u32>(kSubtractToZero)},
    {"fcmpswap", "cmpst_f32", transfer<float>(kCompareSwap), true},
    {"fcmpswap_x2", "cmpst_f64", transfer<double>(kCompareSwap), true},
    {"add_f32", "", kAddFlushing},
    {"", "add_f32", transfer<float>(kAddFloat), false, false, &kAddFlushing},
    {"add_f64", "add_f64", transfer<double>(kAddFloat)},
    {"pk_add_f16", "", transfer<u32>(kAddHalves)},
    {"fmin", "min_f32", transfer<float>(kMinimum)},
    {"min_f64", "min_f64", transfer<double>(kMinimum)},
    {"fmax", "max_f32", transfer<float>(kMaximum)},
    {"max_f64", "max_f64", transfer<double>(kMaximum)},
};

}  // namespace

std::span<const Atomic> atomics() { return kAtomics; }

}  // namespace kfdkit::isa
