// SPDX-License-Identifier: MIT
//
// Turns a lane function into a handler of the vector unit. The function's signature says where the
// handler finds each argument: a number in the rows that Step::src names, an Immediate in Step::src
// itself, and a LaneBit in the lane mask Step::scalar[1].
#pragma once

#include <type_traits>

#include "engine/isa/interpreter/host/simd.h"
#include "engine/isa/ops/lane_types.h"

namespace kfdkit::isa::KFDKIT_PATH {

// The values of one chunk. The compiler keeps them in vector registers.
template <class T>
using Values = std::array<T, kChunk>;

template <class Vector>
Values<u32> values_of(Vector chunk) {
  Values<u32> values;
  store(values.data(), chunk);  // GCC would do a bit_cast in halves, through memory.
  return values;
}

// Reads an argument, for one lane or for a chunk. With kAnyOrder, the 64-bit values of a chunk come
// in an order that is cheaper to produce, and that put_chunk() undoes. That works only if the
// result and all the arguments have 64 bits.
template <class T, bool kAnyOrder = false>
class Input {
 public:
  Input(const Wave& wave, const Step& step, size_t index) : rows_(&wave.rows[step.src[index]]) {}

  T operator[](size_t lane) const {
    if constexpr (sizeof(T) == 8)
      return std::bit_cast<T>(u64{rows_[1].lane[lane]} << 32 | rows_[0].lane[lane]);
    else
      return std::bit_cast<T>(rows_[0].lane[lane]);
  }
  Values<T> chunk(size_t at) const {
    const Chunk low = load(rows_[0].lane + at);
    Values<T> values;
    if constexpr (sizeof(T) == 8) {
      const Chunk high = load(rows_[1].lane + at);
      store(&values[0], shuffle<(kAnyOrder ? near_front : front)>(low, high));
      store(&values[kChunk / 2], shuffle<(kAnyOrder ? near_back : back)>(low, high));
    } else {
      store(&values[0], low);
    }
    return values;
  }

 private:
  const Row* rows_;
};

// A number that comes from Step::scalar[0] in place of its rows.
template <class T>
class ScalarInput {
 public:
  ScalarInput(const Wave& wave, const Step& step, size_t)
      : value_(std::bit_cast<T>(
            wave.read<std::conditional_t<sizeof(T) == 8, u64, u32>>(step.scalar[0]))) {}
  T operator[](size_t) const { return value_; }
  ScalarInput chunk(size_t) const { return *this; }

 private:
  T value_;
};

template <>
class Input<Immediate> {
 public:
  Input(const Wave&, const Step& step, size_t index) : value_(step.src[index]) {}
  Immediate operator[](unsigned) const { return {value_}; }
  Input chunk(size_t) const { return *this; }

 private:
  u32 value_;
};

template <>
class Input<LaneNumber> {
 public:
  Input(const Wave&, const Step&, size_t) {}
  LaneNumber operator[](unsigned lane) const { return {lane}; }
  Values<u32> chunk(size_t at) const { return values_of(lane_numbers() + static_cast<u32>(at)); }
};

template <>
class Input<LaneBit> {
 public:
  Input(const Wave& wave, const Step& step, size_t) : bits_(wave.read<u64>(step.scalar[1])) {}
  LaneBit operator[](unsigned lane) const { return {static_cast<u32>(bits_ >> lane & 1)}; }
  Values<u32> chunk(size_t at) const { return values_of(-from_bits(bits_ >> at)); }

 private:
  u64 bits_;
};

template <class R>
inline constexpr unsigned kResultRows = sizeof(R) / 4;
template <class T>
inline constexpr unsigned kResultRows<Flagged<T>> = kResultRows<T>;

template <class T>
T value_of(T result) {
  return result;
}
template <class T>
T value_of(Flagged<T> result) {
  return result.value;
}

template <class T>
u32 flag_of(T) {
  return 0;
}
inline u32 flag_of(bool result) { return result; }
template <class T>
u32 flag_of(Flagged<T> result) {
  return result.flag;
}

template <class T>
void put(Row* rows, size_t lane, T value) {
  if constexpr (sizeof(T) == 8) {
    rows[0].lane[lane] = std::bit_cast<u64>(value);
    rows[1].lane[lane] = std::bit_cast<u64>(value) >> 32;
  } else if constexpr (sizeof(T) == 4) {
    rows[0].lane[lane] = std::bit_cast<u32>(value);
  }
}

template <bool kAnyOrder, class T>
void put_chunk(Row* rows, size_t at, const Values<T>& values) {
  if constexpr (sizeof(T) == 8) {
    const Chunk first = load(&values[0]);
    const Chunk second = load(&values[kChunk / 2]);
    store(rows[0].lane + at, shuffle<(kAnyOrder ? near_even : even)>(first, second));
    store(rows[1].lane + at, shuffle<(kAnyOrder ? near_odd : odd)>(first, second));
  } else {
    store(rows[0].lane + at, load(&values[0]));
  }
}

// The destination of a handler that computes every lane. If some lanes must keep their values, the
// handler writes spare rows, and commit() copies only the other lanes to the real destination.
template <unsigned kRows>
class Output {
 public:
  Output(Wave& wave, const Step& step, bool in_place = true)
      : lanes(wave.exec() | step.forced),
        rows(&wave.rows[in_place && lanes == kAllLanes ? step.dst : row::kSpare]),
        destination_(&wave.rows[step.dst]) {}

  void commit() const {
    if (kRows != 0 && rows != destination_) [[unlikely]]
      merge(destination_, rows, kRows, lanes);
  }

  const u64 lanes;
  Row* const rows;

 private:
  Row* const destination_;
};

inline void write_flags(Wave& wave, const Step& step, u64 flags) {
  wave.write_mask(step, (flags ^ -u64{step.inverts_flag}) & wave.exec());
}

// The handlers for kFunction. The argument with the number kScalar, if any, is a ScalarInput.
template <auto kFunction, size_t kScalar = SIZE_MAX>
struct LaneFunction;

template <class R, class... Args, R (*kFunction)(Args...), size_t kScalar>
struct LaneFunction<kFunction, kScalar> {
  template <class Result>
  static constexpr bool kIsAllWide =
      !kHasFlag<Result> && sizeof(Result) == 8 && ((sizeof(Args) == 8) && ...);

  template <bool kAnyOrder = false, class Body>
  static void with_inputs(const Wave& wave, const Step& step, Body body) {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      body(std::conditional_t<kIndex == kScalar, ScalarInput<Args>, Input<Args, kAnyOrder>>(
          wave, step, kIndex)...);
    }
    (std::index_sequence_for<Args...>());
  }

  // These two return the flags of the lanes.
  template <auto kChosen>
  static u64 all_lanes(const Step& step, Row* rows, const auto&... inputs) {
    using Result = decltype(kChosen(Args{}...));
    u64 flagged = 0;
    for_each_chunk(step, [&](size_t at) {
      Values<decltype(value_of(Result{}))> values;
      Values<u32> flags;
      [&](const auto&... chunks) {
#pragma GCC unroll 1  // Leaves it to the loop vectoriser.
        for (unsigned i = 0; i < kChunk; ++i) {
          const Result result = kChosen(Args{chunks[i]}...);
          if constexpr (kResultRows<Result> != 0)
            values[i] = value_of(result);
          if constexpr (kHasFlag<Result>)
            flags[i] = -flag_of(result);
        }
      }(inputs.chunk(at)...);
      if constexpr (kResultRows<Result> != 0)
        put_chunk<kIsAllWide<Result>>(rows, at, values);
      if constexpr (kHasFlag<Result>)
        flagged |= u64{to_bits(load<Truth>(&flags[0]))} << at;
    });
    return flagged;
  }

  [[gnu::noinline]] static u64 some_lanes(const Wave& wave, const Step& step, Row* rows,
                                          u64 lanes) {
    u64 flagged = 0;
    with_inputs(wave, step, [&](const auto&... inputs) {
      for_each_lane(lanes, [&](unsigned lane) {
        const R result = kFunction(inputs[lane]...);
        put(rows, lane, value_of(result));
        flagged |= u64{flag_of(result)} << lane;
      });
    });
    return flagged;
  }

  // Computes all lanes at once, as host vectors.
  [[gnu::flatten]] static void vectorised(Wave& wave, const Step& step) {
    // With one active lane, run only that lane. Under QEMU, a host vector instruction is paid
    // for lane by lane.
    if ((wave.exec() & (wave.exec() - 1)) == 0) [[unlikely]]
      return serial(wave, step);
    const Output<kResultRows<R>> output(wave, step);
    with_inputs<kIsAllWide<R>>(wave, step, [&](const auto&... inputs) {
      const u64 flags = all_lanes<kFunction>(step, output.rows, inputs...);
      if constexpr (kHasFlag<R>)
        write_flags(wave, step, flags);
    });
    output.commit();
  }

  // Computes the active lanes one at a time.
  [[gnu::noinline]] static void serial(Wave& wave, const Step& step) {
    const u64 flags = some_lanes(wave, step, &wave.rows[step.dst], wave.exec());
    if constexpr (kHasFlag<R>)
      write_flags(wave, step, flags);
  }

  // Computes all lanes at once with kShortcut, and then the lanes that it flags with kFunction.
  template <auto kShortcut>
  [[gnu::flatten]] static void with_shortcut(Wave& wave, const Step& step) {
    const Output<kResultRows<R>> output(wave, step, false);
    with_inputs(wave, step, [&](const auto&... inputs) {
      const u64 hard = all_lanes<kShortcut>(step, output.rows, inputs...) & wave.exec();
      const u64 flags = hard != 0 ? some_lanes(wave, step, output.rows, hard) : 0;
      if constexpr (kHasFlag<R>)
        write_flags(wave, step, flags);
    });
    output.commit();
  }
};

}  // namespace kfdkit::isa::KFDKIT_PATH
