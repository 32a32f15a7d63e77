// SPDX-License-Identifier: MIT
//
// Saving and loading waves. A kernel is interrupted after every few blocks, and each time its waves
// move to a new core, so whatever save() or load() leaves out changes the kernel's result.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/unit/isa/gpu.h"
#include "tests/unit/isa/toolchain.h"

namespace kfdkit::isa::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// A core on which all workgroups of a one-dimensional grid are resident.
struct Residence {
  Residence(Gpu& gpu, unsigned slice) : core(gpu.make_core()) {
    core->shorten_slices(slice);
    core->begin_dispatch();
  }
  Workgroup& add() { return *workgroups.emplace_back(core->make_workgroup()); }
  void start(const engine::Grid& grid) {
    const uint32_t size = grid.dispatch.workgroup_size[0];
    const uint32_t waves = size / (grid.dispatch.wave32 ? 32 : 64);
    for (uint32_t id = 0; id < grid.size[0] / size; ++id)
      add().start(grid.dispatch, {{id, 0, 0}, {size, 1, 1}, id * waves});
  }
  void run_slice() {
    std::erase_if(workgroups, [](const auto& workgroup) {
      return workgroup->run() == Workgroup::Progress::kFinished;
    });
  }

  std::unique_ptr<Interpreter> core;
  std::vector<std::unique_ptr<Workgroup>> workgroups;
};

// Returns how many times the waves moved. `slice` is in instructions.
unsigned run_with_moves(Gpu& gpu, const engine::Grid& grid, unsigned slice,
                        const GwsState& gws = {}) {
  constexpr unsigned kMostMoves = 10'000;

  std::mt19937 random(seed());
  Residence here(gpu, slice);
  here.core->load_gws(gws);
  here.start(grid);
  unsigned moves = 0;
  for (; !here.workgroups.empty() && moves < kMostMoves; ++moves) {
    Residence next(gpu, slice);
    next.core->load_gws(here.core->save_gws());
    for (const auto& workgroup : here.workgroups)
      next.add().load(grid.dispatch, workgroup->save());
    std::swap(here, next);
    for (unsigned slices = 1 + random() % 4; slices != 0; --slices)
      here.run_slice();
  }
  EXPECT_LT(moves, kMostMoves) << "the kernel does not finish";
  return moves;
}

class SavedKernels : public testing::TestWithParam<Flavour> {};

// The kernel uses LDS and barriers. Unoptimised, it also keeps its variables in scratch.
TEST_P(SavedKernels, GiveTheSameResultOnAnotherCore) {
  constexpr unsigned kGroup = 1024;
  for (const auto& [options, slice] : {std::pair("-O0", 500U), std::pair("-O2", 20U)}) {
    SCOPED_TRACE(options);
    Gpu gpu(GetParam().target);
    gpu.load(compile_hip(GetParam(), "#include \"cooperate.hip\"", options));
    const auto in = gpu.allocate<uint32_t>(kGroup);
    std::iota(in.begin(), in.end(), 5);
    const auto scans = gpu.allocate<uint32_t>(kGroup);
    const auto totals = gpu.allocate<uint64_t>(3);
    const engine::Grid grid =
        gpu.prepare("cooperate", kGroup, kGroup, in, scans, gpu.allocate<uint32_t>(kGroup),
                    gpu.allocate<uint64_t>(kGroup), totals);
    EXPECT_GT(run_with_moves(gpu, grid, slice), 20U);

    std::vector<uint32_t> expected(kGroup);
    std::inclusive_scan(in.begin(), in.end(), expected.begin());
    EXPECT_TRUE(std::ranges::equal(scans, expected));
    EXPECT_THAT(totals.first(2), ElementsAre(expected.back(), in.back()));
  }
}

INSTANTIATE_TEST_SUITE_P(, SavedKernels, testing::ValuesIn(flavours()),
                         [](const auto& info) { return info.param.name(); });

class SavedWaves : public testing::Test {
 protected:
  // s[0:1] points to data, and s2 is the number of the workgroup.
  engine::Grid prepare(const std::string& source, uint32_t size = 64, uint32_t workgroups = 1) {
    engine::Grid grid = gpu.prepare(assemble({"gfx90a"}, source + "\ns_endpgm"), size);
    grid.size[0] *= workgroups;
    grid.dispatch.rsrc2 = 2 << 1 | 1 << 7;
    std::memcpy(grid.dispatch.user_sgprs.data(), &data.address, sizeof data.address);
    return grid;
  }

  Gpu gpu{"gfx90a"};
  const Array<uint32_t> data = gpu.allocate<uint32_t>(256);
};

// Each s_sleep ends a block. With accum_offset 8, v9 is a1 under its other name.
TEST_F(SavedWaves, KeepSccModeM0AndBothKindsOfVectorRegister) {
  engine::Grid grid = prepare(R"(
      v_accvgpr_write_b32 a0, 11
      v_mov_b32 v9, 22
      s_mov_b32 m0, 33
      s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 9
      s_cmp_eq_u32 0, 0
      .rept 16
        s_sleep 1
      .endr
      s_cselect_b32 s6, 44, 0
      s_getreg_b32 s7, hwreg(HW_REG_MODE, 0, 4)
      v_accvgpr_read_b32 v2, a0
      v_readfirstlane_b32 s4, v2
      v_readfirstlane_b32 s5, v9
      s_mov_b32 s8, m0
      s_store_dwordx4 s[4:7], s[0:1], 0
      s_store_dword s8, s[0:1], 16)");
  grid.dispatch.rsrc3 = 1;
  EXPECT_GE(run_with_moves(gpu, grid, 1), 4U);
  EXPECT_THAT(data.first(5), ElementsAre(11, 22, 44, 9, 33));
}

// Kernels with a race on a word of LDS, which a GPU decides by the number of instructions since the
// last barrier. rocSOLVER relies on that.
class WavesAfterABarrier : public SavedWaves {
 protected:
  static constexpr uint32_t kBefore = 7;
  static constexpr uint32_t kAfter = 9;
  static constexpr char kRead[] = "ds_read_b32 v3, v1\n";
  static constexpr char kWrite[] = "ds_write_b32 v1, v2\n";
  static constexpr char kFlatRead[] = "flat_load_dword v3, v[4:5]\n";
  static constexpr char kFlatWrite[] = "flat_store_dword v[4:5], v2\n";

  // Each block is a branch, after the instructions in `body`.
  static std::string blocks(unsigned count, const char* body = "") {
    return fmt::format(".rept {}\n{}\ns_branch 0\n.endr\n", count, body);
  }

  // The wave with this number runs `one`, and the other three run `others`.
  static std::string split(unsigned wave, const std::string& one, const std::string& others) {
    static constexpr char kSource[] = R"(
        v_readfirstlane_b32 s4, v0
        s_cmp_eq_u32 s4, {}
        s_cbranch_scc0 others
        {}
        s_branch both
      others:
        {}
      both:)";
    return fmt::format(kSource, 64 * wave, one, others);
  }

  // The word holds kBefore at the barrier, and a write makes it kAfter. `data` gets what was read.
  engine::Grid prepare_race(const std::string& race) {
    static constexpr char kSource[] = R"(
        v_mov_b32 v1, 0
        s_mov_b64 s[4:5], src_shared_base
        v_mov_b32 v4, 0
        v_mov_b32 v5, s5
        v_mov_b32 v2, {}
        ds_write_b32 v1, v2
        v_mov_b32 v2, {}
        s_barrier
        {}
        s_branch 0
        v_lshlrev_b32 v0, 2, v0
        global_store_dword v0, v3, s[0:1])";
    engine::Grid grid = prepare(fmt::format(kSource, kBefore, kAfter, race), 256);
    grid.dispatch.lds_bytes = 8;
    std::ranges::fill(data, 0);
    return grid;
  }

  void expect_all_to_read(uint32_t value, const std::string& race) {
    ASSERT_TRUE(gpu.run(prepare_race(race)));
    EXPECT_THAT(data, Each(value)) << race;
  }
};

// The write follows within a few instructions in `potf2`, and after a loop in `stein`.
TEST_F(WavesAfterABarrier, AllReadBeforeALaterWrite) {
  for (const unsigned delay : {0, 2, 5, 300, 3000}) {
    expect_all_to_read(kBefore, blocks(delay) + kRead + kWrite);
    expect_all_to_read(kBefore, blocks(delay) + kRead + blocks(80) + kWrite);
    expect_all_to_read(kBefore, blocks(delay) + kFlatRead + blocks(1) + kFlatWrite);
  }
}

TEST_F(WavesAfterABarrier, AWriteAwaitsWavesThatMakeWritesOfTheirOwn) {
  const std::string busy = blocks(16, "ds_read_b32 v6, v1 offset:4\nds_write_b32 v1, v6 offset:4");
  for (const unsigned wave : {0, 3}) {
    for (const unsigned delay : {60, 1000, 6000})
      expect_all_to_read(kBefore, split(wave, kRead + blocks(delay) + kWrite, busy + kRead));
  }
}

// The waves that run before the writer are held back only by the length of their turns.
TEST_F(WavesAfterABarrier, AllReadAfterAnEarlierWrite) {
  const std::string writer = blocks(20) + kWrite + kRead;
  expect_all_to_read(kAfter, split(0, writer, blocks(25) + kRead));
  expect_all_to_read(kAfter, split(3, writer, blocks(200) + kRead));
}

// They move to a workgroup whose earlier waves had full turns.
TEST_F(WavesAfterABarrier, StayCloseTogetherWhenTheyMove) {
  for (unsigned slices = 1; slices <= 8; ++slices) {
    const engine::Grid grid = prepare_race(blocks(1) + kRead + blocks(80) + kWrite);
    Residence here(gpu, 1);
    here.start(grid);
    for (unsigned i = 0; i < slices; ++i)
      here.run_slice();
    Residence next(gpu, 4096);
    next.start(grid);
    next.workgroups.front()->load(grid.dispatch, here.workgroups.front()->save());
    while (!next.workgroups.empty())
      next.run_slice();
    EXPECT_THAT(data, Each(kBefore)) << "moved after " << slices << " slices";
  }
}

TEST_F(SavedWaves, KeepTheirPlaceInGlobalWaveSync) {
  constexpr uint32_t kGroups = 6;
  GwsState gws;
  gws[1].counter = kGroups - 1;
  run_with_moves(gpu,
                 prepare(R"(
      s_mov_b32 m0, 0
      v_mov_b32 v2, 5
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
                         64, kGroups),
                 1, gws);
  EXPECT_THAT(data.first(kGroups), Each((1 + 2 + 3) * kGroups));
}

// A copy of a workgroup of two waves that has just started, for a test to edit.
class EditedWaves : public SavedWaves {
 protected:
  EditedWaves() {
    residence.start(grid);
    state = workgroup().save();
    for (size_t index = 0; index < waves.size(); ++index) {
      waves[index] = *state.waves.at(index);
      state.waves[index] = &waves[index];
    }
  }
  Workgroup& workgroup() { return *residence.workgroups.front(); }
  Workgroup::Progress load_and_run() {
    workgroup().load(grid.dispatch, state);
    return workgroup().run();
  }
  void expect_refusal(const char* reason) {
    EXPECT_THAT([&] { load_and_run(); }, testing::ThrowsMessage<ShaderError>(HasSubstr(reason)));
  }

  const engine::Grid grid = prepare("s_barrier\ns_mov_b32 s3, 1\ns_atomic_add s3, s[0:1], 0", 128);
  Residence residence{gpu, 1000};
  std::vector<WaveState> waves{2};
  WorkgroupState state;
};

TEST_F(EditedWaves, AHaltedWaveHoldsUpTheBarrier) {
  waves[1].halted = true;
  EXPECT_EQ(load_and_run(), Workgroup::Progress::kWaiting);
  EXPECT_EQ(data[0], 0U);
  const WorkgroupState now = workgroup().save();
  EXPECT_EQ(now.waves.at(0)->status(64) & 0x3000, 0x1000U) << "IN_BARRIER";
  EXPECT_EQ(now.waves.at(1)->status(64) & 0x3000, 0x2000U) << "HALT";
}

TEST_F(EditedWaves, ABarrierOpensWhenTheWaveThatItAwaitsIsLeftOut) {
  waves[1].state = WaveState::State::kAtBarrier;
  waves[1].pc += 4;
  state.waves.erase(state.waves.begin());
  EXPECT_EQ(load_and_run(), Workgroup::Progress::kFinished);
  EXPECT_EQ(data[0], 1U);
}

TEST_F(EditedWaves, TheSlotsOfTheBackEndAreNotLoaded) {
  for (WaveState& wave : waves)
    std::fill(&wave.sgprs[sgpr::kArchitected], std::end(wave.sgprs), ~0U);
  EXPECT_EQ(load_and_run(), Workgroup::Progress::kFinished);
  EXPECT_EQ(data[0], 2U);
}

TEST_F(EditedWaves, ImpossibleStatesAreRefused) {
  waves[1].index = 2;
  expect_refusal("beyond the last");
  waves[1].index = 0;
  expect_refusal("a wave twice");
  waves[1].index = 1;
  waves[0].mode.bits |= 1 << 12;
  expect_refusal("traps on arithmetic");
  waves[0].pc += 2;
  expect_refusal("misaligned PC");
  waves[0].state = WaveState::State::kEnded;
  expect_refusal("neither runs nor waits");
  state.waves.clear();
  expect_refusal("has no wave");
  state.lds = std::as_bytes(std::span<const uint32_t>(data));
  expect_refusal("another amount of LDS");
  state.placement.size = {2048, 1, 1};
  expect_refusal("1 to 1024 work-items");
}

}  // namespace
}  // namespace kfdkit::isa::test
