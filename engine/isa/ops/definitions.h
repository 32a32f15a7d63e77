// SPDX-License-Identifier: MIT
//
// Maps each operation to its lane function at compile time, for back ends.
#pragma once

#include "engine/isa/ops/atomic.h"
#include "engine/isa/ops/conversion.h"
#include "engine/isa/ops/division.h"
#include "engine/isa/ops/graphics.h"
#include "engine/isa/ops/operation.h"
#include "engine/isa/ops/packed_integer.h"
#include "engine/isa/ops/scalar.h"
#include "engine/isa/ops/transcendental.h"

namespace kfdkit::isa::KFDKIT_PATH {

// A pointer to the operation's lane function.
template <Op>
inline constexpr auto kDefinition = nullptr;

#define OPERATION(name, units, ...) \
  template <>                       \
  inline constexpr auto kDefinition<Op::name> = __VA_ARGS__;
#include "engine/isa/ops/operations.def"
#undef OPERATION

// Some common operations need branches only for rare operands. Such an operation has a shortcut: a
// function of the same arguments that vectorises, and that flags the lanes for which it may be
// wrong. In every other lane, the definition gives the same value as the shortcut, and no flag.
template <Op>
inline constexpr auto kShortcut = nullptr;

template <>
inline constexpr auto kShortcut<Op::kScaleByPowerF32> = scale_by_power_shortcut<float>;
template <>
inline constexpr auto kShortcut<Op::kScaleByPowerF64> = scale_by_power_shortcut<double>;
template <>
inline constexpr auto kShortcut<Op::kDivisionScaleF32> = Division<float>::scale_shortcut;
template <>
inline constexpr auto kShortcut<Op::kDivisionScaleF64> = Division<double>::scale_shortcut;
template <>
inline constexpr auto kShortcut<Op::kDivisionFinishF32> = Division<float>::finish_shortcut;
template <>
inline constexpr auto kShortcut<Op::kDivisionFinishF64> = Division<double>::finish_shortcut;
template <>
inline constexpr auto kShortcut<Op::kDivisionFixUpF32> = Division<float>::fix_up_shortcut;
template <>
inline constexpr auto kShortcut<Op::kDivisionFixUpF64> = Division<double>::fix_up_shortcut;

template <Op kOp>
inline constexpr bool kHasShortcut = !std::is_null_pointer_v<decltype(kShortcut<kOp>)>;

// Builds a table with an entry for each operation. `entry` is a lambda with an Op as its template
// parameter.
template <class Entry>
constexpr auto table_of_operations(Entry entry) {
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    using Value = decltype(entry.template operator()<Op{}>());
    return std::array<Value, kOperationCount>{
        entry.template operator()<static_cast<Op>(kIndex)>()...};
  }
  (std::make_index_sequence<kOperationCount>());
}

}  // namespace kfdkit::isa::KFDKIT_PATH
