// SPDX-License-Identifier: MIT
//
// Turns a function of one lane into a step. The function's signature says where its operands are:
// numbers come from Step::src in order, and the types below from elsewhere.
#pragma once

#include <type_traits>

#include "engine/isa/host/lane_types.h"
#include "engine/isa/host/simd.h"

namespace kfdkit::isa::KFDKIT_PATH {

template <class T>
class Input {
 public:
  Input(const Wave& wave, const Step& step, size_t index) : rows_(&wave.rows[step.src[index]]) {}

  T operator[](unsigned lane) const {
    if constexpr (sizeof(T) == 8)
      return std::bit_cast<T>(u64{rows_[1].lane[lane]} << 32 | rows_[0].lane[lane]);
    else
      return std::bit_cast<T>(rows_[0].lane[lane]);
  }

 private:
  const Row* rows_;
};

template <>
class Input<Parameter> {
 public:
  Input(const Wave&, const Step& step, size_t) : value_(step.parameter) {}
  Parameter operator[](unsigned) const { return {value_}; }

 private:
  u32 value_;
};

template <>
class Input<LaneNumber> {
 public:
  Input(const Wave&, const Step&, size_t) {}
  LaneNumber operator[](unsigned lane) const { return {lane}; }
};

template <>
class Input<LaneBit> {
 public:
  Input(const Wave& wave, const Step& step, size_t) {
    const u64 bits = wave.read<u64>(step.scalar[1]);
    for_each_chunk([&](unsigned at) { store(expanded_.lane + at, from_bits(bits >> at)); });
  }
  LaneBit operator[](unsigned lane) const { return {expanded_.lane[lane] & 1}; }

 private:
  Row expanded_;
};

template <class R>
inline constexpr unsigned kResultRows = sizeof(R) / 4;
template <class T>
inline constexpr unsigned kResultRows<Flagged<T>> = kResultRows<T>;
template <class R>
inline constexpr bool kHasFlag = std::is_same_v<R, bool>;
template <class T>
inline constexpr bool kHasFlag<Flagged<T>> = true;

template <class T>
void put(Row* rows, Row& flags, unsigned lane, T value) {
  if constexpr (std::is_same_v<T, bool>) {
    flags.lane[lane] = value ? ~0U : 0;
  } else if constexpr (kHasFlag<T>) {
    put(rows, flags, lane, value.value);
    flags.lane[lane] = -value.flag;
  } else if constexpr (sizeof(T) == 8) {
    rows[0].lane[lane] = std::bit_cast<u64>(value);
    rows[1].lane[lane] = std::bit_cast<u64>(value) >> 32;
  } else {
    rows[0].lane[lane] = std::bit_cast<u32>(value);
  }
}

inline u64 lanes_of(const Row& flags) {
  return lanes_where([&](unsigned at) { return load<Truth>(flags.lane + at); });
}

// Where a step that computes every lane puts its rows, and how they then reach the active lanes.
template <unsigned kRows>
class Output {
 public:
  Output(Wave& wave, const Step& step, bool in_place = true)
      : lanes(wave.exec() | step.forced),
        rows(&wave.rows[in_place && lanes == kAllLanes ? step.dst : row::kSpare]),
        destination_(&wave.rows[step.dst]) {}

  void commit() const {
    if (rows != destination_) {
      for (unsigned i = 0; i != kRows; ++i)
        merge(destination_[i], rows[i], lanes);
    }
  }

  const u64 lanes;
  Row* const rows;

 private:
  Row* const destination_;
};

// A comparison is inverted if its parameter is 1.
inline void write_flags(Wave& wave, const Step& step, u64 flags) {
  wave.write(step.sdst, (flags ^ -u64{step.parameter}) & wave.exec());
}

template <auto kFunction>
struct Kernel;

template <class R, class... Args, R (*kFunction)(Args...)>
struct Kernel<kFunction> {
  template <class Body>
  static void with_inputs(const Wave& wave, const Step& step, Body body) {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      body(Input<Args>(wave, step, kIndex)...);
    }
    (std::index_sequence_for<Args...>());
  }

  [[gnu::flatten]] static void wide(Wave& wave, const Step& step) {
    const Output<kResultRows<R>> output(wave, step);
    Row* const rows = output.rows;
    Row flags;
    with_inputs(wave, step, [&](const Input<Args>&... inputs) {
      KFDKIT_INDEPENDENT_LANES
      for (unsigned lane = 0; lane < kLanes; ++lane)
        put(rows, flags, lane, kFunction(inputs[lane]...));
    });
    if constexpr (kHasFlag<R>)
      write_flags(wave, step, lanes_of(flags));
    output.commit();
  }

  static void lanewise(Wave& wave, const Step& step) {
    std::conditional_t<kHasFlag<R>, Row, Row&> flags = wave.rows[row::kSpare];
    with_inputs(wave, step, [&](const Input<Args>&... inputs) {
      for_each_lane(wave.exec(), [&](unsigned lane) {
        put(&wave.rows[step.dst], flags, lane, kFunction(inputs[lane]...));
      });
    });
    if constexpr (kHasFlag<R>)
      write_flags(wave, step, lanes_of(flags));
  }

  // kShortcut gives the same value, and no flag, except in the lanes that it flags.
  template <auto kShortcut>
  [[gnu::flatten]] static void mostly(Wave& wave, const Step& step) {
    const Output<kResultRows<R>> output(wave, step, false);
    Row* const rows = output.rows;
    Row flags;
    u64 hard = 0;
    with_inputs(wave, step, [&](const Input<Args>&... inputs) {
      KFDKIT_INDEPENDENT_LANES
      for (unsigned lane = 0; lane < kLanes; ++lane)
        put(rows, flags, lane, kShortcut(inputs[lane]...));
      hard = lanes_of(flags) & wave.exec();
      for_each_lane(hard,
                    [&](unsigned lane) { put(rows, flags, lane, kFunction(inputs[lane]...)); });
    });
    if constexpr (kHasFlag<R>)
      write_flags(wave, step, hard != 0 ? lanes_of(flags) : 0);
    output.commit();
  }
};

// All lanes at once, as host vectors.
template <auto kFunction>
constexpr Handler wide() {
  return Kernel<kFunction>::wide;
}
template <class Lambda>
constexpr Handler wide(Lambda) {
  return wide<as_function<Lambda>(&Lambda::operator())>();
}

// The active lanes, one at a time.
template <auto kFunction>
constexpr Handler lanewise() {
  return Kernel<kFunction>::lanewise;
}
template <class Lambda>
constexpr Handler lanewise(Lambda) {
  return lanewise<as_function<Lambda>(&Lambda::operator())>();
}

// A shortcut for all lanes at once, then the whole function for those that need it.
template <auto kFunction, auto kShortcut>
constexpr Handler mostly() {
  return Kernel<kFunction>::template mostly<kShortcut>;
}

}  // namespace kfdkit::isa::KFDKIT_PATH
