// SPDX-License-Identifier: MIT
//
// What a suspended queue's save area shows of its waves, and that the waves resume from there. The
// area is read as AMD's debugger library reads it: from the control stack alone, with no knowledge
// of the kernel.
#include <set>
#include <thread>

#include "tests/kfdtest/fixture.h"
#include "tests/kfdtest/support/relay.h"

namespace kfdkit::test {
namespace {

struct SavedWave {
  std::span<uint32_t> lds;  // Empty but for the first wave of a workgroup.
  uint32_t* hardware;
  uint32_t* sgprs;
  uint32_t* vgprs;
  uint32_t lanes;
  uint32_t word;  // Its entry in the control stack.

  uint64_t pc() const { return hardware[1] | uint64_t{hardware[2] & 0xffff} << 32; }
  uint32_t ttmp(size_t number) const { return hardware[16 + number]; }
};

uint32_t bit_field(uint32_t word, unsigned first, unsigned width) {
  return word >> first & ((1U << width) - 1);
}

std::vector<SavedWave> read_waves(const Gpu& gpu, const HsaQueueInfo& info) {
  const bool gfx10 = gpu.properties.EngineId.ui32.Major == 10;
  uint32_t* top = info.UserContextSaveArea + info.SaveAreaSizeInBytes / 4;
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
    wave.word = word;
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

class WaveState : public KernelTest {
 protected:
  static std::vector<SavedWave> preempt(const Gpu& gpu, AqlQueue& queue) {
    queue.suspend();
    HsaQueueInfo info = {};
    KFD_CHECK(hsaKmtGetQueueInfo(queue.id(), &info));
    return read_waves(gpu, info);
  }
};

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

    const Kernel& kernel = queue.code().kernel("hold");
    std::set<uint32_t> items;
    for (const SavedWave& wave : preempt(gpu, queue)) {
      const uint32_t first = wave.vgprs[20 * wave.lanes] - 0x7ec00000;
      for (uint32_t lane = 0; lane < wave.lanes; ++lane)
        items.insert(wave.vgprs[20 * wave.lanes + lane] - 0x7ec00000);
      EXPECT_EQ(wave.sgprs[30], 0x5ca00000 + first / 64);
      EXPECT_EQ(wave.ttmp(8), first / 64) << "the workgroup id";
      EXPECT_EQ(wave.ttmp(11) & 0x3f, first % 64 / wave.lanes) << "the place in the workgroup";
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

TEST_F(WaveState, APreemptedGridGivesTheSameResult) {
  constexpr uint32_t kResident = 8;
  constexpr uint32_t kWorkgroups = 3 * kResident;
  constexpr uint32_t kKibPerWave = 2;
  for (const Gpu& gpu : gpus()) {
    if (!Code::exists_for(gpu))
      continue;
    SCOPED_TRACE(gpu.target());
    const bool rdna = gpu.properties.EngineId.ui32.Major >= 10;
    const uint32_t slot_and_engine = rdna ? 0x030003ff : 0x1fff;  // Bits of a control stack entry.
    const uint32_t waves = kResident * relay::kItems / gpu.properties.WaveFrontSize;
    const Buffer gate = Buffer::host(kPage);
    const Buffer results = Buffer::host(kWorkgroups * relay::kItems * 4);
    const Buffer scratch = Buffer::vram(gpu, waves * kKibPerWave * 1024);
    AqlQueue queue(gpu);
    std::ranges::copy(relay::scratch_descriptor(scratch.address(), scratch.size(), rdna),
                      queue.fields().scratch_resource_descriptor);
    queue.fields().scratch_backing_memory_location = scratch.address();
    queue.fields().compute_tmpring_size = waves | kKibPerWave << 12;

    const Signal done(1);
    auto packet =
        queue.make_dispatch("relay", kWorkgroups * relay::kItems, {gate.data(), results.data()});
    packet.workgroup_size_x = relay::kItems;
    packet.completion_signal = done.handle();
    queue.submit(packet);

    // While the gate is this low, the grid cannot finish, and fills all of the scratch memory.
    for (uint32_t step = 0; step < kWorkgroups - kResident; ++step) {
      store(gate[0], step);
      std::set<uint32_t> scratch_slots;
      ASSERT_TRUE(eventually([&] {
        scratch_slots.clear();
        for (const SavedWave& wave : preempt(gpu, queue))
          scratch_slots.insert(wave.word & slot_and_engine);
        queue.resume();
        std::this_thread::sleep_for(milliseconds(2));
        return scratch_slots.size() == waves;
      })) << scratch_slots.size()
          << " waves at step " << step;
    }
    store(gate[0], kWorkgroups + relay::kLaps);
    ASSERT_TRUE(done.wait());
    EXPECT_TRUE(std::ranges::equal(results.as().first(kWorkgroups * relay::kItems),
                                   relay::expected(kWorkgroups)));
  }
}

TEST_F(WaveState, WavesResumeWithWhatWasWrittenToTheSaveArea) {
  for (const Gpu& gpu : gpus()) {
    if (!Code::exists_for(gpu))
      continue;
    SCOPED_TRACE(gpu.target());
    const Spinner spinner;
    const Buffer found = Buffer::host(kPage);
    AqlQueue queue(gpu);
    queue.dispatch("hold_and_report", 64, {spinner.stop_word(), spinner.laps_word(), found.data()});
    ASSERT_TRUE(eventually([&] { return load(*spinner.laps_word()) == 64; }));

    const std::vector<SavedWave> waves = preempt(gpu, queue);
    ASSERT_FALSE(waves.empty());
    waves[0].vgprs[20 * waves[0].lanes + 5] = 11;
    waves[0].sgprs[30] = 22;
    waves[0].lds[7] = 33;
    spinner.stop();
    queue.resume();
    ASSERT_TRUE(queue.finish());
    EXPECT_EQ(std::vector({found[4], found[5], found[64], found[128 + 6], found[128 + 7]}),
              std::vector<uint32_t>({1, 11, 22, 3, 33}));
  }
}

TEST_F(WaveState, ADamagedSaveAreaStopsOnlyItsQueue) {
  constexpr int64_t kMalformedPacket = 32;
  if (!is_virtual())
    GTEST_SKIP() << "a real GPU may hang";
  const Spinner spinner;
  AqlQueue queue(gpu()), other(gpu());
  spinner.start(queue, 64);
  ASSERT_TRUE(spinner.advances());
  preempt(gpu(), queue).at(0).hardware[16 + 8] = 1;  // A workgroup id outside the grid.
  queue.resume();
  EXPECT_TRUE(queue.inactive_signal().wait(kMalformedPacket));
  EXPECT_TRUE(computes(other));
}

}  // namespace
}  // namespace kfdkit::test
