// SPDX-License-Identifier: MIT
#include "tests/unit/isa/instructions/check.h"

namespace kfdkit::isa::test {
namespace {

// clang-format off
TEST(MemoryInstructions, BuffersAreCheckedForRange) {
  check({"gfx90a"}, {
      {"buffer 40;v_lshlrev_b32 v2, 3, v1;buffer_load_dwordx3 v[2:4], v2, s[8:11], 0 offen;v_add3_u32 v0, v2, v3, v4", BY_LANE(lane < 4 ? 6 * lane + 3 : lane == 4 ? 17 : 0)},
      {"buffer 40;s_or_b32 s9, s9, 0xc0000;buffer_load_dword v0, v1, s[8:11], 4 idxen offset:4", BY_LANE(lane < 40 ? 3 * lane + 2 : 0)},
      {"buffer 40;s_buffer_load_dwordx2 s[12:13], s[8:11], 36;s_lshl4_add_u32 s8, s12, s13;v_mov_b32 v0, s8", 0x90},
  });
}

TEST(MemoryInstructions, ScalarStoresAndAtomics) {
  check({"gfx90a"}, {
      {"s_mov_b32 s8, 77;s_store_dword s8, s[4:5], 8 glc;s_dcache_wb;set;global_load_dword v0, v2, s[4:5] offset:8", 77},
      {"s_mov_b32 s8, 50;s_mov_b32 s9, 3;s_atomic_cmpswap s[8:9], s[4:5], 12 glc;s_load_dword s9, s[4:5], 12;s_add_u32 s8, s8, s9;v_mov_b32 v0, s8", 53},
  });
}

TEST(MemoryInstructions, AtomicCountersWrap) {
  check({"gfx90a"}, {
      {"set 0, 3;global_atomic_inc v0, v2, v3, s[4:5] glc", BY_LANE(lane % 4)},
      {"set 0, 3;global_atomic_dec v0, v2, v3, s[4:5] glc", BY_LANE(-lane % 4)},
  });
}

TEST(MemoryInstructions, AtomicsAddFloats) {
  check({"gfx90a"}, {
      {"set 0, 0.5;global_atomic_add_f32 v2, v3, s[4:5];global_load_dword v0, v2, s[4:5]", bits(32)},
  });
}

TEST(MemoryInstructions, ALoadReachesAnAgpr) {
  check({"gfx90a"}, {
      {"v_lshlrev_b32 v2, 2, v1;global_load_dword a3, v2, s[4:5];v_accvgpr_read_b32 v0, a3", BY_LANE(lane)},
  });
}

TEST(MemoryInstructions, ALoadReachesLds) {
  check({"gfx90a"}, {
      {"v_lshlrev_b32 v2, 2, v1;s_mov_b32 m0, 8;global_load_dword v2, s[4:5] offset:4 lds;ds_read_b32 v0, v2 offset:12", BY_LANE(lane + 1)},
  });
}

TEST(MemoryInstructions, EachSizeIsMoved) {
  check({"gfx90a"}, {
      {"v_lshlrev_b32 v2, 2, v1;global_load_dwordx3 v[2:4], v2, s[4:5];v_add3_u32 v0, v2, v3, v4", BY_LANE(3 * lane + 3)},
      {"v_lshlrev_b32 v2, 4, v1;global_load_dwordx4 v[2:5], v2, s[4:5];ds_write_b8 v1, v5;ds_read_i8 v0, v1", BY_LANE(static_cast<int8_t>(4 * lane + 3))},
      {"v_lshlrev_b32 v2, 1, v1;global_store_short v2, v1, s[4:5];global_load_ubyte v0, v1, s[4:5]", BY_LANE(lane % 2 == 0 ? lane / 2 : 0)},
  });
}

TEST(MemoryInstructions, LdsBeyondTheAllocationReadsAsZero) {
  check({"gfx90a"}, {
      {"v_lshlrev_b32 v2, 2, v1;ds_write_b32 v2, v1 offset:1000;ds_read_b32 v0, v2 offset:1000", BY_LANE(lane < 6 ? lane : 0)},
      {"set 1024, 5;ds_write_b32 v2, v3;ds_read_b32 v0, v2", 0U},
  });
}

TEST(MemoryInstructions, LdsPairsAndAtomics) {
  check({"gfx90a"}, {
      {"set 0, 5, 6;ds_write2st64_b32 v2, v3, v4 offset1:2;ds_read2_b32 v[2:3], v2 offset0:128;v_lshl_or_b32 v0, v2, 4, v3", 0x65},
      {"set 0, 5, 6;ds_write_b32 v2, v3;ds_cmpst_rtn_b32 v0, v2, v3, v4", BY_LANE(lane == 0 ? 5 : 6)},
  });
}

TEST(MemoryInstructions, LdsCountersMoveByTheActiveLanes) {
  check({"gfx90a"}, {
      {"set 8, 5;ds_write_b32 v2, v3;s_mov_b32 m0, 8;ds_append v0;ds_consume v0", 69},
  });
}

TEST(MemoryInstructions, EachLaneHasItsOwnLdsDword) {
  check({"gfx90a"}, {
      {"s_mov_b32 m0, 4;ds_write_addtid_b32 v1;set 12;ds_read_b32 v0, v2", 2},
  });
}

TEST(MemoryInstructions, PrivateMemoryIsInterleaved) {
  check({"gfx90a"}, {
      {"s_mov_b64 flat_scratch, s[6:7];set 8;scratch_store_dword v2, v1, off;s_load_dword s8, s[6:7], 0x214;v_mov_b32 v0, s8", 5},
      {"s_mov_b64 flat_scratch, s[6:7];set 6, 0x20000, 0x11223344;flat_store_dword v[2:3], v4;s_mov_b32 s8, 8;scratch_load_ushort v0, off, s8", 0x1122},
  });
}
// clang-format on

}  // namespace
}  // namespace kfdkit::isa::test
