// SPDX-License-Identifier: MIT
//
// Instructions whose result depends on the number of a lane, or on other lanes.
#include "tests/unit/isa/values/cases.h"

namespace kfdkit::isa::test::values {
namespace {

// The lane from which a lane reads. A negative one does not exist.
using LaneMap = std::function<int(const State&, int lane)>;

// Copies v2 to v8 across lanes. A lane whose source is missing or inactive gets 0 or is left alone.
void add_gather(Cases& cases, const std::string& code, const LaneMap& source_of, bool fills_zero) {
  cases.add({code, {}, [=](State& state) {
               state.for_active_lanes([&](unsigned lane) {
                 const int source = source_of(state, lane);
                 if (source >= 0 && state.active(source))
                   state.v[kResult][lane] = state.v[2][source];
                 else if (fills_zero)
                   state.v[kResult][lane] = 0;
               });
             }});
}

void add_dpp(Cases& cases, std::string_view control, int (*source_of)(int lane)) {
  const LaneMap map = [=](const State&, int lane) { return source_of(lane); };
  add_gather(cases, fmt::format("v_mov_b32_dpp v8, v2 {}", control), map, false);
  add_gather(cases, fmt::format("v_mov_b32_dpp v8, v2 {} bound_ctrl:1", control), map, true);
}

void add_dpp_controls(Cases& cases) {
  add_dpp(cases, "quad_perm:[2,3,3,0]", [](int i) { return i / 4 * 4 + "2330"[i % 4] - '0'; });
  add_dpp(cases, "row_shl:5", [](int i) { return i % 16 + 5 < 16 ? i + 5 : -1; });
  add_dpp(cases, "row_shr:2", [](int i) { return i % 16 >= 2 ? i - 2 : -1; });
  add_dpp(cases, "row_ror:3", [](int i) { return i / 16 * 16 + (i + 16 - 3) % 16; });
  add_dpp(cases, "row_mirror", [](int i) { return i / 16 * 16 + 15 - i % 16; });
  add_dpp(cases, "row_half_mirror", [](int i) { return i / 8 * 8 + 7 - i % 8; });
  if (cases.generation() >= 10) {
    add_dpp(cases, "row_share:9", [](int i) { return i / 16 * 16 + 9; });
    add_dpp(cases, "row_xmask:6", [](int i) { return i ^ 6; });
    return;
  }
  add_dpp(cases, "wave_shl:1", [](int i) { return i < 63 ? i + 1 : -1; });
  add_dpp(cases, "wave_shr:1", [](int i) { return i - 1; });
  add_dpp(cases, "wave_rol:1", [](int i) { return (i + 1) % 64; });
  add_dpp(cases, "wave_ror:1", [](int i) { return (i + 63) % 64; });
  // With the row masks that reductions give them, which leave out the rows that have no source.
  add_gather(
      cases, "v_mov_b32_dpp v8, v2 row_bcast:15 row_mask:0xa",
      [](const State&, int i) { return i / 16 % 2 == 1 ? i / 16 * 16 - 1 : -1; }, false);
  add_gather(
      cases, "v_mov_b32_dpp v8, v2 row_bcast:31 row_mask:0xc",
      [](const State&, int i) { return i >= 32 ? 31 : -1; }, false);
}

void add_permutations(Cases& cases) {
  // From gfx10 on, these work within each 32 lanes.
  const unsigned group = cases.generation() >= 10 ? 32 : 64;
  const auto addressed = [=](const State& state, int lane) -> int {
    return lane / group * group + (state.v[0][lane] + 20) / 4 % group;
  };
  add_gather(cases, "ds_bpermute_b32 v8, v0, v2 offset:20", addressed, true);
  cases.add({"ds_permute_b32 v8, v0, v2 offset:20", {}, [=](State& state) {
               std::array<u32, 64> received = {};  // The highest lane wins.
               state.for_active_lanes(
                   [&](unsigned lane) { received[addressed(state, lane)] = state.v[2][lane]; });
               state.for_active_lanes(
                   [&](unsigned lane) { state.v[kResult][lane] = received[lane]; });
             }});

  add_gather(
      cases, "ds_swizzle_b32 v8, v2 offset:swizzle(QUAD_PERM, 1, 3, 0, 0)",
      [](const State&, int i) { return i / 4 * 4 + "1300"[i % 4] - '0'; }, true);
  add_gather(
      cases, "ds_swizzle_b32 v8, v2 offset:swizzle(BITMASK_PERM, \"ip01i\")",
      [](const State&, int i) { return ((i & ~0b00110) | 0b00010) ^ 0b10001; }, true);

  for (const int other_row : {0, 16}) {
    add_gather(
        cases,
        fmt::format("v_permlane{}16_b32 v8, v2, s0, s1 op_sel:[0,1]", other_row != 0 ? "x" : ""),
        [=](const State& state, int i) -> int {
          return (i / 16 * 16 ^ other_row) + field(state.scalar(0, 64), i % 16 * 4, 4);
        },
        true);
  }
}

void add_single_lane_moves(Cases& cases) {
  cases.add({"v_readlane_b32 s8, v0, s2", {}, [](State& state) {
               state.s[kResult] = state.v[0][state.s[2] % state.lanes];
             }});
  cases.add({"v_writelane_b32 v8, -7, s2", {}, [](State& state) {
               state.v[kResult][state.s[2] % state.lanes] = -7;
             }});
  cases.add(
      {"v_writelane_b32 v8, s0, 19", {}, [](State& state) { state.v[kResult][19] = state.s[0]; }});
  cases.add({"v_readfirstlane_b32 s8, v0", {}, [](State& state) {
               const u64 exec = state.mask(kExec);
               state.s[kResult] = state.v[0][exec == 0 ? 0 : std::countr_zero(exec)];
             }});
}

void add_count_of_lower_lanes(Cases& cases, std::string_view half, unsigned first_lane) {
  cases.add({fmt::format("v_mbcnt_{}_u32_b32 v8, v0, v2", half), {}, [=](State& state) {
               state.for_active_lanes([&](unsigned lane) {
                 const u64 lower = field(low_bits(lane), first_lane, 32);
                 state.v[kResult][lane] =
                     std::popcount(state.v[0][lane] & lower) + state.v[2][lane];
               });
             }});
}

}  // namespace

void add_cross_lane_cases(Cases& cases) {
  add_dpp_controls(cases);
  add_permutations(cases);
  add_single_lane_moves(cases);
  add_count_of_lower_lanes(cases, "lo", 0);
  add_count_of_lower_lanes(cases, "hi", 32);
}

}  // namespace kfdkit::isa::test::values
