// SPDX-License-Identifier: MIT
#include "tests/unit/isa/instructions/check.h"

namespace kfdkit::isa::test {
namespace {

// clang-format off
TEST(CrossLane, DppPermutesQuads) {
  check({"gfx90a"}, {
      {"v_mov_b32_dpp v0, v1 quad_perm:[3,3,0,1]", BY_LANE((lane & ~3) + (lane % 4 < 2 ? 3 : lane % 2))},
  });
}

TEST(CrossLane, DppShiftsAndRotatesRows) {
  check({"gfx90a"}, {
      {"v_mov_b32_dpp v0, v1 row_shr:3", BY_LANE(lane % 16 < 3 ? kOld : lane - 3)},
      {"v_mov_b32_dpp v0, v1 row_shl:3 bound_ctrl:1", BY_LANE(lane % 16 > 12 ? 0 : lane + 3)},
      {"v_mov_b32_dpp v0, v1 row_ror:1", BY_LANE(lane % 16 == 0 ? lane + 15 : lane - 1)},
  });
}

TEST(CrossLane, DppShiftsAndRotatesTheWave) {
  check({"gfx90a"}, {
      {"v_mov_b32_dpp v0, v1 wave_shr:1", BY_LANE(lane == 0 ? kOld : lane - 1)},
      {"v_mov_b32_dpp v0, v1 wave_rol:1", BY_LANE((lane + 1) % 64)},
  });
}

TEST(CrossLane, DppWritesOnlyTheEnabledBanks) {
  check({"gfx90a"}, {
      {"v_mov_b32_dpp v0, v1 row_mirror bank_mask:0x1", BY_LANE(lane % 16 < 4 ? lane ^ 15 : kOld)},
  });
}

TEST(CrossLane, DppBroadcasts) {
  check({"gfx90a"}, {
      {"v_add_u32_dpp v0, v1, v1 row_bcast:15 row_mask:0xa", BY_LANE((lane & 16) != 0 ? lane + (lane & 32) + 15 : kOld)},
      {"v_mov_b32_dpp v0, v1 row_bcast:31 row_mask:0xc", BY_LANE(lane >= 32 ? 31 : kOld)},
      {"v_mov_b32_dpp v0, v1 row_newbcast:5", BY_LANE((lane & ~15) + 5)},
  });
}

TEST(CrossLane, DppSkipsALaneWhoseSourceIsInactive) {
  check({"gfx90a"}, {
      {"s_mov_b64 exec, 6;v_mov_b32_dpp v0, v1 row_shr:1", BY_LANE(lane == 2 ? 1 : kOld)},
  });
}

TEST(CrossLane, PermutesPullAndPush) {
  check({"gfx90a"}, {
      {"v_lshlrev_b32 v2, 2, v1;ds_bpermute_b32 v0, v2, v1 offset:8", BY_LANE((lane + 2) % 64)},
      {"v_lshlrev_b32 v2, 2, v1;ds_permute_b32 v0, v2, v1 offset:8", BY_LANE((lane + 62) % 64)},
  });
}

TEST(CrossLane, APermuteReadsAnInactiveLaneAsZero) {
  check({"gfx90a"}, {
      {"set 12;s_mov_b64 exec, 1;ds_bpermute_b32 v0, v2, v1", BY_LANE(lane == 0 ? 0 : kOld)},
  });
}

TEST(CrossLane, Swizzles) {
  check({"gfx90a"}, {
      {"ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST, 8, 3)", BY_LANE((lane & ~7) + 3)},
      {"ds_swizzle_b32 v0, v1 offset:0xc420", BY_LANE((lane & 32) + (lane + 31) % 32)},
      {"ds_swizzle_b32 v0, v1 offset:0xe010", BY_LANE((lane & 48) + (0xf7b3d591e6a2c480 >> lane % 16 * 4 & 15))},
  });
}

TEST(CrossLane, SingleLanesAreReachedWhateverExecIs) {
  check({"gfx90a"}, {
      {"s_mov_b64 exec, 0;v_readlane_b32 s8, v1, 41;v_writelane_b32 v0, s8, 2", BY_LANE(lane == 2 ? 41 : kOld)},
  });
}

TEST(CrossLane, TheFirstActiveLaneIsRead) {
  check({"gfx90a"}, {
      {"s_mov_b64 exec, 24;v_readfirstlane_b32 s8, v1;s_mov_b64 exec, -1;v_mov_b32 v0, s8", 3},
  });
}
// clang-format on

}  // namespace
}  // namespace kfdkit::isa::test
