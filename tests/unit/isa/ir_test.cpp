// SPDX-License-Identifier: MIT
//
// The IR as a back end sees it: which nodes an instruction becomes, and which nodes are ill-typed.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "engine/isa/decode/decoder.h"
#include "engine/isa/ir/verify.h"
#include "engine/isa/lower/rules.h"
#include "tests/unit/isa/gpu.h"
#include "tests/unit/isa/probes.h"
#include "tests/unit/isa/toolchain.h"
#include "tools/isa-survey/code_object.h"

namespace kfdkit::isa::test {
namespace {

constexpr Mode kKeepsDenormals = {0xf0 | Mode::kIeee};

std::vector<ir::Node> nodes_of(const Target& target, const Instruction& in, Mode mode,
                               unsigned lanes) {
  std::vector<ir::Node> nodes;
  Builder builder({target, mode, lanes}, 0, nodes);
  lower_instruction(builder, in);
  builder.finish();
  return nodes;
}

std::vector<ir::Node> nodes_of(const std::string& assembly, Mode mode = kKeepsDenormals) {
  const Target& target = target_named("gfx90a");
  const std::optional<Instruction> in = decode(target, assemble({"gfx90a"}, assembly));
  return in ? nodes_of(target, *in, mode, kLanes) : std::vector<ir::Node>();
}

std::vector<Op> operations_of(const std::vector<ir::Node>& nodes) {
  std::vector<Op> operations;
  operations.reserve(nodes.size());
  for (const ir::Node& node : nodes)
    operations.push_back(std::get<ir::Compute>(node).op);
  return operations;
}

TEST(Builder, KeepsItsOwnCopyOfTheContext) {
  std::vector<ir::Node> nodes;
  LoweringContext context = {target_named("gfx1030"), kKeepsDenormals, 32};
  const Builder builder(context, 0, nodes);
  context.lanes = 64;
  EXPECT_EQ(builder.lanes(), 32);
}

ir::Value vgprs(unsigned first, unsigned dwords = 1) {
  return ir::registers(ir::Value::Kind::kVgpr, first, dwords);
}

// From the instruction's name alone, as AMD's manuals build names.
bool touches_memory(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
  if (name.starts_with("image_"))
    return !has("_get_");
  if (!name.starts_with("ds_"))
    return has("_load_") || has("_store_") || has("_atomic_");
  return !has("permute") && !has("swizzle") && !has("_gws_") && name != "ds_nop";
}

// Some machine code for every opcode number. Room for a literal follows each instruction.
std::vector<std::vector<uint32_t>> plain_instructions(const Target& target) {
  std::vector<std::vector<uint32_t>> all;
  for (const Probe& probe : opcode_probes(target)) {
    for (const uint64_t fields : probe.plain_fields)
      all.emplace_back(probe.words(fields)).push_back(0);
  }
  return all;
}

TEST(Rules, EachNamesAnOpcodeAndNoTwoNameTheSame) {
  std::set<std::string_view> opcodes;
  for (const Target& target : targets()) {
    for (const Opcode* opcode : target.opcodes())
      opcodes.insert(opcode->common_name());
  }
  std::set<std::string_view> seen;
  for (const std::string_view name : implemented_names()) {
    EXPECT_TRUE(opcodes.contains(name)) << name << " is in no table of opcodes";
    EXPECT_TRUE(seen.insert(name).second) << name << " has two rules";
  }
}

TEST(Lowering, APlainInstructionIsOneNode) {
  const std::vector<ir::Node> nodes = nodes_of("v_add_f32 v1, s2, v3");
  ASSERT_EQ(operations_of(nodes), std::vector{Op::kAddF32});
  const auto& add = std::get<ir::Compute>(nodes.front());
  EXPECT_EQ(add.result, vgprs(1));
  EXPECT_EQ(add.sources[0], ir::sgpr(2));
  EXPECT_EQ(add.sources[1], vgprs(3));
}

TEST(Lowering, ModifiersAndTheModeBecomeNodesOfTheirOwn) {
  using enum Op;
  EXPECT_EQ(operations_of(nodes_of("v_add_f32 v1, -v2, v3 clamp")),
            (std::vector{kChangeSign, kAddF32, kClampF32}));
  EXPECT_EQ(operations_of(nodes_of("v_add_f32 v1, v2, v3", {Mode::kIeee})),
            (std::vector{kFlushF32, kFlushF32, kAddF32, kFlushF32}));
}

TEST(Lowering, AllUnitsShareTheDefinitionOfAnOperation) {
  EXPECT_EQ(operations_of(nodes_of("s_mul_hi_u32 s0, s1, s2")),
            operations_of(nodes_of("v_mul_hi_u32 v0, v1, v2")));
  const std::vector<ir::Node> atomic = nodes_of("global_atomic_umin v[0:1], v2, off");
  ASSERT_EQ(atomic.size(), 1U);
  EXPECT_EQ(std::vector{std::get<ir::Access>(atomic.front()).op},
            operations_of(nodes_of("v_min_u32 v0, v1, v2")));
}

// Builder::finish() verifies the types of the nodes, and throws if one is wrong.
TEST(Lowering, EveryOpcodeIsWellTypedAndReachesMemoryOnlyThroughAccessNodes) {
  for (const Flavour& flavour : flavours()) {
    const Target& target = target_named(flavour.target);
    std::set<const Opcode*> lowered;
    for (const std::vector<uint32_t>& words : plain_instructions(target)) {
      const std::optional<Instruction> in = decode(target, words);
      if (!in)
        continue;
      try {
        for (const Mode mode : {kKeepsDenormals, Mode{0x0f}, Mode{Mode::kIndexing}}) {
          const std::vector<ir::Node> nodes = nodes_of(target, *in, mode, flavour.wave32 ? 32 : 64);
          const bool has_access = std::ranges::any_of(
              nodes, [](const ir::Node& node) { return std::holds_alternative<ir::Access>(node); });
          EXPECT_EQ(has_access, touches_memory(in->opcode->name)) << in->opcode->name;
          lowered.insert(in->opcode);
        }
      } catch (const Refusal&) {
        continue;  // The probe has an operand or a modifier that the instruction cannot have.
      }
    }
    // The probes have no valid immediate for these.
    for (const Opcode* opcode : target.opcodes()) {
      const bool needs_immediate = opcode->name.starts_with("s_getreg") ||
                                   opcode->name.starts_with("s_setreg") ||
                                   opcode->name == "s_sendmsg";
      EXPECT_TRUE(!is_implemented(*opcode) || needs_immediate || lowered.contains(opcode))
          << flavour << " " << opcode->name;
    }
  }
}

TEST(Verify, AcceptsAWellTypedNode) {
  EXPECT_NO_THROW(
      ir::verify(ir::Compute{Op::kAddF64, vgprs(0, 2), {vgprs(2, 2), ir::sgpr(4, 2)}}, kLanes));
}

TEST(Verify, RefusesAnOperandOfTheWrongSize) {
  EXPECT_THROW(ir::verify(ir::Compute{Op::kAddF64, vgprs(0, 2), {vgprs(2), vgprs(4, 2)}}, kLanes),
               std::logic_error);
}

TEST(Verify, RefusesARegisterBeyondItsFile) {
  EXPECT_THROW(ir::verify(ir::Compute{Op::kCopyB32, vgprs(ir::kVgprCount), {vgprs(0)}}, kLanes),
               std::logic_error);
}

TEST(Verify, RefusesAVectorSourceInTheScalarUnit) {
  EXPECT_THROW(ir::verify(ir::Compute{Op::kCopyB32, ir::sgpr(0), {vgprs(0)}}, kLanes),
               std::logic_error);
}

TEST(Verify, ALaneMaskHasTheSizeOfTheWave) {
  const ir::Compute compare = {
      .op = Op::kEqualB32, .sources = {vgprs(0), vgprs(1)}, .flag = ir::sgpr(0)};
  EXPECT_NO_THROW(ir::verify(compare, 32));
  EXPECT_THROW(ir::verify(compare, 64), std::logic_error);
}

TEST(CodeObjects, EachEmulatedTargetIsRecognisedInWhatLlvmAssembles) {
  for (const Target& target : targets()) {
    const Mapping file = map_file(assemble_object({target.facts.name}, "s_endpgm"));
    EXPECT_EQ(CodeObject::find_all({file.data(), file.size()}).at(0).gfx_target_version(),
              target.facts.version);
  }
}

}  // namespace
}  // namespace kfdkit::isa::test
