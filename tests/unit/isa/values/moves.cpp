// SPDX-License-Identifier: MIT
//
// Moves between register files, to and from indexed registers, and of parts of registers.
#include "tests/unit/isa/values/cases.h"

namespace kfdkit::isa::test::values {
namespace {

// Each of the places is in State::v, and M0 is added to it if its flag says so.
void add_vector_move(Cases& cases, const char* code, unsigned to, bool to_indexed, unsigned from,
                     bool from_indexed) {
  cases.add({code, [](State& state, Random&) { state.s[kM0] = state.round % 6; },
             [=](State& state) {
               const u32 index = state.s[kM0];
               state.for_active_lanes([&](unsigned lane) {
                 state.v[to + to_indexed * index][lane] =
                     state.v[from + from_indexed * index][lane];
               });
             }});
}

void add_indexed_scalar_moves(Cases& cases, unsigned bits) {
  const std::string operands =
      fmt::format("b{} {}, {}", bits, registers('s', kResult, bits), registers('s', 0, bits));
  const auto prepare = [=](State& state, Random&) { state.s[kM0] = state.round % 4 * bits / 32; };
  cases.add({"s_movrels_" + operands, prepare, [=](State& state) {
               state.set_scalar(kResult, bits, state.scalar(state.s[kM0], bits));
             }});
  cases.add({"s_movreld_" + operands, prepare, [=](State& state) {
               state.set_scalar(kResult + state.s[kM0], bits, state.scalar(0, bits));
             }});
}

// A part of a register, as SDWA selects it.
struct Part {
  const char* name;
  unsigned first, bits;
};
constexpr Part kParts[] = {{"BYTE_0", 0, 8},  {"BYTE_1", 8, 8},  {"BYTE_2", 16, 8},
                           {"BYTE_3", 24, 8}, {"WORD_0", 0, 16}, {"WORD_1", 16, 16},
                           {"DWORD", 0, 32}};

// Combines a sign-extended part of v0 with a zero-extended part of v2, into a part of v8.
void add_sdwa(Cases& cases, Part a, Part b, Part result, std::string_view unused) {
  const auto reference = [=](State& state) {
    state.for_active_lanes([&](unsigned lane) {
      const u32 value = signed_field(state.v[0][lane], a.first, a.bits) ^
                        field(state.v[2][lane], b.first, b.bits);
      u32& whole = state.v[kResult][lane];
      whole = unused == "SEXT"
                  ? signed_field(value, 0, result.bits) << result.first
                  : with_field(unused == "PAD" ? 0 : whole, result.first, result.bits, value);
    });
  };
  cases.add({fmt::format("v_xor_b32_sdwa v8, sext(v0), v2 dst_sel:{} dst_unused:UNUSED_{} "
                         "src0_sel:{} src1_sel:{}",
                         result.name, unused, a.name, b.name),
             {},
             reference});
}

}  // namespace

void add_move_cases(Cases& cases) {
  add_vector_move(cases, "v_accvgpr_read_b32 v8, a3", kResult, false, kA0 + 3, false);
  add_vector_move(cases, "v_accvgpr_write_b32 a8, v3", kA0 + 8, false, 3, false);
  add_vector_move(cases, "v_accvgpr_mov_b32 a8, a3", kA0 + 8, false, kA0 + 3, false);
  add_vector_move(cases, "v_movrels_b32 v8, v1", kResult, false, 1, true);
  add_vector_move(cases, "v_movreld_b32 v8, v1", kResult, true, 1, false);
  add_vector_move(cases, "v_movrelsd_b32 v8, v1", kResult, true, 1, true);
  add_indexed_scalar_moves(cases, 32);
  add_indexed_scalar_moves(cases, 64);

  cases.add({"v_swap_b32 v8, v0", {}, [](State& state) {
               state.for_active_lanes(
                   [&](unsigned lane) { std::swap(state.v[kResult][lane], state.v[0][lane]); });
             }});
  for (const unsigned select : {0, 1, 2, 3}) {
    cases.add(
        {fmt::format("v_pk_mov_b32 v[8:9], v[0:1], v[2:3] op_sel:[{},{}]", select % 2, select / 2),
         {},
         [=](State& state) {
           state.for_active_lanes([&](unsigned lane) {
             state.v[kResult][lane] = state.v[select % 2][lane];
             state.v[kResult + 1][lane] = state.v[2 + select / 2][lane];
           });
         }});
  }

  constexpr size_t kCount = std::size(kParts);
  size_t step = 0;
  for (const char* unused : {"PAD", "SEXT", "PRESERVE"}) {
    for (size_t i = 0; i < kCount; ++i)
      add_sdwa(cases, kParts[(i + 2 * step) % kCount], kParts[(i + step + 3) % kCount], kParts[i],
               unused);
    ++step;
  }
}

}  // namespace kfdkit::isa::test::values
