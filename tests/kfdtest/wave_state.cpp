// SPDX-License-Identifier: MIT
//
// What a suspended queue's save area shows of its waves. It is read as AMD's debugger library reads
// it: from the control stack alone, with no knowledge of the kernel.
#include <set>

#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {
namespace {

struct SavedWave {
  std::span<const uint32_t> lds;  // Empty but for the first wave of a workgroup.
  const uint32_t* hardware;
  const uint32_t* sgprs;
  const uint32_t* vgprs;
  uint32_t lanes;

  uint64_t pc() const { return hardware[1] | uint64_t{hardware[2] & 0xffff} << 32; }
};

uint32_t bit_field(uint32_t word, unsigned first, unsigned width) {
  return word >> first & ((1U << width) - 1);
}

std::vector<SavedWave> read_waves(const Gpu& gpu, const HsaQueueInfo& info) {
  const bool gfx10 = gpu.properties.EngineId.ui32.Major == 10;
  const uint32_t* top = info.UserContextSaveArea + info.SaveAreaSizeInBytes / 4;
  std::vector<SavedWave> waves;
  uint32_t state = 0;
  for (size_t at = 2; at < info.ControlStackUsedInBytes / 4; ++at) {
    const uint32_t word = info.ControlStackTop[at];
    if (bit_field(word, 30, 1) != 0)
      continue;
    if (bit_field(word, 31, 1) != 0) {
      state = word;
      at += gfx10;
      continue;
    }
    SavedWave wave = {};
    wave.lanes = gfx10 && bit_field(state, 24, 1) != 0 ? 32 : 64;
    top -= gfx10 ? 0 : 16;
    if (bit_field(word, gfx10 ? 12 : 17, 1) != 0) {
      const size_t dwords = 128 * bit_field(state, gfx10 ? 10 : 9, 8);
      wave.lds = {top -= dwords, dwords};
    }
    wave.hardware = top -= 32;
    wave.sgprs = top -= gfx10 ? 128 : 16 * bit_field(state, 6, 3);
    const uint32_t block = wave.lanes == 32 || gpu.target() == "gfx90a" ? 8 : 4;
    wave.vgprs = top -= (bit_field(state, 0, 6) + 1) * block * wave.lanes;
    waves.push_back(wave);
  }
  EXPECT_EQ(top, info.UserContextSaveArea) << "the records do not fill what is used of the area";
  return waves;
}

class WaveState : public GpuTest {};

TEST_F(WaveState, NeedsASuspendedQueue) {
  AqlQueue queue(gpu());
  ASSERT_TRUE(computes(queue));
  HsaQueueInfo info = {};
  EXPECT_NE(hsaKmtGetQueueInfo(queue.id(), &info), HSAKMT_STATUS_SUCCESS);
  queue.suspend();
  ASSERT_KFD(hsaKmtGetQueueInfo(queue.id(), &info));
  EXPECT_EQ(info.SaveAreaSizeInBytes, 0) << "no wave was running";
  EXPECT_NE(info.SaveAreaHeader, nullptr);
}

TEST_F(WaveState, ShowsTheRegistersAndLdsOfEachPausedWave) {
  constexpr uint32_t kItems = 3 * 64;
  for (const Gpu& gpu : gpus()) {
    if (!Code::exists_for(gpu))
      continue;
    SCOPED_TRACE(gpu.target());
    const Spinner spinner;
    AqlQueue queue(gpu);
    queue.dispatch("hold", kItems, {spinner.stop_word(), spinner.laps_word()});
    ASSERT_TRUE(eventually([&] { return load(*spinner.laps_word()) == kItems; }));
    queue.suspend();
    HsaQueueInfo info = {};
    ASSERT_KFD(hsaKmtGetQueueInfo(queue.id(), &info));

    const Kernel& kernel = queue.code().kernel("hold");
    std::set<uint32_t> items;
    for (const SavedWave& wave : read_waves(gpu, info)) {
      const uint32_t first = wave.vgprs[20 * wave.lanes] - 0x7ec00000;
      for (uint32_t lane = 0; lane < wave.lanes; ++lane)
        items.insert(wave.vgprs[20 * wave.lanes + lane] - 0x7ec00000);
      EXPECT_EQ(wave.sgprs[30], 0x5ca00000 + first / 64);
      EXPECT_LT(wave.pc() - (Address(&kernel).value + kernel.entry_offset), 512);
      ASSERT_EQ(wave.lds.empty(), first % 64 != 0);
      EXPECT_TRUE(wave.lds.empty() || wave.lds[63] == 0x1d500000 + first + 63);
    }
    ASSERT_EQ(items.size(), kItems);
    EXPECT_EQ(*items.rbegin(), kItems - 1);

    queue.resume();
    spinner.stop();
    EXPECT_TRUE(queue.finish());
  }
}

}  // namespace
}  // namespace kfdkit::test
