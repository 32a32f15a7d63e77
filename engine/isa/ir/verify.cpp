// SPDX-License-Identifier: MIT
#include "engine/isa/ir/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace kfdkit::isa::ir {
namespace {

using Kind = Value::Kind;

bool is_in_its_file(const Value& value) {
  const unsigned end = value.index + value.dwords;
  switch (value.kind) {
    case Kind::kConstant:
      return value.dwords <= 2;
    case Kind::kSgpr:
      return end <= kSgprCount;
    case Kind::kHidden:
      return end <= kHiddenDwords;
    case Kind::kScalarTemporary:
      return end <= kScalarTemporaries;
    case Kind::kVgpr:
      return end <= kVgprCount;
    case Kind::kVectorTemporary:
      return end <= kVectorTemporaries;
    default:
      return false;
  }
}

// Each of these tests that a value has so many dwords, and is of the kind in the function's name.
bool any(const Value& value, unsigned dwords = 1) {
  return value.dwords == dwords && is_in_its_file(value);
}
bool uniform(const Value& value, unsigned dwords = 1) {
  return value.is_uniform() && any(value, dwords);
}
bool scalar_register(const Value& value, unsigned dwords = 1) {
  return value.kind != Kind::kConstant && uniform(value, dwords);
}
bool vector(const Value& value, unsigned dwords = 1) {
  return value.is_vector() && any(value, dwords);
}
bool temporary(const Value& value, unsigned dwords) {
  return value.kind == Kind::kVectorTemporary && any(value, dwords);
}

// Each operator() returns whether a node or an address is well formed.
struct Rules {
  unsigned mask_dwords;

  bool operator()(const Compute& node) const {
    const Signature& signature = signature_of(node.op);
    const bool is_scalar = node.is_scalar();
    if (!has_unit(node.op, is_scalar ? unit::kScalar : unit::kVector | unit::kVectorSerial))
      return false;
    for (size_t i = 0; i < kMaxArguments; ++i) {
      if (!suits(node.sources[i], signature.arguments[i], is_scalar))
        return false;
    }
    const unsigned dwords = dwords_of(signature.result);
    const bool result_suits = dwords == 0 ? !node.result.exists()
                              : is_scalar ? scalar_register(node.result, dwords)
                                          : vector(node.result, dwords);
    const bool flag_suits = !signature.has_flag ? !node.flag.exists() && !node.inverts_flag
                            : is_scalar         ? node.flag == scc() && !node.inverts_flag
                                                : scalar_register(node.flag, mask_dwords);
    return result_suits && flag_suits;
  }

  bool suits(const Value& source, Type type, bool is_scalar) const {
    if (is_number(type))
      return is_scalar ? uniform(source, dwords_of(type)) : any(source, dwords_of(type));
    if (type == Type::kImmediate)
      return source.kind == Kind::kConstant && source.dwords == 1;
    if (type == Type::kLaneBit)
      return is_scalar ? source == scc() : uniform(source, mask_dwords);
    return !source.exists();
  }

  bool operator()(const Access& node) const {
    const unsigned dwords = (node.bytes + 3) / 4;
    const auto in_registers = node.is_scalar() ? scalar_register : vector;
    if (!std::visit(*this, node.address))
      return false;
    if (node.kind != Access::Kind::kAtomic) {
      const bool size_suits =
          node.is_scalar()
              ? node.bytes >= 4 && node.bytes <= 64 && std::has_single_bit(node.bytes)
              : node.bytes == 1 || node.bytes == 2 || (node.bytes == 4 * dwords && dwords - 1 < 4);
      return size_suits && !std::holds_alternative<ScalarLdsAddress>(node.address) &&
             in_registers(node.kind == Access::Kind::kLoad ? node.result : node.data[0], dwords);
    }
    const Signature& signature = signature_of(node.op);
    return has_unit(node.op, unit::kAtomic) && node.bytes == 4 * dwords_of(signature.result) &&
           (!node.result.exists() || in_registers(node.result, dwords)) &&
           in_registers(node.data[0], dwords) &&
           (is_number(signature.arguments[2]) ? in_registers(node.data[1], dwords)
                                              : !node.data[1].exists());
  }

  bool operator()(const GlobalAddress& at) const {
    return at.base.exists() ? uniform(at.base, 2) && vector(at.offset) : vector(at.offset, 2);
  }
  bool operator()(const FlatAddress& at) const {
    return vector(at.address, 2) && uniform(at.private_base, 2);
  }
  bool operator()(const PrivateAddress& at) const {
    return any(at.offset) && uniform(at.private_base, 2);
  }
  bool operator()(const LdsAddress& at) const {
    return any(at.offset) && (!at.limit.exists() || uniform(at.limit));
  }
  bool operator()(const BufferAddress& at) const {
    return scalar_register(at.descriptor, 4) && (!at.index.exists() || vector(at.index)) &&
           (!at.offset.exists() || vector(at.offset)) && uniform(at.scalar_offset);
  }
  bool operator()(const ImageAddress& at) const {
    return scalar_register(at.descriptor, 8) && vector(at.texel, 4);
  }
  bool operator()(const ScalarAddress& at) const {
    return scalar_register(at.base, at.is_buffer() ? 4 : 2) && uniform(at.offset);
  }
  bool operator()(const ScalarLdsAddress& at) const { return uniform(at.offset); }

  bool operator()(const MatrixMultiplyAdd& node) const {
    const MatrixShape& shape = node.shape;
    return mask_dwords == 2 && shape.allows(node.broadcast) &&
           vector(node.result, shape.result_registers()) &&
           vector(node.a, shape.factor_registers()) && vector(node.b, shape.factor_registers()) &&
           (vector(node.c, shape.result_registers()) || uniform(node.c, shape.sum_dwords()));
  }

  bool operator()(const ConvertElement& node) const {
    return (scalar_register(node.descriptor, 4) || scalar_register(node.descriptor, 8)) &&
           temporary(node.result, 4) && temporary(node.source, 4);
  }
  bool operator()(const ReadImageAddress& node) const {
    return temporary(node.result, 4) && scalar_register(node.descriptor, 8) &&
           node.first >= 256;  // The operand code of v0.
  }
  bool operator()(const ReadImageSize& node) const {
    return temporary(node.result, 4) && scalar_register(node.descriptor, 8) && vector(node.level);
  }
  static bool suits(const Sampling& sampling) {
    return scalar_register(sampling.image, 8) && scalar_register(sampling.sampler, 4);
  }
  bool operator()(const FindTap& node) const {
    return suits(node.sampling) && node.number < kMaxTaps && temporary(node.tap, 5) &&
           temporary(node.coordinates, 3);
  }
  bool operator()(const AddTap& node) const {
    return suits(node.sampling) && temporary(node.result, 4) && temporary(node.sum, 8) &&
           temporary(node.tap, 5) && temporary(node.element, 4);
  }

  bool operator()(const Shuffle& node) const {
    const auto is_lane = [](int lane) { return lane >= Shuffle::kNoLane && lane < int{kLanes}; };
    return vector(node.result) && vector(node.source) &&
           std::ranges::all_of(node.source_lanes, is_lane) &&
           (!node.served.exists() || scalar_register(node.served, mask_dwords));
  }
  bool operator()(const Gather& node) const {
    return vector(node.result) && vector(node.source) && vector(node.lane);
  }
  bool operator()(const Scatter& node) const {
    return vector(node.result) && vector(node.source) && vector(node.lane);
  }
  bool operator()(const ReadLane& node) const {
    return scalar_register(node.result) && any(node.source) &&
           (!node.lane.exists() || uniform(node.lane));
  }
  bool operator()(const WriteLane& node) const {
    return vector(node.result) && uniform(node.source) && uniform(node.lane);
  }

  bool operator()(const ReadIndexed& node) const {
    return (vector(node.result) || scalar_register(node.result) ||
            scalar_register(node.result, 2)) &&
           uniform(node.offset);
  }
  bool operator()(const WriteIndexed& node) const {
    return (any(node.source) || uniform(node.source, 2)) && uniform(node.offset);
  }
  bool operator()(const CopyAllLanes& node) const {
    return vector(node.result) && vector(node.source);
  }

  bool operator()(const ReadState& node) const {
    return scalar_register(node.result, node.what >= ReadState::What::kShaderClock ? 2 : 1);
  }
  bool operator()(const WriteMode& node) const { return uniform(node.source); }

  bool operator()(const Branch& node) const {
    const bool tests_mask = node.condition >= Branch::If::kMaskEmpty;
    return uniform(node.target, 2) &&
           (node.condition == Branch::If::kAlways || node.target.kind == Kind::kConstant) &&
           (tests_mask ? uniform(node.mask, mask_dwords) : !node.mask.exists());
  }
  bool operator()(const SendInterrupt& node) const { return uniform(node.data); }
  bool operator()(const GlobalSync& node) const {
    return uniform(node.resource) && uniform(node.argument);
  }

  // These have no operands.
  bool operator()(const Suspend&) const { return true; }
  bool operator()(const Trap&) const { return true; }
  bool operator()(const Fence&) const { return true; }
  bool operator()(const InvalidateCode&) const { return true; }
};

}  // namespace

void verify(const Node& node, unsigned lanes) {
  if (std::visit(Rules{lanes / 32}, node))
    return;
  const Compute* compute = std::get_if<Compute>(&node);
  throw std::logic_error(fmt::format("an IR node of kind {} is ill-typed{}{}", node.index(),
                                     compute ? ": " : "",
                                     compute ? signature_of(compute->op).name : ""));
}

}  // namespace kfdkit::isa::ir
