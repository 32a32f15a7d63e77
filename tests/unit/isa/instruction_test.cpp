// SPDX-License-Identifier: MIT
//
// Instructions and modifiers that compiled C++ seldom reaches, against values worked out from their
// definitions. Each case is one wave, which begins with its lane number in v1 and ends with a
// result in v0. A semicolon separates instructions.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "tests/unit/isa/gpu.h"
#include "tests/unit/isa/toolchain.h"

namespace kfdkit::isa::test {
namespace {

using u32 = uint32_t;

struct Case {
  Case(const char* code, u32 value) : code(code), value(value) {}
  Case(const char* code, u32 (*of_lane)(u32)) : code(code), of_lane(of_lane) {}

  std::string code;
  u32 value = 0;
  u32 (*of_lane)(u32) = nullptr;
};

u32 bits(float value) { return std::bit_cast<u32>(value); }

// s[4:5] points to the dwords 0, 1, 2... 255, and s[6:7] to scratch. The workgroup has 1 KiB of
// LDS. `set` puts values into consecutive VGPRs from v2, and `buffer` puts a descriptor of the
// dwords into s[8:11].
void check(Flavour flavour, const std::vector<Case>& cases) {
  constexpr size_t kSlotWords = 128;
  std::string source = R"(
      .macro set a=0, b=0, c=0, d=0
        v_mov_b32 v2, \a
        v_mov_b32 v3, \b
        v_mov_b32 v4, \c
        v_mov_b32 v5, \d
      .endm)";
  source += fmt::format(R"(
      .macro buffer records, stride=0, word3={}
        s_mov_b32 s8, s4
        s_or_b32 s9, s5, \stride << 16
        s_mov_b32 s10, \records
        s_mov_b32 s11, \word3
      .endm)",
                        raw_dwords(target_named(flavour.target)));
  for (const Case& each : cases) {
    source += fmt::format(
        "\n.p2align 9;v_mov_b32 v1, v0;v_mov_b32 v0, 0x5a5a5a5a;{};s_mov_b32 exec_lo, -1;"
        "s_mov_b32 exec_hi, -1;buffer_store_dword v0, off, s[0:3], 0;s_endpgm",
        each.code);
  }
  std::ranges::replace(source, ';', '\n');
  const std::vector<u32> code = assemble(flavour, source);

  const u32 lanes = flavour.wave32 ? 32 : 64;
  for (const HostPath path : supported_paths()) {
    Gpu gpu(flavour.target, path);
    engine::Grid grid = gpu.prepare(code, lanes);
    gpu.give_scratch(grid, 64);
    grid.dispatch.wave32 = flavour.wave32;
    grid.dispatch.lds_bytes = 1024;
    grid.dispatch.rsrc2 = 8 << 1;
    for (const Case& each : cases) {
      const Array<u32> out = gpu.allocate<u32>(lanes);
      const Array<u32> data = gpu.allocate<u32>(256);
      std::iota(data.begin(), data.end(), 0);
      const uint64_t one_dword_per_lane = uint64_t{dwords_by_lane(gpu.target())} << 32 | lanes;
      const uint64_t sgprs[] = {out.address | uint64_t{4} << 48, one_dword_per_lane, data.address,
                                grid.dispatch.scratch_base};
      std::memcpy(grid.dispatch.user_sgprs.data(), sgprs, sizeof sgprs);
      ASSERT_TRUE(gpu.run(grid)) << each.code;
      for (u32 lane = 0; lane < lanes; ++lane) {
        const u32 expected = each.of_lane ? each.of_lane(lane) : each.value;
        if (out[lane] != expected) {
          ADD_FAILURE() << fmt::format("{}: lane {} has {:#x}, not {:#x}", each.code, lane,
                                       out[lane], expected);
          break;
        }
      }
      grid.dispatch.entry += kSlotWords * sizeof(u32);
    }
  }
}

constexpr u32 kOld = 0x5a5a5a5a;
#define BY_LANE(value) (+[](u32 lane) -> u32 { return (value); })

// clang-format off
TEST(Instructions, Scalar) {
  check({"gfx90a"}, {
      {"s_add_i32 s8, 0x7fffffff, 1;v_mov_b32 v0, src_scc", 1},
      {"s_sub_u32 s8, 0, 1;s_subb_u32 s8, 5, 2;v_mov_b32 v0, s8", 2},
      {"s_lshl4_add_u32 s8, 0x10000001, 3;s_addc_u32 s8, s8, 0;v_mov_b32 v0, s8", 20},
      {"s_mov_b32 s8, 0xf80;s_bfe_i32 s8, s8, 0x80004;v_mov_b32 v0, s8", ~7U},
      {"s_absdiff_i32 s8, 2, 5;v_mov_b32 v0, s8", 3},
      {"s_wqm_b32 s8, 0x80210;v_mov_b32 v0, s8", 0xf0ff0},
      {"s_quadmask_b32 s8, 0x80210;v_mov_b32 v0, s8", 0x16},
      {"s_flbit_i32 s8, 0xffff3333;v_mov_b32 v0, s8", 16},
      {"s_ff0_i32_b64 s8, -1;v_mov_b32 v0, s8", ~0U},
      {"s_bitreplicate_b64_b32 s[8:9], 0x90000;v_mov_b32 v0, s9", 0xc3},
      {"s_mov_b64 s[8:9], 0x80000000;v_mov_b32 v0, s9", 0U},
      {"s_mov_b64 s[8:9], 1.0;v_mov_b32 v0, s9", 0x3ff00000},
      {"s_mov_b32 s8, 0xffff;s_cmpk_eq_u32 s8, 0xffff;v_mov_b32 v0, src_scc", 1},
      {"s_mov_b32 s8, -1;s_cmpk_eq_i32 s8, 0xffff;v_mov_b32 v0, src_scc", 1},
      {"s_mov_b32 s8, 3;s_mulk_i32 s8, 0xfffe;v_mov_b32 v0, s8", ~5U},
      {"s_mov_b32 s8, 7;s_cmp_eq_u32 0, 1;s_cmov_b32 s8, 9;v_mov_b32 v0, s8", 7},
      {"s_mov_b64 s[8:9], 0;s_bitset1_b64 s[8:9], 35;v_mov_b32 v0, s9", 8},
      {"s_mov_b32 m0, 2;s_movreld_b32 s8, 11;s_movrels_b32 s8, s8;v_mov_b32 v0, s8", 11},
      {"s_mov_b64 exec, 15;s_andn2_saveexec_b64 s[8:9], 63;v_mov_b32 v0, s8",
       BY_LANE(lane == 4 || lane == 5 ? 15 : kOld)},
      {"s_mov_b64 vcc, 0;v_mov_b32 v0, src_vccz", 1},
      {"s_getpc_b64 s[8:9];s_call_b64 s[10:11], 0;s_sub_u32 s8, s10, s8;v_mov_b32 v0, s8", 4},
      {"s_getreg_b32 s8, hwreg(HW_REG_MODE, 4, 6);v_mov_b32 v0, s8", 0x3f},
      {"s_getreg_b32 s8, hwreg(HW_REG_SH_MEM_BASES);v_mov_b32 v0, s8", 0x10002},
      {"s_mov_b64 s[8:9], src_private_base;v_mov_b32 v0, s9", 0x20000},
      {"s_sendmsg 10;s_mov_b32 s8, exec_lo;s_mov_b64 exec, -1;v_mov_b32 v0, s8", 42},
      {"s_trap 3", kOld},
  });
}

TEST(Instructions, Modifiers) {
  check({"gfx90a"}, {
      {"set -3.0;v_add_f32 v0, -|v2|, 1.0", bits(-2)},
      {"set 3.0;v_mul_f32 v0, v2, v2 clamp", bits(1)},
      {"set 0x7fc00000;v_mul_f32 v0, v2, v2 clamp", 0U},
      {"set 3.0;v_mul_f32 v0, v2, v2 mul:4", bits(9)},  // Ignored in IEEE mode.
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 6), 0;set 3.0;v_mul_f32 v0, v2, v2 div:2", bits(4.5)},
      {"set -2;v_add_u32 v0, v2, 5 clamp", ~0U},
      {"set 0x7ff0;v_add_i16 v0, v2, v2 clamp", 0x5a5a7fff},
      {"set 0xffff;v_add_u16 v0, v2, v2", 0xfffe},
      {"set 0x40003c00;v_fma_f16 v0, v2, v2, v2 op_sel:[1,1,0,1]", 0x45005a5a},
      {"set 0x8001ff02;v_add_u32_sdwa v0, sext(v2), v2 src0_sel:BYTE_1 src1_sel:WORD_1", 0x8000},
      {"set 0x81;v_mov_b32_sdwa v0, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", 0xffff8100},
      {"set 0x81;v_mov_b32_sdwa v0, v2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE", 0x5a815a5a},
      {"set 0x00030002, 0x00200010;v_pk_sub_u16 v0, v3, v2 op_sel:[0,1] op_sel_hi:[1,0]", 0x001e000d},
      {"set 0x40003c00;v_pk_add_f16 v0, v2, 4.0 op_sel_hi:[1,0] neg_hi:[1,0]", 0x40004500},
      {"set 1.0, 2.0;v_pk_add_f32 v[2:3], v[2:3], v[2:3] op_sel:[1,1] op_sel_hi:[0,1];v_mov_b32 v0, v3", bits(3)},
      {"set 1, 2, 3, 4;v_pk_mov_b32 v[2:3], v[4:5], v[2:3] op_sel:[1,0];v_lshl_or_b32 v0, v2, 4, v3", 0x41},
      {"set 0x40000000, 3.0;v_fma_mix_f32 v0, v2, v3, -v3 op_sel:[1,0,0] op_sel_hi:[1,0,0]", bits(3)},
      {"set 2.0;v_fma_mixhi_f16 v0, v2, v2, 1.0", 0x45005a5a},
      {"set 1.0, 2.0;v_cmp_gt_u32 vcc, 1, v1;v_cndmask_b32 v0, -v2, v3, vcc", BY_LANE(bits(lane == 0 ? 2 : -1))},
      {"v_cmpx_gt_u32 s[8:9], 3, v1;v_mov_b32 v0, s8", BY_LANE(lane < 3 ? 7 : kOld)},
      {"set 10, 11, 12, 13;s_set_gpr_idx_on 2, gpr_idx(SRC0);v_mov_b32 v0, v2;s_set_gpr_idx_off", 12},
      {"set;s_set_gpr_idx_on 3, gpr_idx(DST);v_mov_b32 v2, 9;s_set_gpr_idx_off;v_mov_b32 v0, v5", 9},
  });
}

TEST(Instructions, Modes) {
  check({"gfx90a"}, {
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1;set 1;v_add_f32 v0, 1.0, v2", 0x3f800001},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 2;set 1;v_sub_f32 v0, -1.0, v2", 0xbf800001},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3;set 1;v_sub_f32 v0, 1.0, v2", 0x3f7fffff},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 1;set 1;v_add_f16 v0, 1.0, v2", 0x3c01},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 1;set 1;v_add_f32 v0, 1.0, v2", 0x3f800000},
      {"set 1;v_add_f32 v0, v2, v2", 2},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 2;set 0x400000;v_add_f32 v0, v2, v2", 0U},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 1;set 0x400000;v_add_f32 v0, v2, v2", 0x800000},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 1;set 0x80800000;v_mul_f32 v0, 0.5, v2", 0x80000000},
      {"set 0x400000;v_mad_f32 v0, v2, 4.0, 0", 0U},
      {"set 0x7f800001;v_max_f32 v0, 1.0, v2", 0x7fc00001},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 0;set 0x7f800001;v_max_f32 v0, 1.0, v2", bits(1)},
      {"set 0x80000000;v_min_f32 v0, 0, v2", 0x80000000},
      {"set 65520.0;v_cvt_f16_f32 v0, v2", 0x7c00},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1;set 65520.0;v_cvt_f16_f32 v0, v2", 0x7bff},
  });
}

TEST(Instructions, Vector) {
  check({"gfx90a"}, {
      {"set 0x84030201, 0x44332211, 0x0b0c0500;v_perm_b32 v0, v2, v3, v4", 0xff000211},
      {"set 0x84030201, 0x44332211;v_alignbyte_b32 v0, v2, v3, 3", 0x03020144},
      {"set 0x01ff0503, 0x0300050a;v_sad_u8 v0, v2, v3, 1", 265},
      {"set 0x01ff0503, 0x0300050a;v_msad_u8 v0, v2, v3, 1", 10},
      {"set 0x01ff0503, 0x0300050a;v_lerp_u8 v0, v2, v3, 1", 0x027f0507},
      {"set 0xff020304, 0x05060708;v_dot4_i32_i8 v0, v2, v3, 1", 61},
      {"set 0xff020304, 0x05060708;v_dot4_u32_u8 v0, v2, v3, 1", 1341},
      {"set 0x80008000;v_dot2_i32_i16 v0, v2, v2, 1 clamp", 0x7fffffff},
      {"set 0x40004200;v_dot2_f32_f16 v0, v2, v2, 1.0", bits(14)},
      {"set 1e10, -1e10;v_cvt_i32_f32 v2, v2;v_cvt_u32_f32 v3, v3;v_or_b32 v0, v2, v3", 0x7fffffff},
      {"set 70000.0, 1.0009;v_cvt_pkrtz_f16_f32 v0, v2, v3", 0x3c007bff},
      {"set -2.0, 0.25;v_cvt_pknorm_i16_f32 v0, v2, v3", 0x20008001},
      {"set 0x12345, -70000;v_cvt_pk_i16_i32 v0, v2, v3", 0x80007fff},
      {"set 2.5, -3.5;v_rndne_f32 v2, v2;v_rndne_f32 v3, v3;v_mul_f32 v0, v2, v3", bits(-8)},
      {"set 0.75;v_sin_f32 v0, v2", bits(-1)},
      {"set 0xb0000000;v_fract_f32 v0, v2", 0x3f7fffff},
      // The exact sum lies 2^-70 below a tie.
      {"set 0x33800001, 0x3f7ffffe, 0x3f800001;s_mov_b64 vcc, -1;v_div_fmas_f32 v0, v2, v3, v4", 0x1f800001},
      {"set 0x7f800000;v_mul_legacy_f32 v0, 0, v2", 0U},
      {"set 5.0, -1.0, 2.0;v_med3_f32 v0, v2, v3, v4", bits(2)},
      {"set 1.0, -149;v_ldexp_f32 v0, v2, v3", 1},
      {"set 1;v_frexp_exp_i32_f32 v0, v2", ~147U},
      {"set -1;v_mad_u64_u32 v[2:3], s[8:9], v2, v2, -1;v_mov_b32 v0, s8", ~0U},
      {"set 1, 2;v_swap_b32 v2, v3;v_lshl_or_b32 v0, v2, 4, v3", 0x21},
      {"v_accvgpr_write_b32 a7, v1;v_accvgpr_mov_b32 a9, a7;v_accvgpr_read_b32 v0, a9", BY_LANE(lane)},
      {"v_mbcnt_lo_u32_b32 v0, 5, 0;v_mbcnt_hi_u32_b32 v0, 1, v0", BY_LANE((lane > 0) + (lane > 2) + (lane > 32))},
  });
}

TEST(Instructions, CrossLane) {
  check({"gfx90a"}, {
      {"v_mov_b32_dpp v0, v1 quad_perm:[3,3,0,1]", BY_LANE((lane & ~3) + (lane % 4 < 2 ? 3 : lane % 2))},
      {"v_mov_b32_dpp v0, v1 row_shr:3", BY_LANE(lane % 16 < 3 ? kOld : lane - 3)},
      {"v_mov_b32_dpp v0, v1 row_shl:3 bound_ctrl:1", BY_LANE(lane % 16 > 12 ? 0 : lane + 3)},
      {"v_mov_b32_dpp v0, v1 row_ror:1", BY_LANE(lane % 16 == 0 ? lane + 15 : lane - 1)},
      {"v_mov_b32_dpp v0, v1 wave_shr:1", BY_LANE(lane == 0 ? kOld : lane - 1)},
      {"v_mov_b32_dpp v0, v1 wave_rol:1", BY_LANE((lane + 1) % 64)},
      {"v_mov_b32_dpp v0, v1 row_mirror bank_mask:0x1", BY_LANE(lane % 16 < 4 ? lane ^ 15 : kOld)},
      {"v_add_u32_dpp v0, v1, v1 row_bcast:15 row_mask:0xa", BY_LANE((lane & 16) != 0 ? lane + (lane & 32) + 15 : kOld)},
      {"v_mov_b32_dpp v0, v1 row_bcast:31 row_mask:0xc", BY_LANE(lane >= 32 ? 31 : kOld)},
      {"v_mov_b32_dpp v0, v1 row_newbcast:5", BY_LANE((lane & ~15) + 5)},
      {"s_mov_b64 exec, 6;v_mov_b32_dpp v0, v1 row_shr:1", BY_LANE(lane == 2 ? 1 : kOld)},
      {"v_lshlrev_b32 v2, 2, v1;ds_bpermute_b32 v0, v2, v1 offset:8", BY_LANE((lane + 2) % 64)},
      {"v_lshlrev_b32 v2, 2, v1;ds_permute_b32 v0, v2, v1 offset:8", BY_LANE((lane + 62) % 64)},
      {"set 12;s_mov_b64 exec, 1;ds_bpermute_b32 v0, v2, v1", BY_LANE(lane == 0 ? 0 : kOld)},
      {"ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST, 8, 3)", BY_LANE((lane & ~7) + 3)},
      {"ds_swizzle_b32 v0, v1 offset:0xc420", BY_LANE((lane & 32) + (lane + 31) % 32)},
      {"ds_swizzle_b32 v0, v1 offset:0xe010", BY_LANE((lane & 48) + (0xf7b3d591e6a2c480 >> lane % 16 * 4 & 15))},
      {"s_mov_b64 exec, 0;v_readlane_b32 s8, v1, 41;v_writelane_b32 v0, s8, 2", BY_LANE(lane == 2 ? 41 : kOld)},
      {"s_mov_b64 exec, 24;v_readfirstlane_b32 s8, v1;s_mov_b64 exec, -1;v_mov_b32 v0, s8", 3},
  });
}

TEST(Instructions, Memory) {
  const std::string buffer = "buffer 40;";
  const std::string raw = buffer + "v_lshlrev_b32 v2, 3, v1;buffer_load_dwordx3 v[2:4], v2, s[8:11], 0 offen;v_add3_u32 v0, v2, v3, v4";
  const std::string indexed = buffer + "s_or_b32 s9, s9, 0xc0000;buffer_load_dword v0, v1, s[8:11], 4 idxen offset:4";
  const std::string scalar = buffer + "s_buffer_load_dwordx2 s[12:13], s[8:11], 36;s_lshl4_add_u32 s8, s12, s13;v_mov_b32 v0, s8";
  check({"gfx90a"}, {
      {raw.c_str(), BY_LANE(lane < 4 ? 6 * lane + 3 : lane == 4 ? 17 : 0)},
      {indexed.c_str(), BY_LANE(lane < 40 ? 3 * lane + 2 : 0)},
      {scalar.c_str(), 0x90},
      {"s_mov_b32 s8, 77;s_store_dword s8, s[4:5], 8 glc;s_dcache_wb;set;global_load_dword v0, v2, s[4:5] offset:8", 77},
      {"s_mov_b32 s8, 50;s_mov_b32 s9, 3;s_atomic_cmpswap s[8:9], s[4:5], 12 glc;s_load_dword s9, s[4:5], 12;s_add_u32 s8, s8, s9;v_mov_b32 v0, s8", 53},
      {"set 0, 3;global_atomic_inc v0, v2, v3, s[4:5] glc", BY_LANE(lane % 4)},
      {"set 0, 3;global_atomic_dec v0, v2, v3, s[4:5] glc", BY_LANE(-lane % 4)},
      {"set 0, 0.5;global_atomic_add_f32 v2, v3, s[4:5];global_load_dword v0, v2, s[4:5]", bits(32)},
      {"v_lshlrev_b32 v2, 2, v1;global_load_dword a3, v2, s[4:5];v_accvgpr_read_b32 v0, a3", BY_LANE(lane)},
      {"v_lshlrev_b32 v2, 2, v1;s_mov_b32 m0, 8;global_load_dword v2, s[4:5] offset:4 lds;ds_read_b32 v0, v2 offset:12", BY_LANE(lane + 1)},
      {"v_lshlrev_b32 v2, 2, v1;global_load_dwordx3 v[2:4], v2, s[4:5];v_add3_u32 v0, v2, v3, v4", BY_LANE(3 * lane + 3)},
      {"v_lshlrev_b32 v2, 4, v1;global_load_dwordx4 v[2:5], v2, s[4:5];ds_write_b8 v1, v5;ds_read_i8 v0, v1", BY_LANE(static_cast<int8_t>(4 * lane + 3))},
      {"v_lshlrev_b32 v2, 1, v1;global_store_short v2, v1, s[4:5];global_load_ubyte v0, v1, s[4:5]", BY_LANE(lane % 2 == 0 ? lane / 2 : 0)},
      {"v_lshlrev_b32 v2, 2, v1;ds_write_b32 v2, v1 offset:1000;ds_read_b32 v0, v2 offset:1000", BY_LANE(lane < 6 ? lane : 0)},
      {"set 1024, 5;ds_write_b32 v2, v3;ds_read_b32 v0, v2", 0U},
      {"set 0, 5, 6;ds_write2st64_b32 v2, v3, v4 offset1:2;ds_read2_b32 v[2:3], v2 offset0:128;v_lshl_or_b32 v0, v2, 4, v3", 0x65},
      {"set 0, 5, 6;ds_write_b32 v2, v3;ds_cmpst_rtn_b32 v0, v2, v3, v4", BY_LANE(lane == 0 ? 5 : 6)},
      {"set 8, 5;ds_write_b32 v2, v3;s_mov_b32 m0, 8;ds_append v0;ds_consume v0", 69},
      {"s_mov_b32 m0, 4;ds_write_addtid_b32 v1;set 12;ds_read_b32 v0, v2", 2},
      {"s_mov_b64 flat_scratch, s[6:7];set 8;scratch_store_dword v2, v1, off;s_load_dword s8, s[6:7], 0x214;v_mov_b32 v0, s8", 5},
      {"s_mov_b64 flat_scratch, s[6:7];set 6, 0x20000, 0x11223344;flat_store_dword v[2:3], v4;s_mov_b32 s8, 8;scratch_load_ushort v0, off, s8", 0x1122},
  });
}

// From LLVM's d16PreservesUnusedBits, and Tensile's HasEccHalf, which ORs two such loads together.
TEST(Instructions, HalfLoadsClearTheOtherHalfOnlyWithSramEcc) {
  for (const Flavour flavour : {Flavour{"gfx900"}, {"gfx906"}, {"gfx90a"}, {"gfx1030", true}}) {
    const std::string_view target = flavour.target;
    const u32 rest = target == "gfx906" || target == "gfx90a" ? 0 : kOld;
    const u32 low = rest & 0xffff, high = rest & 0xffff0000;
    check(flavour, {
        {"set 0, 0x40003c00;ds_write_b32 v2, v3;ds_read_u16_d16_hi v0, v2 offset:2", 0x40000000 | low},
        {"set 0, 0x80;ds_write_b32 v2, v3;ds_read_i8_d16 v0, v2", high | 0xff80},
        {"set 1024;global_load_sbyte_d16_hi v0, v2, s[4:5] offset:-4", 0xffff0000 | low},
        {"set s4, s5;flat_load_ubyte_d16 v0, v[2:3] offset:12", high | 3},
        {"buffer 40;buffer_load_short_d16_hi v0, off, s[8:11], 0 offset:8", 0x20000 | low},
        {"buffer 40;buffer_load_short_d16 v0, off, s[8:11], 0 offset:40", high},
    });
  }
}

// From addr_calc_buffer.h of rocjitsu, AMD's emulator, and Mesa's README-ISA.md.
TEST(Instructions, TheScalarOffsetCountsInARawBuffersRange) {
  for (const Flavour flavour : kFlavours) {
    check(flavour, {
        {"buffer 40;v_lshlrev_b32 v2, 2, v1;buffer_load_dword v0, v2, s[8:11], 32 offen", BY_LANE(lane < 2 ? lane + 8 : 0)},
        {"buffer 40;buffer_load_dwordx2 v[2:3], off, s[8:11], 36;v_or_b32 v0, v2, v3", 9},
        {"buffer 40;buffer_store_dword v0, off, s[8:11], 48;buffer 64;buffer_load_dword v0, off, s[8:11], 48", 12},
        {"buffer 40;buffer_atomic_add v0, off, s[8:11], 48 glc", 0U},
        // The vector and instruction offsets wrap at 32 bits, but the scalar one does not.
        {"buffer 40;set -4;buffer_load_dword v0, v2, s[8:11], 4 offen offset:8", 2},
        {"buffer 40;set 8;buffer_load_dword v0, v2, s[8:11], -4 offen", 0U},
    });
  }
}

// From Mesa's si_make_buffer_descriptor and ROCr's image_manager_kv.cpp.
TEST(Instructions, Gfx8CountsTheBytesOfAnIndexedBuffer) {
  const char* const load = "buffer 40, 4;buffer_load_dword v0, v1, s[8:11], 0 idxen";
  check({"gfx803"}, {
      {load, BY_LANE(lane < 10 ? lane : 0)},
      {"buffer 40, 8;buffer_load_dword v0, v1, s[8:11], 8 idxen offset:4", BY_LANE(lane < 4 ? 2 * lane + 3 : 0)},
      {"buffer 5, 4;s_bitset1_b32 s9, 31;buffer_load_dword v0, v1, s[8:11], 0 idxen", BY_LANE(lane < 5 ? lane : 0)},
  });
  check({"gfx900"}, {{load, BY_LANE(lane < 40 ? lane : 0)}});
}

// From rocjitsu's addr_calc_buffer.h.
TEST(Instructions, ABufferWithFormatZeroIsUnbound) {
  for (const Flavour flavour : kFlavours) {
    check(flavour, {
        {"buffer 40, 0, 0x31000000;buffer_load_dword v0, off, s[8:11], 4", 0U},
        {"buffer 40, 0, 0x31000000;buffer_atomic_add v0, off, s[8:11], 4 glc", 0U},
        {"buffer 40, 0, 0x31000000;buffer_store_dword v0, off, s[8:11], 4;buffer 40;buffer_load_dword v0, off, s[8:11], 4", 1},
        {"buffer 40, 0, 0x31000004;buffer_load_format_x v0, off, s[8:11], 4", 0U},
        {"buffer 40, 0, 0x31000004;buffer_store_format_x v0, off, s[8:11], 4;buffer 40;buffer_load_dword v0, off, s[8:11], 4", 1},
        {"buffer 40, 0, 0x31000000;s_buffer_load_dword s8, s[8:11], 4;v_mov_b32 v0, s8", 1},
    });
  }
  const char* const by_lane = "buffer 64, 4, 0x21800000;buffer_load_dword v0, off, s[8:11], 0";
  check({"gfx1030"}, {{by_lane, 0U}});
  check({"gfx90a"}, {
      {by_lane, BY_LANE(lane)},
      // DATA_FORMAT 1 adds 2^14 to the stride, which this base takes back for lane 1.
      {"buffer 64, 12, 0x808000;s_sub_u32 s8, s8, 0x4000;s_subb_u32 s9, s9, 0;s_mov_b64 exec, 2;buffer_load_dword v0, off, s[8:11], 0",
       BY_LANE(lane == 1 ? 3 : kOld)},
  });
}

// From rocjitsu's addr_calc_scalar.h.
TEST(Instructions, EachPartOfAScalarAddressIsAligned) {
  for (const Flavour flavour : kFlavours) {
    check(flavour, {
        {"s_add_u32 s4, s4, 2;s_mov_b32 s8, 6;s_load_dword s8, s[4:5], s8;v_mov_b32 v0, s8", 1},
        {"s_add_u32 s4, s4, 2;s_load_dword s8, s[4:5], 6;v_mov_b32 v0, s8", 1},
        {"buffer 40;s_add_u32 s8, s8, 3;s_buffer_load_dword s8, s[8:11], 7;v_mov_b32 v0, s8", 1},
    });
  }
}

// From PyTorch's notes on numerical accuracy, and the measurements in LLVM's pull request 205101.
TEST(Instructions, OnlyGfx90aFlushesTheHalvesOfADotProduct) {
  const char* const dot = "set 0x200, 0x6400;v_dot2_f32_f16 v0, v2, v3, 0";
  const char* const accumulate = "set 0x2000000, 0x64000000;v_mov_b32 v0, 0;v_dot2c_f32_f16 v0, v2, v3";
  check({"gfx906"}, {{dot, 0x3d000000}});
  check({"gfx1030", true}, {{dot, 0x3d000000}, {accumulate, 0x3d000000}});
  check({"gfx90a"}, {{dot, 0U}, {accumulate, 0U}});
}

// From rocjitsu's division.h and tinygrad's test/amd/hw/test_vop3.py.
TEST(Instructions, DivisionHelpers) {
  check({"gfx90a"}, {
      {"s_mov_b64 vcc, -1;v_div_fmas_f32 v0, 1.0, 1.0, 1.0", bits(0x1p-63)},
      {"s_mov_b64 vcc, -1;v_div_fmas_f32 v0, 1.0, 2.0, 2.0", bits(0x1p66)},
      {"set 0x67800000;s_mov_b64 vcc, -1;v_div_fmas_f32 v0, v2, v2, 0", bits(0x1p96)},
      {"s_mov_b64 vcc, -1;v_div_fmas_f64 v[2:3], 1.0, 1.0, 1.0;v_mov_b32 v0, v3", (1023 - 127) << 20},
      {"set 0x0d800000;v_div_scale_f32 v0, vcc, v2, 1.0, v2", bits(0x1p-36)},
      {"set 0x0d800000;v_div_scale_f32 v0, vcc, 1.0, 1.0, v2", bits(1)},
      {"set 0x0d800000;v_div_scale_f32 v0, vcc, v2, 1.0, v2;v_mov_b32 v0, vcc_lo", ~0U},
      {"set 0x10000000;v_div_scale_f32 v0, vcc, v2, 1.0, v2;v_mov_b32 v0, vcc_lo", 0U},
      {"set 0x7e800000;v_div_scale_f32 v0, vcc, v2, v2, 1.0", bits(0x1p62)},
      {"set 0x0c000000, 0x0d800000;v_div_scale_f32 v0, vcc, v2, v3, v2", bits(0x1p-39)},
      {"v_div_scale_f32 v0, vcc, 1.0, 0, 1.0", 0xffc00000},
      {"v_div_scale_f32 v0, vcc, 1.0, 0, 1.0;v_mov_b32 v0, vcc_lo", ~0U},
      {"set 0, 0x0ff00000;v_div_scale_f64 v[2:3], vcc, v[2:3], 1.0, v[2:3];v_mov_b32 v0, v3", 0x17f00000},
  });
}

// From rocjitsu's conversion.h.
TEST(Instructions, ConversionsOfNaNsAndUnderModes) {
  check({"gfx1030", true}, {
      {"set 0x7fc00000;v_cvt_flr_i32_f32 v0, v2", 0x7fffffff},
      {"set 0xffc00000;v_cvt_flr_i32_f32 v0, v2", 0x80000000},
      {"set 0x7fc00000;v_cvt_rpi_i32_f32 v0, v2", 0x7fffffff},
      {"set 0xffc00000;v_cvt_rpi_i32_f32 v0, v2", 0x80000000},
      {"set 0x7fc00000;v_cvt_i32_f32 v0, v2", 0U},
      {"set 2.5;v_cvt_pk_u8_f32 v0, v2, 0, 0", 2},
      {"set 1.875;v_cvt_pk_u8_f32 v0, v2, 0, 0", 2},
      {"set 1.875;s_round_mode 3;v_cvt_pk_u8_f32 v0, v2, 0, 0", 1},
      {"set 1.125;s_round_mode 1;v_cvt_pk_u8_f32 v0, v2, 0, 0", 2},
      {"set 1;v_pack_b32_f16 v0, v2, v2", 0x10001},
      {"set 1;s_denorm_mode 3;v_pack_b32_f16 v0, v2, v2", 0U},
      {"set 0x3c008001;s_denorm_mode 3;v_pack_b32_f16 v0, v2, v2 op_sel:[0,1]", 0x3c008000},
  });
}

// From LLVM's supportsMinMaxDenormModes.
TEST(Instructions, OnlyGfx8KeepsDenormalsInMinAndMax) {
  for (const Flavour flavour : {Flavour{"gfx803"}, {"gfx900"}}) {
    const u32 smallest = std::string_view(flavour.target) == "gfx803" ? 1 : 0;
    const auto flushing = [](const std::string& code) {
      return "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 0;set 1, 0, 1.0;" + code;
    };
    check(flavour, {
        {flushing("v_max_f32 v0, 0, v2").c_str(), smallest},
        {flushing("v_min3_f32 v0, v2, v4, v4").c_str(), smallest},
        {flushing("v_med3_f32 v0, v2, v3, v4").c_str(), smallest},
        {flushing("v_max_f16 v0, 0, v2").c_str(), smallest},
        {flushing("v_max_f64 v[2:3], 0, v[2:3];v_mov_b32 v0, v2").c_str(), smallest},
    });
  }
}

// From tinygrad's test/amd/hw/test_vop3.py, and the pseudocode of AMD's RDNA 3 manual.
TEST(Instructions, ClampedCarriesAndLighting) {
  check({"gfx1030", true}, {
      {"set -2;s_mov_b32 vcc_lo, 1;v_add_co_ci_u32 v0, vcc_lo, v2, 1, vcc_lo clamp", ~0U},
      {"set 5;s_mov_b32 vcc_lo, 1;v_add_co_ci_u32 v0, vcc_lo, v2, 1, vcc_lo clamp", BY_LANE(lane == 0 ? 7 : 6)},
      {"s_mov_b32 vcc_lo, -1;v_sub_co_ci_u32 v0, vcc_lo, v1, 1, vcc_lo clamp", BY_LANE(lane < 2 ? 0 : lane - 2)},
      {"s_mov_b32 vcc_lo, 0;v_subrev_co_ci_u32 v0, vcc_lo, v1, 3, vcc_lo clamp", BY_LANE(lane < 3 ? 3 - lane : 0)},
      {"set 3.0;v_mullit_f32 v0, 2.0, v2, 1.0", bits(6)},
      {"set 3.0;v_mullit_f32 v0, 2.0, v2, 0", 0xff7fffff},
      {"set 0x7fc00000;v_mullit_f32 v0, 2.0, v2, 1.0", 0xff7fffff},
      {"set 0xff800000;v_mullit_f32 v0, -2.0, v2, 1.0", 0xff7fffff},
  });
}

TEST(Instructions, BufferFormats) {
  // Four elements of 16 bytes. The first of them begins with `memory`.
  const auto with = [](u32 format, u32 selectors, u32 memory, const char* code) {
    return fmt::format("s_mov_b64 s[8:9], s[4:5];s_or_b32 s9, s9, 0x100000;s_mov_b32 s10, 4;s_mov_b32 s11, {};"
                       "set 0, {};global_store_dword v2, v3, s[4:5];v_mov_b32 v6, 0;{}", format << 12 | selectors, memory, code);
  };
  const auto loaded = [&](u32 format, u32 selectors, u32 memory) {
    return with(format, selectors, memory, "buffer_load_format_x v0, v6, s[8:11], 0 idxen");
  };
  const auto stored = [&](u32 format, u32 selectors, const std::string& values) {
    return with(format, selectors, kOld, ("set " + values + ";buffer_store_format_xyzw v[2:5], v6, s[8:11], 0 idxen;"
                                          "global_load_dword v0, v6, s[4:5]").c_str());
  };
  constexpr u32 kRgba = 07654, kBgra = 07456;
  check({"gfx90a"}, {  // The octal digits of a format are its shape and its kind of number.
      {with(0164, kRgba, 0, "buffer_load_format_xyzw v[2:5], v1, s[8:11], 0 idxen;v_add_u32 v0, v3, v5").c_str(), BY_LANE(lane < 4 ? 8 * lane + 4 : 0)},
      {loaded(0120, kBgra, 0x00330000).c_str(), bits(0.2F)},
      {loaded(0011, kRgba, 0x80).c_str(), bits(-1)},
      {loaded(0053, 5, 0xfffe0001).c_str(), bits(-2)},
      {loaded(0035, 5, 0xfd01).c_str(), -3U},
      {loaded(0027, kRgba, 0x3e00).c_str(), bits(1.5)},
      {loaded(0047, 1, 7).c_str(), bits(1)},
      {loaded(0044, 1, 7).c_str(), 1},
      {stored(0120, kBgra, "2.0, 0.5, -1.0, 0x3e4ccccd").c_str(), 0x33ff8000},
      {stored(0035, kRgba, "-200, 300").c_str(), 0x5a5a7f80},
      {stored(0057, kRgba, "1.0, -2.0").c_str(), 0xc0003c00},
  });
  check({"gfx1030", true}, {
      {loaded(6, kRgba, 0xfd).c_str(), -3U},
      {loaded(13, kRgba, 0x3e00).c_str(), bits(1.5)},
      {loaded(14, 5, 0x3300).c_str(), bits(0.2F)},
      {loaded(22, 1, 7).c_str(), bits(1)},
      {stored(60, kRgba, "1, 2, 3, 999").c_str(), 0xff030201},
  });
}

// FakeChip's shader clock stands at 0x76543210abcd, and its real-time counter near 0.
TEST(Instructions, TheShaderClockIsNotTheRealTimeCounter) {
  check({"gfx1030", true}, {
      {"s_memtime s[8:9];v_mov_b32 v0, s9", 0x7654},
      {"s_getreg_b32 s8, hwreg(HW_REG_SHADER_CYCLES);v_mov_b32 v0, s8", 0xabcd},
      {"s_memrealtime s[8:9];v_mov_b32 v0, s9", 0U},
  });
}

TEST(Instructions, Gfx8) {
  check({"gfx803"}, {
      {"set -1;v_add_u32 v2, vcc, 1, v2;v_addc_u32 v0, vcc, 2, v2, vcc", 3},
      {"set 2;v_mad_u16 v0, v2, v2, v2", 6},
      {"set 10, 11, 12;s_mov_b32 m0, 2;v_movrels_b32 v0, v2", 12},
      {"set 8, 5;s_mov_b32 m0, -1;ds_write_b32 v2, v3;s_mov_b32 m0, 8;ds_read_b32 v0, v2", 0U},
  });
}

TEST(Instructions, Gfx10) {
  check({"gfx1030", true}, {
      {"s_mov_b32 vcc_hi, 9;v_cmp_gt_u32 vcc_lo, 64, v1;v_mov_b32 v0, vcc_hi", 9},
      {"s_mov_b32 vcc_hi, 9;s_mov_b32 vcc_lo, 0;v_mov_b32 v0, src_vccz", 1},
      {"s_mov_b32 vcc_lo, 9;v_cmpx_gt_u32 2, v1;v_mov_b32 v0, vcc_lo", BY_LANE(lane < 2 ? 9 : kOld)},
      {"v_add_co_u32 v0, null, 0x12345, v1", BY_LANE(lane + 0x12345)},
      {"set 0xffff;v_add_nc_u16 v0, v2, v2", 0x5a5afffe},
      {"v_mov_b32_dpp v0, v1 dpp8:[7,6,5,4,3,2,1,0]", BY_LANE(lane ^ 7)},
      {"v_mov_b32_dpp v0, v1 row_xmask:5", BY_LANE(lane ^ 5)},
      {"s_mov_b32 exec_lo, 1;v_mov_b32_dpp v0, v1 row_share:7 fi:1", BY_LANE(lane == 0 ? 7 : kOld)},
      {"v_permlanex16_b32 v0, v1, -1, 0", BY_LANE((~lane & 16) + (lane % 16 < 8 ? 15 : 0))},
      {"s_denorm_mode 0;set 1;v_add_f32 v0, v2, v2", 0U},
      {"s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s6;s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s7;scratch_store_dword off, v1, off offset:8;s_load_dword s8, s[6:7], 0x114;v_mov_b32 v0, s8", 5},
  });
}
// clang-format on

// Where one instruction keeps the elements of its matrices, as AMD's examples of its use have it.
struct MatrixCase {
  const char* instruction;  // With A in v40, B in v44, and C and D in v0.
  char type;                // Of A and B: f32, f64, f16 or i8.
  u32 size, depth, blocks;
  u32 (*row_of)(u32 lane, u32 index);  // In C and D, counting through all blocks.
};

const MatrixCase kMatrixCases[] = {
    {"v_mfma_f32_16x16x4f32 v[0:3], v40, v44, v[0:3]", 'f', 16, 4, 1,
     [](u32 lane, u32 i) { return lane / 16 * 4 + i; }},
    {"v_mfma_f32_32x32x2f32 v[0:15], v40, v44, v[0:15]", 'f', 32, 2, 1,
     [](u32 lane, u32 i) { return i / 4 * 8 + lane / 32 * 4 + i % 4; }},
    {"v_mfma_f32_16x16x1f32 v[0:15], v40, v44, v[0:15]", 'f', 16, 1, 4,
     [](u32 lane, u32 i) { return i / 4 * 16 + lane / 16 * 4 + i % 4; }},
    {"v_mfma_f32_4x4x1f32 v[0:3], v40, v44, v[0:3]", 'f', 4, 1, 16,
     [](u32 lane, u32 i) { return lane / 4 * 4 + i; }},
    {"v_mfma_f32_16x16x16f16 v[0:3], v[40:41], v[44:45], v[0:3]", 'h', 16, 16, 1,
     [](u32 lane, u32 i) { return lane / 16 * 4 + i; }},
    {"v_mfma_i32_32x32x8i8 v[0:15], v40, v44, v[0:15]", 'b', 32, 8, 1,
     [](u32 lane, u32 i) { return i / 4 * 8 + lane / 32 * 4 + i % 4; }},
    {"v_mfma_f64_16x16x4f64 v[0:7], v[40:41], v[44:45], v[0:7]", 'd', 16, 4, 1,
     [](u32 lane, u32 i) { return i * 4 + lane / 16; }},
    {"v_mfma_f64_4x4x4f64 v[0:1], v[40:41], v[44:45], v[0:1]", 'd', 4, 4, 4,
     [](u32 lane, u32) { return lane / 4 % 4 * 4 + lane / 16; }},
};

uint64_t encode(char type, int value) {
  constexpr uint16_t kHalves[] = {0, 0x3c00, 0x4000, 0x4200};
  switch (type) {
    case 'd':
      return std::bit_cast<uint64_t>(static_cast<double>(value));
    case 'f':
      return bits(value);
    case 'h':
      return kHalves[std::abs(value)] | (value < 0 ? 0x8000 : 0);
    default:
      return static_cast<u32>(value);
  }
}

TEST(Instructions, MatrixProducts) {
  const auto a = [](u32 row, u32 k) {
    return static_cast<int>((row * 5 + k * k + row / 3) % 7) - 3;
  };
  const auto b = [](u32 k, u32 column) {
    return static_cast<int>((column * column + k * 3) % 7) - 3;
  };
  for (const MatrixCase& shape : kMatrixCases) {
    Gpu gpu("gfx90a");
    const Array<std::array<u32, 48>> registers = gpu.allocate<std::array<u32, 48>>(64);
    const u32 width = shape.size * shape.blocks;
    const u32 per_lane = shape.depth * width / 64;
    const u32 results = shape.size * width / 64;
    const char result_type = shape.type == 'h' ? 'f' : shape.type;
    const size_t result_bytes = shape.type == 'd' ? 8 : 4;
    const auto put = [&](u32 lane, u32 first, u32 index, size_t bytes, uint64_t value) {
      std::memcpy(reinterpret_cast<char*>(&registers[lane][first]) + index * bytes, &value, bytes);
    };
    for (u32 lane = 0; lane < 64; ++lane) {
      for (u32 i = 0; i < per_lane; ++i) {
        const u32 k = lane / width * per_lane + i;
        const size_t bytes = shape.type == 'h' ? 2 : shape.type == 'b' ? 1 : result_bytes;
        put(lane, 40, i, bytes, encode(shape.type, a(lane % width, k)));
        put(lane, 44, i, bytes, encode(shape.type, b(k, lane % width)));
      }
      for (u32 i = 0; i < results; ++i)
        put(lane, 0, i, result_bytes, encode(result_type, 100 * i + lane));
    }

    engine::Grid grid = gpu.prepare(assemble({"gfx90a"}, fmt::format(R"(
        v_mul_u32_u24 v48, 192, v0
        .irp i, 0, 4, 8, 12, 40, 44
          global_load_dwordx4 v[\i:\i+3], v48, s[0:1] offset:4*\i
        .endr
        {}
        .irp i, 0, 4, 8, 12
          global_store_dwordx4 v48, v[\i:\i+3], s[0:1] offset:4*\i
        .endr
        s_endpgm)",
                                                                     shape.instruction)),
                                    64);
    grid.dispatch.rsrc2 = 2 << 1;
    std::memcpy(grid.dispatch.user_sgprs.data(), &registers.address, sizeof registers.address);
    ASSERT_TRUE(gpu.run(grid));

    for (u32 lane = 0; lane < 64; ++lane) {
      for (u32 i = 0; i < results; ++i) {
        const u32 row = shape.row_of(lane, i);
        int sum = 100 * i + lane;
        for (u32 k = 0; k < shape.depth; ++k)
          sum += a(row, k) * b(k, row / shape.size * shape.size + lane % shape.size);
        uint64_t got = 0;
        std::memcpy(&got, &registers[lane][i * result_bytes / 4], result_bytes);
        ASSERT_EQ(got, encode(result_type, sum)) << shape.instruction << ", lane " << lane;
      }
    }
  }
}

}  // namespace
}  // namespace kfdkit::isa::test
