// SPDX-License-Identifier: MIT
#include "tests/unit/isa/instructions/check.h"

namespace kfdkit::isa::test {
namespace {

// clang-format off
TEST(Modifiers, AbsComesBeforeNeg) {
  check({"gfx90a"}, {
      {"set -3.0;v_add_f32 v0, -|v2|, 1.0", bits(-2)},
  });
}

TEST(Modifiers, ClampLimitsFloatsAndZeroesNaNs) {
  check({"gfx90a"}, {
      {"set 3.0;v_mul_f32 v0, v2, v2 clamp", bits(1)},
      {"set 0x7fc00000;v_mul_f32 v0, v2, v2 clamp", 0U},
  });
}

TEST(Modifiers, OmodAppliesOnlyOutsideIeeeMode) {
  check({"gfx90a"}, {
      {"set 3.0;v_mul_f32 v0, v2, v2 mul:4", bits(9)},  // Ignored in IEEE mode.
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 6), 0;set 3.0;v_mul_f32 v0, v2, v2 div:2", bits(4.5)},
  });
}

TEST(Modifiers, ClampSaturatesIntegers) {
  check({"gfx90a"}, {
      {"set -2;v_add_u32 v0, v2, 5 clamp", ~0U},
      {"set 0x7ff0;v_add_i16 v0, v2, v2 clamp", 0x5a5a7fff},
  });
}

TEST(Modifiers, A16BitResultFillsOneHalf) {
  check({"gfx90a"}, {
      {"set 0xffff;v_add_u16 v0, v2, v2", 0xfffe},
      {"set 0x40003c00;v_fma_f16 v0, v2, v2, v2 op_sel:[1,1,0,1]", 0x45005a5a},
  });
}

TEST(Modifiers, SdwaSelectsParts) {
  check({"gfx90a"}, {
      {"set 0x8001ff02;v_add_u32_sdwa v0, sext(v2), v2 src0_sel:BYTE_1 src1_sel:WORD_1", 0x8000},
      {"set 0x81;v_mov_b32_sdwa v0, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", 0xffff8100},
      {"set 0x81;v_mov_b32_sdwa v0, v2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE", 0x5a815a5a},
  });
}

TEST(Modifiers, OpSelArrangesPackedOperands) {
  check({"gfx90a"}, {
      {"set 0x00030002, 0x00200010;v_pk_sub_u16 v0, v3, v2 op_sel:[0,1] op_sel_hi:[1,0]", 0x001e000d},
      {"set 0x40003c00;v_pk_add_f16 v0, v2, 4.0 op_sel_hi:[1,0] neg_hi:[1,0]", 0x40004500},
      {"set 1.0, 2.0;v_pk_add_f32 v[2:3], v[2:3], v[2:3] op_sel:[1,1] op_sel_hi:[0,1];v_mov_b32 v0, v3", bits(3)},
      {"set 1, 2, 3, 4;v_pk_mov_b32 v[2:3], v[4:5], v[2:3] op_sel:[1,0];v_lshl_or_b32 v0, v2, 4, v3", 0x41},
  });
}

TEST(Modifiers, MixedPrecision) {
  check({"gfx90a"}, {
      {"set 0x40000000, 3.0;v_fma_mix_f32 v0, v2, v3, -v3 op_sel:[1,0,0] op_sel_hi:[1,0,0]", bits(3)},
      {"set 2.0;v_fma_mixhi_f16 v0, v2, v2, 1.0", 0x45005a5a},
  });
}

TEST(Modifiers, ASelectNegatesItsSource) {
  check({"gfx90a"}, {
      {"set 1.0, 2.0;v_cmp_gt_u32 vcc, 1, v1;v_cndmask_b32 v0, -v2, v3, vcc", BY_LANE(bits(lane == 0 ? 2 : -1))},
  });
}

TEST(Modifiers, CmpxWritesExecAndItsDestination) {
  check({"gfx90a"}, {
      {"v_cmpx_gt_u32 s[8:9], 3, v1;v_mov_b32 v0, s8", BY_LANE(lane < 3 ? 7 : kOld)},
  });
}

TEST(Modifiers, GprIndexingMovesAnOperand) {
  check({"gfx90a"}, {
      {"set 10, 11, 12, 13;s_set_gpr_idx_on 2, gpr_idx(SRC0);v_mov_b32 v0, v2;s_set_gpr_idx_off", 12},
      {"set;s_set_gpr_idx_on 3, gpr_idx(DST);v_mov_b32 v2, 9;s_set_gpr_idx_off;v_mov_b32 v0, v5", 9},
  });
}

TEST(Modes, F32IsRoundedInEachDirection) {
  check({"gfx90a"}, {
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1;set 1;v_add_f32 v0, 1.0, v2", 0x3f800001},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 2;set 1;v_sub_f32 v0, -1.0, v2", 0xbf800001},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3;set 1;v_sub_f32 v0, 1.0, v2", 0x3f7fffff},
  });
}

TEST(Modes, F16HasItsOwnRoundingMode) {
  check({"gfx90a"}, {
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 1;set 1;v_add_f16 v0, 1.0, v2", 0x3c01},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 1;set 1;v_add_f32 v0, 1.0, v2", 0x3f800000},
  });
}

TEST(Modes, DenormalInputsAndResultsAreFlushedSeparately) {
  check({"gfx90a"}, {
      {"set 1;v_add_f32 v0, v2, v2", 2},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 2;set 0x400000;v_add_f32 v0, v2, v2", 0U},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 1;set 0x400000;v_add_f32 v0, v2, v2", 0x800000},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 1;set 0x80800000;v_mul_f32 v0, 0.5, v2", 0x80000000},
  });
}

TEST(Modes, MadAlwaysFlushes) {
  check({"gfx90a"}, {
      {"set 0x400000;v_mad_f32 v0, v2, 4.0, 0", 0U},
  });
}

TEST(Modes, IeeeModeDecidesWhatASignallingNaNDoes) {
  check({"gfx90a"}, {
      {"set 0x7f800001;v_max_f32 v0, 1.0, v2", 0x7fc00001},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 0;set 0x7f800001;v_max_f32 v0, 1.0, v2", bits(1)},
  });
}

TEST(Modes, NegativeZeroIsTheSmallerZero) {
  check({"gfx90a"}, {
      {"set 0x80000000;v_min_f32 v0, 0, v2", 0x80000000},
  });
}

TEST(Modes, F16OverflowCanSaturate) {
  check({"gfx90a"}, {
      {"set 65520.0;v_cvt_f16_f32 v0, v2", 0x7c00},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1;set 65520.0;v_cvt_f16_f32 v0, v2", 0x7bff},
  });
}

TEST(VectorInstructions, BytesArePermutedAndAligned) {
  check({"gfx90a"}, {
      {"set 0x84030201, 0x44332211, 0x0b0c0500;v_perm_b32 v0, v2, v3, v4", 0xff000211},
      {"set 0x84030201, 0x44332211;v_alignbyte_b32 v0, v2, v3, 3", 0x03020144},
  });
}

TEST(VectorInstructions, BytesAreComparedAndAveraged) {
  check({"gfx90a"}, {
      {"set 0x01ff0503, 0x0300050a;v_sad_u8 v0, v2, v3, 1", 265},
      {"set 0x01ff0503, 0x0300050a;v_msad_u8 v0, v2, v3, 1", 10},
      {"set 0x01ff0503, 0x0300050a;v_lerp_u8 v0, v2, v3, 1", 0x027f0507},
  });
}

TEST(VectorInstructions, DotProducts) {
  check({"gfx90a"}, {
      {"set 0xff020304, 0x05060708;v_dot4_i32_i8 v0, v2, v3, 1", 61},
      {"set 0xff020304, 0x05060708;v_dot4_u32_u8 v0, v2, v3, 1", 1341},
      {"set 0x80008000;v_dot2_i32_i16 v0, v2, v2, 1 clamp", 0x7fffffff},
      {"set 0x40004200;v_dot2_f32_f16 v0, v2, v2, 1.0", bits(14)},
  });
}

TEST(VectorInstructions, ConversionsSaturate) {
  check({"gfx90a"}, {
      {"set 1e10, -1e10;v_cvt_i32_f32 v2, v2;v_cvt_u32_f32 v3, v3;v_or_b32 v0, v2, v3", 0x7fffffff},
      {"set 70000.0, 1.0009;v_cvt_pkrtz_f16_f32 v0, v2, v3", 0x3c007bff},
      {"set -2.0, 0.25;v_cvt_pknorm_i16_f32 v0, v2, v3", 0x20008001},
      {"set 0x12345, -70000;v_cvt_pk_i16_i32 v0, v2, v3", 0x80007fff},
  });
}

TEST(VectorInstructions, TiesRoundToEven) {
  check({"gfx90a"}, {
      {"set 2.5, -3.5;v_rndne_f32 v2, v2;v_rndne_f32 v3, v3;v_mul_f32 v0, v2, v3", bits(-8)},
  });
}

TEST(VectorInstructions, SineCountsWholeTurns) {
  check({"gfx90a"}, {
      {"set 0.75;v_sin_f32 v0, v2", bits(-1)},
  });
}

TEST(VectorInstructions, AFractionStaysBelowOne) {
  check({"gfx90a"}, {
      {"set 0xb0000000;v_fract_f32 v0, v2", 0x3f7fffff},
  });
}

TEST(VectorInstructions, DivFmasRoundsOnlyOnce) {
  check({"gfx90a"}, {
      // The exact sum lies 2^-70 below a tie.
      {"set 0x33800001, 0x3f7ffffe, 0x3f800001;s_mov_b64 vcc, -1;v_div_fmas_f32 v0, v2, v3, v4", 0x1f800001},
  });
}

TEST(VectorInstructions, LegacyZeroTimesInfinityIsZero) {
  check({"gfx90a"}, {
      {"set 0x7f800000;v_mul_legacy_f32 v0, 0, v2", 0U},
  });
}

TEST(VectorInstructions, Median) {
  check({"gfx90a"}, {
      {"set 5.0, -1.0, 2.0;v_med3_f32 v0, v2, v3, v4", bits(2)},
  });
}

TEST(VectorInstructions, ExponentsOfDenormals) {
  check({"gfx90a"}, {
      {"set 1.0, -149;v_ldexp_f32 v0, v2, v3", 1},
      {"set 1;v_frexp_exp_i32_f32 v0, v2", ~147U},
  });
}

TEST(VectorInstructions, A64BitMadReportsItsCarry) {
  check({"gfx90a"}, {
      {"set -1;v_mad_u64_u32 v[2:3], s[8:9], v2, v2, -1;v_mov_b32 v0, s8", ~0U},
  });
}

TEST(VectorInstructions, RegistersAreSwapped) {
  check({"gfx90a"}, {
      {"set 1, 2;v_swap_b32 v2, v3;v_lshl_or_b32 v0, v2, 4, v3", 0x21},
  });
}

TEST(VectorInstructions, AgprsAreMoved) {
  check({"gfx90a"}, {
      {"v_accvgpr_write_b32 a7, v1;v_accvgpr_mov_b32 a9, a7;v_accvgpr_read_b32 v0, a9", BY_LANE(lane)},
  });
}

TEST(VectorInstructions, LowerLanesAreCounted) {
  check({"gfx90a"}, {
      {"v_mbcnt_lo_u32_b32 v0, 5, 0;v_mbcnt_hi_u32_b32 v0, 1, v0", BY_LANE((lane > 0) + (lane > 2) + (lane > 32))},
  });
}

// The interpreter runs a pair of additions as one step, unless they depend on each other otherwise.
TEST(VectorInstructions, TwoAdditionsMakeOneOf64Bits) {
  check({"gfx90a"}, {
      {"set -8, 5;v_add_co_u32 v2, vcc, v1, v2;v_addc_co_u32 v0, vcc, -1, v3, vcc", BY_LANE(lane < 8 ? 4 : 5)},
      {"set -8, 5;v_add_co_u32 v2, vcc, v1, v2;v_addc_co_u32 v0, vcc, v2, v3, vcc", BY_LANE(lane - 3 + (lane >= 8))},
      {"set -1, -1;s_mov_b64 exec, 6;v_add_co_u32 v2, vcc, 1, v2;v_addc_co_u32 v3, vcc, 0, v3, vcc;v_mov_b32 v0, vcc_lo", BY_LANE(lane == 1 || lane == 2 ? 6 : kOld)},
  });
  check({"gfx1030", true}, {
      {"set -1, -1;s_mov_b32 s9, 7;v_add_co_u32 v2, s8, 1, v2;v_add_co_ci_u32 v3, s8, 0, v3, s8;v_mov_b32 v0, s9", 7},
      {"set -1;s_mov_b32 s8, 0;v_add_co_u32 v2, s8, 1, v2;v_add_co_ci_u32 v0, s8, s8, v1, s8", BY_LANE(lane)},
  });
}
// clang-format on

}  // namespace
}  // namespace kfdkit::isa::test
