// SPDX-License-Identifier: MIT
//
// Derives each operation's Signature from its lane function, so that the two cannot disagree.
#include "engine/isa/ops/definitions.h"

namespace kfdkit::isa::portable {
namespace {

// There is no overload for other types, so a lane function that uses one does not compile.
constexpr Type type_of(std::type_identity<u32>) { return Type::kU32; }
constexpr Type type_of(std::type_identity<i32>) { return Type::kI32; }
constexpr Type type_of(std::type_identity<float>) { return Type::kF32; }
constexpr Type type_of(std::type_identity<u64>) { return Type::kU64; }
constexpr Type type_of(std::type_identity<i64>) { return Type::kI64; }
constexpr Type type_of(std::type_identity<double>) { return Type::kF64; }
constexpr Type type_of(std::type_identity<Immediate>) { return Type::kImmediate; }
constexpr Type type_of(std::type_identity<LaneBit>) { return Type::kLaneBit; }
constexpr Type type_of(std::type_identity<LaneNumber>) { return Type::kLaneNumber; }
constexpr Type type_of(std::type_identity<bool>) { return Type::kNone; }
template <class T>
constexpr Type type_of(std::type_identity<Flagged<T>>) {
  return type_of(std::type_identity<T>());
}

template <class R, class... Args>
constexpr Signature describe(std::string_view name, R (*)(Args...)) {
  return {name,
          type_of(std::type_identity<R>()),
          kHasFlag<R>,
          {type_of(std::type_identity<Args>())...}};
}

constexpr Signature kSignatures[] = {
#define OPERATION(name, units, ...) describe(#name, kDefinition<Op::name>),
#include "engine/isa/ops/operations.def"
#undef OPERATION
};

}  // namespace
}  // namespace kfdkit::isa::portable

namespace kfdkit::isa {

const Signature& signature_of(Op op) { return portable::kSignatures[static_cast<size_t>(op)]; }

}  // namespace kfdkit::isa
