// SPDX-License-Identifier: MIT
//
// How waves start, wait for each other and fail, and what arbitrary code can do to the engine.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "engine/isa/decode/decoder.h"
#include "tests/unit/isa/gpu.h"
#include "tests/unit/isa/probes.h"
#include "tests/unit/isa/random_kernel.h"
#include "tests/unit/isa/toolchain.h"

namespace kfdkit::isa::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using u32 = uint32_t;
using Kind = ShaderError::Kind;

class Waves : public testing::Test {
 protected:
  // s[0:1] points to data, and s2 is the number of the workgroup.
  engine::Grid prepare(const std::string& source, u32 workgroup_size = 64, u32 workgroups = 1) {
    engine::Grid grid = gpu.prepare(assemble({"gfx90a"}, source + "\ns_endpgm"), workgroup_size);
    grid.size[0] *= workgroups;
    grid.dispatch.rsrc2 = 2 << 1 | 1 << 7;
    point_to(grid, data.address);
    return grid;
  }
  static void point_to(engine::Grid& grid, uint64_t address) {
    std::memcpy(grid.dispatch.user_sgprs.data(), &address, sizeof address);
  }
  ShaderError failure_of(const engine::Grid& grid) {
    try {
      gpu.run(grid);
    } catch (const ShaderError& error) {
      return error;
    }
    throw std::logic_error("the kernel did not fail");
  }

  Gpu gpu{"gfx90a"};
  const Array<u32> data = gpu.allocate<u32>(1024);
};

TEST_F(Waves, AMissingInstructionIsNamedOnceItIsReached) {
  const engine::Grid grid =
      prepare("s_store_dword s0, s[0:1], 0\nimage_load_pck v0, v0, s[0:7] dmask:1");
  const ShaderError error = failure_of(grid);
  EXPECT_EQ(error.kind, Kind::kIllegalInstruction);
  EXPECT_EQ(error.pc, grid.dispatch.entry + 8);
  EXPECT_THAT(error.what(),
              AllOf(HasSubstr("image_load_pck"), HasSubstr(fmt::format("{:#x}", error.pc))));
  EXPECT_EQ(data[0], static_cast<u32>(data.address));
  EXPECT_TRUE(gpu.run(prepare("s_branch 1\n.long 0xffffffff")));
  EXPECT_THAT(failure_of(prepare(".long 0xffffffff")).what(), HasSubstr("[ffffffff]"));
}

// Two instructions become one step where they add the halves of a pair, and a scalar operand loses
// its own. A branch between the two keeps them apart, and so gives the expected registers.
TEST_F(Waves, JoinedAdditionsDoWhatTheirHalvesDo) {
  std::mt19937_64 random(seed());
  const auto vgpr = [&] { return fmt::format("v{}", 4 + random() % 4); };
  const auto carry = [&] { return random() % 4 == 0 ? "s[4:5]" : "vcc"; };
  const auto in = gpu.allocate<u32>(64 * 4);
  for (int round = 0; round < 60; ++round) {
    std::ranges::generate(in, [&] { return random() % 3 == 0 ? ~0U : random(); });
    const uint64_t lanes = std::array{~0UL, random(), 1UL << random() % 64}[round % 3];
    const std::string low = fmt::format("v_add_co_u32 {}, {}, {}, {}", vgpr(), carry(),
                                        random() % 2 == 0 ? "s6" : vgpr(), vgpr());
    const std::string high =
        fmt::format("v_addc_co_u32 {}, {}, {}, {}, {}", vgpr(), carry(), vgpr(), vgpr(), carry());
    const auto run = [&](const char* between) {
      std::ranges::copy(in, data.begin());
      gpu.run(prepare(fmt::format(R"(
          v_lshlrev_b32 v0, 4, v0
          global_load_dwordx4 v[4:7], v0, s[0:1]
          s_mov_b64 s[4:5], -5
          s_mov_b64 vcc, 6
          s_mov_b32 s6, 0xc0000001
          s_mov_b32 exec_lo, {}
          s_mov_b32 exec_hi, {}
          {}
          {}
          {}
          s_mov_b64 exec, -1
          global_store_dwordx4 v0, v[4:7], s[0:1]
          s_store_dwordx2 s[4:5], s[0:1], 1024
          s_store_dwordx2 vcc, s[0:1], 1032)",
                                  static_cast<u32>(lanes), lanes >> 32, low, between, high)));
      return std::vector(data.begin(), data.end());
    };
    ASSERT_EQ(run(""), run("s_branch 0")) << low << "; " << high;
  }
}

TEST_F(Waves, UnsupportedFeaturesAreRefused) {
  for (const char* source : {"ds_add_u32 v0, v0 gds", "s_sendmsg 2", "s_getreg_b32 s0, hwreg(60)",
                             "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 12, 1), 1", "s_sethalt 1"})
    EXPECT_EQ(failure_of(prepare(source)).kind, Kind::kIllegalInstruction) << source;
  engine::Grid grid = prepare("");
  grid.dispatch.wave32 = true;
  EXPECT_EQ(failure_of(grid).kind, Kind::kBadDispatch);
}

TEST_F(Waves, AFaultNamesItsInstructionWorkgroupAndLane) {
  const uint64_t end = Gpu::kBase + Gpu::kSize;
  engine::Grid grid = prepare(R"(
      s_lshl_b32 s2, s2, 9
      v_lshl_add_u32 v1, v0, 2, s2
      global_store_dword v1, v0, s[0:1])",
                              128, 3);
  point_to(grid, end - 4 * (2 * 128 + 64 + 5));
  const ShaderError error = failure_of(grid);
  EXPECT_EQ(error.kind, Kind::kMemoryFault);
  EXPECT_EQ(error.pc, grid.dispatch.entry + 12);
  ASSERT_TRUE(error.fault);
  EXPECT_EQ(error.fault->address, end);
  EXPECT_EQ(error.fault->access, MemoryFault::Access::kWrite);
  EXPECT_THAT(error.what(),
              AllOf(HasSubstr("global_store_dword"), HasSubstr("workgroup 2,0,0, wave 1, lane 5")));
}

TEST_F(Waves, InactiveLanesTouchNothing) {
  engine::Grid grid = prepare("v_lshlrev_b32 v1, 2, v0\nglobal_store_dword v1, v0, s[0:1]", 5);
  point_to(grid, Gpu::kBase + Gpu::kSize - 20);
  EXPECT_TRUE(gpu.run(grid));
  EXPECT_THAT(gpu.at<u32>(Gpu::kBase + Gpu::kSize - 20, 5), ElementsAre(0, 1, 2, 3, 4));
}

TEST_F(Waves, AnAccessMayCrossWindows) {
  engine::Grid grid = prepare("v_lshlrev_b32 v1, 2, v0\nglobal_store_dword v1, v0, s[0:1]");
  point_to(grid, Gpu::kWindowBoundary - 14);
  ASSERT_TRUE(gpu.run(grid));
  std::array<u32, 64> stored = {};
  std::memcpy(stored.data(), gpu.at<char>(Gpu::kWindowBoundary - 14, 256).data(), sizeof stored);
  for (u32 lane = 0; lane < 64; ++lane)
    EXPECT_EQ(stored[lane], lane);
}

TEST_F(Waves, BadAddressesAndTrapsStopTheKernel) {
  const ShaderError jump = failure_of(prepare("s_mov_b64 s[0:1], 64\ns_setpc_b64 s[0:1]"));
  ASSERT_TRUE(jump.fault);
  EXPECT_EQ(jump.fault->address, 64U);
  EXPECT_EQ(jump.fault->access, MemoryFault::Access::kExecute);
  EXPECT_EQ(failure_of(prepare("v_mov_b32 v1, -1\nflat_load_dword v0, v[0:1]")).kind,
            Kind::kApertureViolation);
  const ShaderError trap = failure_of(prepare("s_trap 2"));
  EXPECT_EQ(trap.kind, Kind::kTrap);
  EXPECT_EQ(trap.trap_id, 2U);
}

TEST_F(Waves, MessagesRaiseInterrupts) {
  ASSERT_TRUE(gpu.run(prepare("s_mov_b32 m0, 77\ns_sendmsg sendmsg(MSG_INTERRUPT)", 128)));
  EXPECT_THAT(gpu.chip.interrupts, ElementsAre(77, 77));
}

TEST_F(Waves, ChangedCodeIsNoticedByTheNextDispatch) {
  const engine::Grid grid = prepare("s_mov_b32 s2, 1000\ns_store_dword s2, s[0:1], 0");
  ASSERT_TRUE(gpu.run(grid));
  gpu.at<u32>(grid.dispatch.entry, 2)[1] = 2000;
  ASSERT_TRUE(gpu.run(grid));
  EXPECT_EQ(data[0], 2000U);
}

TEST_F(Waves, AnEndlessLoopYields) { EXPECT_FALSE(gpu.run(prepare("loop: s_branch loop"), 1, 3)); }

TEST_F(Waves, AWaveMaySpinOnALaterOne) {
  ASSERT_TRUE(gpu.run(prepare(R"(
      v_readfirstlane_b32 s3, v0
      s_lshr_b32 s3, s3, 6
      s_lshl2_add_u32 s3, s2, s3
      s_sub_u32 s3, 7, s3
    wait:
      s_load_dword s4, s[0:1], 0 glc
      s_cmp_eq_u32 s4, s3
      s_cbranch_scc0 wait
      s_add_u32 s4, s4, 1
      s_store_dword s4, s[0:1], 0 glc)",
                              256, 2)));
  EXPECT_EQ(data[0], 8U);
}

TEST_F(Waves, RereadingAFlagIsNoticedInAnyLoop) {
  using SliceResult = engine::ResidentSet::SliceResult;
  const auto loop = [&](const std::string& body) {
    return gpu.settle(
        prepare("v_mov_b32 v1, 0\nv_mov_b32 v2, 1\nagain:\n" + body + "\ns_branch again"));
  };
  const std::string read_flag = "global_load_dword v3, v1, s[0:1] glc\n";
  const std::string next_flag = "v_add_u32 v1, 4, v1\nv_and_b32 v1, 0xfc, v1\n";
  EXPECT_EQ(loop(read_flag), SliceResult::kPolling);
  EXPECT_EQ(loop(read_flag + next_flag), SliceResult::kPolling);
  EXPECT_EQ(loop("s_load_dword s4, s[0:1], 0 glc\ns_add_u32 s5, s5, 1"), SliceResult::kPolling);
  EXPECT_EQ(loop("global_atomic_or v3, v1, v1, s[0:1] glc"), SliceResult::kPolling);
  EXPECT_EQ(loop("s_memtime s[4:5]"), SliceResult::kPolling);
  EXPECT_EQ(loop("s_memrealtime s[4:5]"), SliceResult::kPolling);

  EXPECT_EQ(loop(read_flag + "s_barrier"), SliceResult::kWatched);
  EXPECT_EQ(loop(read_flag + ".rept 64\nv_add_u32 v4, v4, v2\n.endr"), SliceResult::kWatched);

  EXPECT_EQ(loop("global_load_dword v3, v1, s[0:1]"), SliceResult::kWorked);
  EXPECT_EQ(loop("global_atomic_add v3, v1, v2, s[0:1] glc"), SliceResult::kWorked);
}

TEST(ShaderCycles, ALoopThatReadsThemIsPolling) {
  Gpu gpu("gfx1030");
  const auto code =
      assemble({"gfx1030"}, "again:\ns_getreg_b32 s4, hwreg(HW_REG_SHADER_CYCLES)\ns_branch again");
  EXPECT_EQ(gpu.settle(gpu.prepare(code, 64)), engine::ResidentSet::SliceResult::kPolling);
}

TEST_F(Waves, ABarrierDoesNotWaitForWavesThatHaveEnded) {
  ASSERT_TRUE(gpu.run(prepare(R"(
      v_cmp_gt_u32 vcc, 64, v0
      s_cbranch_vccz end
      s_barrier
      s_store_dword s0, s[0:1], 0
    end:)",
                              192)));
  EXPECT_EQ(data[0], static_cast<u32>(data.address));
}

TEST_F(Waves, PartialWorkgroupsNumberTheirWorkItems) {
  engine::Grid grid = prepare(R"(
      v_mbcnt_lo_u32_b32 v1, -1, 0
      v_lshlrev_b32 v1, 2, v1
      global_store_dword v1, v0, s[0:1])");
  grid.dispatch.workgroup_size = {4, 4, 4};
  grid.dispatch.rsrc2 |= 2 << 11;
  grid.size = {1, 2, 2};
  ASSERT_TRUE(gpu.run(grid));
  EXPECT_THAT(data.first(5), ElementsAre(0, 1 << 10, 1 << 20, 1 << 20 | 1 << 10, 0));
}

TEST_F(Waves, GlobalWaveSyncIsABarrier) {
  constexpr u32 kGroups = 24;
  constexpr char kOthers[] = "s_mov_b32 m0, 0\nv_mov_b32 v2, 23\n";
  ASSERT_TRUE(gpu.run(prepare(std::string(kOthers) + "ds_gws_init v2 offset:1 gds")));
  const engine::Grid grid = prepare(std::string(kOthers) + R"(
      s_mov_b32 s3, 1
      s_lshl_b32 s2, s2, 2
      .rept 3
        s_atomic_add s3, s[0:1], 512
        ds_gws_barrier v2 offset:1 gds
        s_load_dword s4, s[0:1], 512 glc
        s_load_dword s5, s[0:1], s2
        s_add_u32 s5, s5, s4
        s_store_dword s5, s[0:1], s2
        ds_gws_barrier v2 offset:1 gds
      .endr)",
                                    64, kGroups);
  ASSERT_TRUE(gpu.run(grid, 2, UINT64_MAX));
  EXPECT_THAT(data.first(kGroups), Each((1 + 2 + 3) * kGroups));
  gpu.chip.gws = false;
  EXPECT_THAT(failure_of(grid).what(), HasSubstr("global wave sync"));
}

TEST_F(Waves, GlobalWaveSyncIsASemaphore) {
  ASSERT_TRUE(gpu.run(prepare("s_mov_b32 m0, 0\nv_mov_b32 v2, 1\nds_gws_init v2 gds")));
  ASSERT_TRUE(gpu.run(prepare(R"(
      s_mov_b32 m0, 0
      ds_gws_sema_p gds
      s_load_dword s4, s[0:1], 0 glc
      s_sleep 1
      s_add_u32 s4, s4, 1
      s_store_dword s4, s[0:1], 0 glc
      ds_gws_sema_v gds)",
                              256, 8),
                      2, UINT64_MAX));
  EXPECT_EQ(data[0], 32U);
}

// The sizes of blocks are from LLVM's AMDGPUUsage, and its get{V,S}GPRAllocGranule. What a GPU does
// with a register that is out of range is from the Vega manual, 3.6.1.
class Registers : public testing::Test {
 protected:
  // The fields of RSRC1 and RSRC3: one less than a number of blocks.
  struct Fields {
    u32 vgprs = 0;
    u32 sgprs = 0;
    u32 accum_offset = 0;
  };

  // Returns the error, or what the code has left in s2.
  static std::string run(Flavour flavour, Fields fields, std::string source,
                         bool from_pm4 = false) {
    source =
        "s_mov_b32 s2, 0;" + source +
        ";v_mov_b32 v0, s0;v_mov_b32 v1, s1;v_mov_b32 v2, s2;flat_store_dword v[0:1], v2;s_endpgm";
    std::ranges::replace(source, ';', '\n');
    Gpu gpu(flavour.target);
    const Array<u32> out = gpu.allocate<u32>(1);
    engine::Grid grid = gpu.prepare(assemble(flavour, source), 1);
    Dispatch& dispatch = grid.dispatch;
    dispatch.wave32 = flavour.wave32;
    dispatch.has_kernel_descriptor = !from_pm4;
    dispatch.rsrc1 = fields.sgprs << 6 | fields.vgprs;
    dispatch.rsrc2 = 2 << 1;
    dispatch.rsrc3 = fields.accum_offset;
    std::memcpy(dispatch.user_sgprs.data(), &out.address, sizeof out.address);
    try {
      return gpu.run(grid) ? std::to_string(out[0]) : "no end";
    } catch (const ShaderError& error) {
      EXPECT_EQ(error.kind, Kind::kBadDispatch);
      return error.what();
    }
  }
};

TEST_F(Registers, VgprsEndWithTheirLastBlock) {
  const std::pair<Flavour, unsigned> counts[] = {{{"gfx803"}, 12},
                                                 {{"gfx906"}, 12},
                                                 {{"gfx90a"}, 24},
                                                 {{"gfx1030"}, 16},
                                                 {{"gfx1030", true}, 32}};
  for (const auto& [flavour, count] : counts) {
    EXPECT_EQ(run(flavour, {.vgprs = 2}, fmt::format("v_mov_b32 v{}, 1", count - 1)), "0");
    EXPECT_THAT(run(flavour, {.vgprs = 2}, fmt::format("v_mov_b32 v{}, 1", count)),
                AllOf(HasSubstr("v_mov_b32"), HasSubstr(fmt::format("uses v{},", count)),
                      HasSubstr(fmt::format("only {} VGPRs", count))));
  }
  for (const char* source : {"v_add_f64 v[0:1], v[3:4], 1.0", "ds_read_b128 v[1:4], v0",
                             "global_store_dword v[0:1], v4, off", "v_readlane_b32 s2, v4, 0"})
    EXPECT_THAT(run({"gfx906"}, {}, source), HasSubstr("uses v4,")) << source;
}

TEST_F(Registers, AgprsAreTheLastVgprs) {
  const Fields fields = {.vgprs = 1, .accum_offset = 2};
  EXPECT_EQ(run({"gfx90a"}, fields, "v_accvgpr_write_b32 a3, v11"), "0");
  EXPECT_THAT(run({"gfx90a"}, fields, "v_accvgpr_write_b32 a4, 0"),
              AllOf(HasSubstr("uses a4,"), HasSubstr("only 4 AGPRs")));
  EXPECT_THAT(run({"gfx90a"}, fields, "v_mov_b32 v13, 0;s_branch 0;v_accvgpr_write_b32 a1, 0"),
              AllOf(HasSubstr("both v13 and a1"), HasSubstr("only 12 VGPRs")));
}

// The save area holds all the VGPRs before the offset, so a wave must have them all.
TEST_F(Registers, VgprsReachAnAccumOffsetBeyondTheDeclaredOnes) {
  const Fields fields = {.vgprs = 0, .accum_offset = 3};
  EXPECT_EQ(run({"gfx90a"}, fields, "v_mov_b32 v15, 1"), "0");
  EXPECT_THAT(run({"gfx90a"}, fields, "v_mov_b32 v16, 1"), HasSubstr("only 16 VGPRs"));
}

TEST_F(Registers, SgprsIncludeVccUntilGfx10) {
  for (const Flavour flavour : {Flavour{"gfx803"}, {"gfx90a"}}) {
    EXPECT_EQ(run(flavour, {.sgprs = 2}, "s_mov_b32 s31, 0"), "0");
    EXPECT_EQ(run(flavour, {.sgprs = 2}, "s_mov_b32 s29, vcc_lo"), "0");
    EXPECT_THAT(run(flavour, {.sgprs = 2}, "s_load_dwordx8 s[28:35], s[0:1], 0"),
                AllOf(HasSubstr("uses s32,"), HasSubstr("only 32 SGPRs")));
    EXPECT_THAT(run(flavour, {.sgprs = 2}, "v_cmp_eq_u32 vcc, s30, v0"),
                HasSubstr("both s30 and vcc_lo"));
    EXPECT_THAT(run(flavour, {.sgprs = 2}, "s_mov_b32 flat_scratch_hi, s27"),
                HasSubstr("both s27 and flat_scratch_hi"));
  }
  EXPECT_EQ(run({"gfx1030"}, {}, "s_mov_b64 s[104:105], vcc;s_mov_b64 s[14:15], vcc"), "0");
}

TEST_F(Registers, OnlyWhatRunsAndIsUsedCounts) {
  EXPECT_EQ(run({"gfx906"}, {}, "s_branch 1;v_mov_b32 v99, s99"), "0");
  // A buffer store of v0 without an address, whose VADDR field is 99.
  EXPECT_EQ(run({"gfx906"}, {}, "s_mov_b32 s7, 0;.long 0xe0700000, 0x80010063"), "0");
}

TEST_F(Registers, AnIndexPastTheLastOneReadsTheFirst) {
  EXPECT_EQ(run({"gfx803"}, {},
                "v_mov_b32 v0, 5;s_mov_b32 m0, 3;v_movreld_b32 v1, 7;v_movrels_b32 v2, v1;"
                "v_readfirstlane_b32 s2, v2"),
            "5");
  for (const int index : {12, 98, 200}) {
    EXPECT_EQ(run({"gfx803"}, {},
                  fmt::format("s_mov_b32 m0, {};s_movreld_b32 s4, 7;s_movrels_b32 s2, s4;"
                              "s_sub_u32 s2, s2, s0",
                              index)),
              "0");
  }
}

// AMD's kfdtest has a shader that uses 29 VGPRs, and launches it with 20.
TEST_F(Registers, AMissingOneReadsAsTheFirstInInactiveLanesToo) {
  EXPECT_EQ(run({"gfx906"}, {}, "v_writelane_b32 v0, 7, 5;v_readlane_b32 s2, v40, 5", true), "7");
}

TEST_F(Registers, WithoutADescriptorAMissingOneReadsAsTheFirst) {
  EXPECT_EQ(run({"gfx906"}, {}, "v_mov_b32 v0, 5;v_mov_b32 v9, 7;v_readfirstlane_b32 s2, v9", true),
            "5");
  EXPECT_EQ(run({"gfx906"}, {}, "s_mov_b32 s40, 7;s_sub_u32 s2, s40, s0", true), "0");
  EXPECT_THAT(run({"gfx906"}, {.sgprs = 2}, "v_cmp_eq_u32 vcc, s30, v0", true),
              HasSubstr("both s30 and vcc_lo"));
}

TEST_F(Waves, SharedCodeIsCheckedAgainstEachDispatch) {
  engine::Grid grid = prepare("v_mov_b32 v8, 0");
  ASSERT_TRUE(gpu.run(grid));
  grid.dispatch.rsrc1 = grid.dispatch.rsrc3 = 0;
  EXPECT_THAT(failure_of(grid).what(), HasSubstr("only 8 VGPRs"));

  // What one dispatch calls v8, the next may call a0.
  for (const char* source : {"v_mov_b32 v8, 0", "v_accvgpr_write_b32 a0, 0"}) {
    grid = prepare(source);
    grid.dispatch.rsrc1 = grid.dispatch.rsrc3 = 1;
    EXPECT_TRUE(gpu.run(grid));
  }
}

// One arbitrary instruction, between code that loads all registers and code that stores them.
class Sandbox {
 public:
  static constexpr size_t kRows = 256 + 3;  // The VGPRs, then the SGPRs.

  Sandbox(Flavour flavour, HostPath path, const std::vector<u32>& code)
      : gpu_(flavour.target, path),
        grid_(gpu_.prepare(code, flavour.wave32 ? 32 : 64)),
        slot_(std::ranges::find(code, kMarker) - code.begin()) {
    grid_.dispatch.wave32 = flavour.wave32;
    grid_.dispatch.lds_bytes = 1024;
  }

  static std::vector<u32> harness(Flavour flavour) {
    const auto transfer = [](const char* verb) {
      return fmt::format(R"(
          .set i, 0
          .rept 256
            s_movk_i32 s100, 256 * (i % 128)
            s_addk_i32 s100, 0x4000 * (i / 128)
            s_addk_i32 s100, 0x4000 * (i / 128)
            buffer_{}_dword v[i], off, s[96:99], s100
            .set i, i + 1
          .endr)",
                         verb);
    };
    const std::string descriptor =
        fmt::format(R"(
          s_mov_b64 exec, -1
          s_mov_b32 s96, {}
          s_mov_b32 s97, {}
          s_mov_b32 s98, -1
          s_mov_b32 s99, {}
          s_mov_b32 s100, 0x10000)",
                    static_cast<u32>(Gpu::kBase), Gpu::kBase >> 32 | 4 << 16,
                    dwords_by_lane(target_named(flavour.target)));
    return assemble(flavour, fmt::format(R"(
          {0}
          buffer_load_dword v0, off, s[96:99], s100
          .set i, 0
          .rept 96
            v_readlane_b32 s[i], v0, i % 32
            .set i, i + 1
          .endr
          {1}
          s_mov_b64 vcc, s[0:1]
          s_mov_b32 m0, s2
          s_or_b64 exec, s[4:5], s[6:7]
          s_setreg_b32 hwreg(HW_REG_MODE, 0, 10), s3
          .long {3}, {3}, {3}
          s_mov_b64 s[94:95], vcc
          {0}
          {2}
          .set i, 0
          .rept 96
            v_writelane_b32 v[i / 32], s[i], i % 32
            .set i, i + 1
          .endr
          .irp i, 0, 1, 2
            buffer_store_dword v\i, off, s[96:99], s100 offset:256*\i
          .endr
          s_endpgm)",
                                         descriptor, transfer("load"), transfer("store"), kMarker));
  }

  // The registers afterwards, or the kind of error.
  std::vector<u32> run(const std::vector<u32>& instruction, const std::vector<u32>& registers) {
    const Array<u32> slot = gpu_.at<u32>(grid_.dispatch.entry + 4 * slot_, 3);
    std::ranges::fill(slot, kMarker);
    std::ranges::copy(instruction, slot.begin());
    std::memcpy(state_.data(), registers.data(), state_.size_bytes());
    try {
      gpu_.run(grid_, 1, 20);
    } catch (const ShaderError& error) {
      return {static_cast<u32>(error.kind)};
    }
    return {state_.data(), state_.data() + state_.size()};
  }

 private:
  static constexpr u32 kMarker = 0xbf800005;  // s_nop 5

  Gpu gpu_;
  const Array<u32> state_ = gpu_.allocate<u32>(kRows * 64);  // At Gpu::kBase.
  engine::Grid grid_;
  const size_t slot_;
};

class ArbitraryCode : public testing::TestWithParam<Flavour> {};

TEST_P(ArbitraryCode, EndsTheSameWayOnEveryHostPath) {
  const Target& target = target_named(GetParam().target);
  const std::vector<u32> harness = Sandbox::harness(GetParam());
  std::vector<std::unique_ptr<Sandbox>> sandboxes;
  for (const HostPath path : supported_paths())
    sandboxes.push_back(std::make_unique<Sandbox>(GetParam(), path, harness));

  std::mt19937_64 random(seed());
  std::vector<u32> registers(Sandbox::kRows * 64);
  for (size_t i = 0; i < registers.size(); i += 128) {
    for (size_t lane = 0; lane < 64 && i + 64 + lane < registers.size(); ++lane) {
      const uint64_t bits = edgy_bits(random);
      registers[i + lane] = bits;
      registers[i + 64 + lane] = bits >> 32;
    }
  }

  std::set<const Opcode*> finished;
  for (const Probe& probe : opcode_probes(target)) {
    for (int round = 0; round < 3; ++round) {
      const uint64_t vgprs = 0x04020100'00000000 | (probe.opcode >> 31 == 0 ? 0x100 : 0);
      const uint64_t plain = 0x03fdfeff'000000ff;
      std::vector<u32> words = probe.words(round == 0 ? (random() & plain) | vgprs : random());
      words.resize(5, edgy_bits(random));
      const std::optional<Instruction> in = decode(target, words);
      if (!in || in->words > 3)
        continue;
      words.resize(in->words);
      std::generate_n(&registers[256 * 64], 32,
                      [&] { return edgy_bits(random) ^ random() % 2 * random(); });
      registers[256 * 64 + 3] = random() % 2 == 0 ? 0x3f0 : random();
      const std::vector<u32> first = sandboxes.front()->run(words, registers);
      for (const auto& sandbox : std::span(sandboxes).subspan(1)) {
        const std::vector<u32> other = sandbox->run(words, registers);
        if (first == other)
          continue;
        ASSERT_EQ(first.size(), other.size()) << in->opcode->name;
        const auto [left, right] = std::ranges::mismatch(first, other);
        ADD_FAILURE() << fmt::format("{} [{:08x}] in mode {:#x}: dword {} is {:#x} or {:#x}",
                                     in->opcode->name, fmt::join(words, " "),
                                     registers[256 * 64 + 3] & 0x3ff, left - first.begin(), *left,
                                     *right);
      }
      if (first.size() > 1)
        finished.insert(in->opcode);
    }
  }
  EXPECT_GT(finished.size(), 600U);  // Most of the others have random addresses.
}

INSTANTIATE_TEST_SUITE_P(, ArbitraryCode,
                         testing::Values(Flavour{"gfx803"}, Flavour{"gfx90a"},
                                         Flavour{"gfx1030", true}),
                         [](const auto& info) { return info.param.name(); });

}  // namespace
}  // namespace kfdkit::isa::test
