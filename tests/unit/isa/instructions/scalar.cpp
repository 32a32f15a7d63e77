// SPDX-License-Identifier: MIT
#include "tests/unit/isa/instructions/check.h"

namespace kfdkit::isa::test {
namespace {

// clang-format off
TEST(ScalarInstructions, SignedAdditionReportsOverflow) {
  check({"gfx90a"}, {
      {"s_add_i32 s8, 0x7fffffff, 1;v_mov_b32 v0, src_scc", 1},
  });
}

TEST(ScalarInstructions, CarriesAndBorrowsPassThroughScc) {
  check({"gfx90a"}, {
      {"s_sub_u32 s8, 0, 1;s_subb_u32 s8, 5, 2;v_mov_b32 v0, s8", 2},
      {"s_lshl4_add_u32 s8, 0x10000001, 3;s_addc_u32 s8, s8, 0;v_mov_b32 v0, s8", 20},
  });
}

TEST(ScalarInstructions, ASignedBitFieldIsExtended) {
  check({"gfx90a"}, {
      {"s_mov_b32 s8, 0xf80;s_bfe_i32 s8, s8, 0x80004;v_mov_b32 v0, s8", ~7U},
  });
}

TEST(ScalarInstructions, AbsoluteDifference) {
  check({"gfx90a"}, {
      {"s_absdiff_i32 s8, 2, 5;v_mov_b32 v0, s8", 3},
  });
}

TEST(ScalarInstructions, QuadMasks) {
  check({"gfx90a"}, {
      {"s_wqm_b32 s8, 0x80210;v_mov_b32 v0, s8", 0xf0ff0},
      {"s_quadmask_b32 s8, 0x80210;v_mov_b32 v0, s8", 0x16},
  });
}

TEST(ScalarInstructions, BitSearches) {
  check({"gfx90a"}, {
      {"s_flbit_i32 s8, 0xffff3333;v_mov_b32 v0, s8", 16},
      {"s_ff0_i32_b64 s8, -1;v_mov_b32 v0, s8", ~0U},
  });
}

TEST(ScalarInstructions, BitsAreReplicated) {
  check({"gfx90a"}, {
      {"s_bitreplicate_b64_b32 s[8:9], 0x90000;v_mov_b32 v0, s9", 0xc3},
  });
}

TEST(ScalarInstructions, ConstantsAreWidenedTo64Bits) {
  check({"gfx90a"}, {
      {"s_mov_b64 s[8:9], 0x80000000;v_mov_b32 v0, s9", 0U},
      {"s_mov_b64 s[8:9], 1.0;v_mov_b32 v0, s9", 0x3ff00000},
  });
}

TEST(ScalarInstructions, AnImmediateIsExtendedByItsType) {
  check({"gfx90a"}, {
      {"s_mov_b32 s8, 0xffff;s_cmpk_eq_u32 s8, 0xffff;v_mov_b32 v0, src_scc", 1},
      {"s_mov_b32 s8, -1;s_cmpk_eq_i32 s8, 0xffff;v_mov_b32 v0, src_scc", 1},
      {"s_mov_b32 s8, 3;s_mulk_i32 s8, 0xfffe;v_mov_b32 v0, s8", ~5U},
  });
}

TEST(ScalarInstructions, AConditionalMoveKeepsItsDestination) {
  check({"gfx90a"}, {
      {"s_mov_b32 s8, 7;s_cmp_eq_u32 0, 1;s_cmov_b32 s8, 9;v_mov_b32 v0, s8", 7},
  });
}

TEST(ScalarInstructions, OneBitOf64IsSet) {
  check({"gfx90a"}, {
      {"s_mov_b64 s[8:9], 0;s_bitset1_b64 s[8:9], 35;v_mov_b32 v0, s9", 8},
  });
}

TEST(ScalarInstructions, M0IndexesRelativeMoves) {
  check({"gfx90a"}, {
      {"s_mov_b32 m0, 2;s_movreld_b32 s8, 11;s_movrels_b32 s8, s8;v_mov_b32 v0, s8", 11},
  });
}

TEST(ScalarInstructions, SaveExecReturnsTheOldMask) {
  check({"gfx90a"}, {
      {"s_mov_b64 exec, 15;s_andn2_saveexec_b64 s[8:9], 63;v_mov_b32 v0, s8",
       BY_LANE(lane == 4 || lane == 5 ? 15 : kOld)},
  });
}

TEST(ScalarInstructions, VcczIsAnOperand) {
  check({"gfx90a"}, {
      {"s_mov_b64 vcc, 0;v_mov_b32 v0, src_vccz", 1},
  });
}

TEST(ScalarInstructions, ACallReturnsTheNextAddress) {
  check({"gfx90a"}, {
      {"s_getpc_b64 s[8:9];s_call_b64 s[10:11], 0;s_sub_u32 s8, s10, s8;v_mov_b32 v0, s8", 4},
  });
}

TEST(ScalarInstructions, HardwareRegistersAreRead) {
  check({"gfx90a"}, {
      {"s_getreg_b32 s8, hwreg(HW_REG_MODE, 4, 6);v_mov_b32 v0, s8", 0x3f},
      {"s_getreg_b32 s8, hwreg(HW_REG_SH_MEM_BASES);v_mov_b32 v0, s8", 0x10002},
  });
}

TEST(ScalarInstructions, AnApertureIsAnOperand) {
  check({"gfx90a"}, {
      {"s_mov_b64 s[8:9], src_private_base;v_mov_b32 v0, s9", 0x20000},
  });
}

TEST(ScalarInstructions, TheDoorbellIndexArrivesInExec) {
  check({"gfx90a"}, {
      {"s_sendmsg 10;s_mov_b32 s8, exec_lo;s_mov_b64 exec, -1;v_mov_b32 v0, s8", 42},
  });
}

TEST(ScalarInstructions, ADebugTrapDoesNothing) {
  check({"gfx90a"}, {
      {"s_trap 3", kOld},
  });
}
// clang-format on

}  // namespace
}  // namespace kfdkit::isa::test
