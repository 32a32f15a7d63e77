// SPDX-License-Identifier: MIT
//
// The names and types of the IR's operations. Lowering needs no more than this. The definitions are
// in definitions.h, which only back ends and signature.cpp include.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kfdkit::isa {

enum class Op : uint16_t {
#define OPERATION(name, units, ...) name,
#include "engine/isa/ops/operations.def"
#undef OPERATION
};

// Where the IR may use an operation. These are bits of a mask.
namespace unit {
inline constexpr unsigned kScalar = 1 << 0;  // Once for the wave.
inline constexpr unsigned kVector = 1 << 1;  // Once for each lane.
// Once for each lane too, but the lane function is rare or has branches, so it is not worth
// compiling for the host's vector instructions.
inline constexpr unsigned kVectorSerial = 1 << 2;
inline constexpr unsigned kAtomic = 1 << 3;  // On memory, whose old value is the first argument.

inline constexpr auto kByOperation = std::to_array<unsigned>({
#define OPERATION(name, units, ...) units,
#include "engine/isa/ops/operations.def"
#undef OPERATION
});
}  // namespace unit

inline constexpr size_t kOperationCount = unit::kByOperation.size();

// Whether the operation may be used in any of these units.
constexpr bool has_unit(Op op, unsigned units) {
  return (unit::kByOperation[static_cast<size_t>(op)] & units) != 0;
}

// The type of an argument or a result of a lane function. The last three are in lane_types.h.
enum class Type : uint8_t {
  kNone,
  kU32,
  kI32,
  kF32,
  kU64,
  kI64,
  kF64,
  kImmediate,
  kLaneBit,
  kLaneNumber,
};

constexpr bool is_number(Type type) { return type >= Type::kU32 && type <= Type::kF64; }
constexpr unsigned dwords_of(Type type) {
  return !is_number(type) ? 0 : type >= Type::kU64 ? 2 : 1;
}

inline constexpr size_t kMaxArguments = 4;

// What the C++ signature of an operation's lane function says.
struct Signature {
  std::string_view name;
  Type result = Type::kNone;  // kNone for a comparison, which has only a flag.
  bool has_flag = false;
  std::array<Type, kMaxArguments> arguments = {};  // Padded with kNone.
};

const Signature& signature_of(Op op);

}  // namespace kfdkit::isa
