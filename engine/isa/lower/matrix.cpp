// SPDX-License-Identifier: MIT
//
// Matrix instructions, and the moves to and from the AGPRs that came with them.
#include <fmt/core.h>

#include "engine/isa/lower/repertoire.h"

namespace kfdkit::isa {
namespace {

struct ElementType {
  const char* result_name;
  const char* name;
  Handler MatrixUnit::*run;
  char result_type;
  unsigned per_lane;  // How many elements of A or B one lane holds,
  unsigned rows;      // and in how many registers.
};

constexpr ElementType kTypes[] = {
    {"f32", "f32", &MatrixUnit::f32, 'f', 1, 1},   {"f32", "f16", &MatrixUnit::f16, 'f', 4, 2},
    {"f32", "bf16", &MatrixUnit::bf16, 'f', 2, 1}, {"f32", "bf16_1k", &MatrixUnit::bf16, 'f', 4, 2},
    {"i32", "i8", &MatrixUnit::i8, 'b', 4, 1},     {"f64", "f64", &MatrixUnit::f64, 'd', 1, 2},
};

struct Geometry {
  uint8_t size, blocks;
};
constexpr Geometry kSingleGeometries[] = {{32, 2}, {32, 1}, {16, 4}, {16, 1}, {4, 16}};
constexpr Geometry kDoubleGeometries[] = {{16, 1}, {4, 4}};

void lower(const ElementType& type, MatrixShape shape, Builder& b, const Instruction& in) {
  const bool broadcasts = in.cbsz != 0 || in.blgp != 0;
  if (1U << in.cbsz > shape.blocks || (type.result_type == 'd' && broadcasts))
    refuse("its shape has no such broadcast");
  shape.cbsz = in.cbsz;
  shape.blgp = in.blgp;

  const unsigned rows =
      shape.size * shape.size * shape.blocks / kLanes * dwords_of(type.result_type);
  const Operand& addend = in.src[2];
  b.emit(
      {.run = b.host().matrix.*type.run,
       .dst = b.vector_registers(in.dst.code, rows),
       .src = {b.vector_registers(in.src[0].code, type.rows),
               b.vector_registers(in.src[1].code, type.rows),
               addend.is_vector() ? b.vector_registers(addend.code, rows) : MatrixUnit::kUniformC},
       .parameter = std::bit_cast<u32>(shape),
       .scalar = {addend.is_vector() ? Scalar{} : b.scalar(addend.code, type.result_type),
                  Scalar{.constant = in.abid & ((1U << in.cbsz) - 1)}}});
}

void lower_agpr_move(Builder& b, const Instruction& in) {
  if (in.dpp || in.sdwa || b.mode().has(Mode::kIndexing))
    refuse("it cannot be indexed, and has no DPP or SDWA form");
  b.copy(b.vector_registers(in.dst.code), b.vector(in.src[0].code, 'b', in.literal));
}

}  // namespace

void add_matrix(Repertoire& repertoire) {
  for (const ElementType& type : kTypes) {
    std::span<const Geometry> geometries = kSingleGeometries;
    if (type.result_type == 'd')
      geometries = kDoubleGeometries;
    for (const auto [size, blocks] : geometries) {
      const uint8_t depth = kLanes * type.per_lane / (size * blocks);
      const MatrixShape shape = {size, depth, blocks, 0, 0};
      repertoire.add(
          fmt::format("v_mfma_{0}_{1}x{1}x{2}{3}", type.result_name, size, depth, type.name),
          [&type, shape](Builder& b, const Instruction& in) { lower(type, shape, b, in); });
    }
  }
  repertoire.add("v_accvgpr_{read,write,mov}_b32", lower_agpr_move);
}

}  // namespace kfdkit::isa
