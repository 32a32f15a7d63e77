// SPDX-License-Identifier: MIT
#include "tests/unit/isa/instructions/check.h"

namespace kfdkit::isa::test {
namespace {

// clang-format off
TEST(Gfx8, AdditionAlwaysCarries) {
  check({"gfx803"}, {
      {"set -1;v_add_u32 v2, vcc, 1, v2;v_addc_u32 v0, vcc, 2, v2, vcc", 3},
  });
}

TEST(Gfx8, A16BitMadClearsTheHighHalf) {
  check({"gfx803"}, {
      {"set 2;v_mad_u16 v0, v2, v2, v2", 6},
  });
}

TEST(Gfx8, M0IndexesVgprs) {
  check({"gfx803"}, {
      {"set 10, 11, 12;s_mov_b32 m0, 2;v_movrels_b32 v0, v2", 12},
  });
}

TEST(Gfx8, M0LimitsLds) {
  check({"gfx803"}, {
      {"set 8, 5;s_mov_b32 m0, -1;ds_write_b32 v2, v3;s_mov_b32 m0, 8;ds_read_b32 v0, v2", 0U},
  });
}

TEST(Gfx10, AWaveOf32LeavesTheUpperHalfOfVccAlone) {
  check({"gfx1030", true}, {
      {"s_mov_b32 vcc_hi, 9;v_cmp_gt_u32 vcc_lo, 64, v1;v_mov_b32 v0, vcc_hi", 9},
      {"s_mov_b32 vcc_hi, 9;s_mov_b32 vcc_lo, 0;v_mov_b32 v0, src_vccz", 1},
  });
}

TEST(Gfx10, CmpxWritesOnlyExec) {
  check({"gfx1030", true}, {
      {"s_mov_b32 vcc_lo, 9;v_cmpx_gt_u32 2, v1;v_mov_b32 v0, vcc_lo", BY_LANE(lane < 2 ? 9 : kOld)},
  });
}

TEST(Gfx10, TheNullRegisterDiscardsAResult) {
  check({"gfx1030", true}, {
      {"v_add_co_u32 v0, null, 0x12345, v1", BY_LANE(lane + 0x12345)},
  });
}

TEST(Gfx10, A16BitResultKeepsTheHighHalf) {
  check({"gfx1030", true}, {
      {"set 0xffff;v_add_nc_u16 v0, v2, v2", 0x5a5afffe},
  });
}

TEST(Gfx10, NewMovesBetweenLanes) {
  check({"gfx1030", true}, {
      {"v_mov_b32_dpp v0, v1 dpp8:[7,6,5,4,3,2,1,0]", BY_LANE(lane ^ 7)},
      {"v_mov_b32_dpp v0, v1 row_xmask:5", BY_LANE(lane ^ 5)},
      {"s_mov_b32 exec_lo, 1;v_mov_b32_dpp v0, v1 row_share:7 fi:1", BY_LANE(lane == 0 ? 7 : kOld)},
      {"v_permlanex16_b32 v0, v1, -1, 0", BY_LANE((~lane & 16) + (lane % 16 < 8 ? 15 : 0))},
  });
}

TEST(Gfx10, AnInstructionSetsTheDenormalMode) {
  check({"gfx1030", true}, {
      {"s_denorm_mode 0;set 1;v_add_f32 v0, v2, v2", 0U},
  });
}

TEST(Gfx10, FlatScratchIsAHardwareRegister) {
  check({"gfx1030", true}, {
      {"s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s6;s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s7;scratch_store_dword off, v1, off offset:8;s_load_dword s8, s[6:7], 0x114;v_mov_b32 v0, s8", 5},
  });
}
// clang-format on

}  // namespace
}  // namespace kfdkit::isa::test
