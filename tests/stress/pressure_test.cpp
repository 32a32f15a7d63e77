// SPDX-License-Identifier: MIT
//
// RAM runs short. The client that wants too much gets an error or is killed, and nobody else is.
#include <cstring>

#include "tests/kfdtest/support/svm.h"
#include "tests/stress/greed.h"
#include "tests/stress/machine.h"

namespace kfdkit::test {
namespace {

using Pressure = MachineTest;

constexpr size_t kCrowd = 80;

// Waits for its turn, and then takes its share of RAM. That may run out at any step, even at the
// first touch of a queue's ring, so SIGBUS and a failed call both count as a refusal.
void work_or_be_refused(const Channel& parent) {
  static const Channel* to_parent;
  to_parent = &parent;
  signal(SIGBUS, [](int) {
    to_parent->send(false);
    pause();
  });
  parent.send();
  parent.receive();
  try {
    const Gpu& gpu = open_gpus().front();
    const Buffer vram = Buffer::vram(gpu, ram_bytes() / kCrowd / kPage * kPage);
    AqlQueue queue(gpu);
    const bool works = computes(queue);
    parent.send(works && touch_until_refused(vram) == vram.size());
    parent.receive();
  } catch (const KfdError&) {
    parent.send(false);
  }
}

TEST_F(Pressure, ACrowdOfSmallClientsIsStoppedBeforeTheOomKillerWakes) {
  const uint64_t kills = oom_kills();
  std::deque<Child> crowd;
  while (crowd.size() < kCrowd)
    crowd.emplace_back(work_or_be_refused).channel().receive();
  size_t served = 0;
  for (const Child& client : crowd) {
    client.channel().send();
    served += client.channel().receive<bool>();
  }
  EXPECT_GT(served, kCrowd / 2);
  EXPECT_LT(served, kCrowd);
  EXPECT_EQ(oom_kills(), kills);
}

// Linux lets the OOM killer choose its next victim before the last one has closed its mappings and
// files, and so before its buffers are freed. This widens that race with many mappings, which are
// closed before those of the buffers. Closing them is quicker than making them, so even on a slow
// kernel the exit takes less than the 5 s for which the driver holds the OOM killer back.
void slow_own_exit() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  for (int count = 0; count < 50'000 && std::chrono::steady_clock::now() < end; ++count) {
    const int protection = count % 2 ? PROT_READ : PROT_NONE;
    ASSERT_NE(mmap(nullptr, kPage, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), MAP_FAILED);
  }
}

// Takes more ordinary memory than a greedy client has, but far less than that client's VRAM.
void be_a_bystander(size_t bytes) { EXPECT_EQ(std::vector<char>(bytes, 1).back(), 1); }

TEST_F(Pressure, TheOomKillerTakesOnlyTheClientThatHoldsTheRam) {
  const uint64_t kills = oom_kills();
  const Child greedy([](const Channel& parent) {
    const Buffer vram = Buffer::vram(gpu(), ram_bytes());
    const UniqueFd dma_buf = vram.export_dma_buf();
    slow_own_exit();
    parent.send(touch_until_refused(vram));
    parent.receive();
  });
  ASSERT_GT(greedy.channel().receive<size_t>(), ram_bytes() / 2);
  in_child([] { be_a_bystander(ram_bytes() / 4); });
  EXPECT_EQ(oom_kills(), kills + 1);
}

// The test keeps the victims' buffers alive, so killing a victim frees nothing. If the driver held
// the OOM killer back for 5 s each time, this would take 50 s. After one such timeout the driver
// does not wait again for a minute, so this test has to come after the one above.
TEST_F(Pressure, TheOomKillerWaitsOnlyOnceForRamThatDoesNotComeBack) {
  constexpr size_t kVictims = 10;
  std::deque<Child> victims;
  std::vector<UniqueFd> kept;
  while (victims.size() < kVictims) {
    const Child& victim = victims.emplace_back([](const Channel& parent) {
      write_text("/proc/self/oom_score_adj", "1000");
      const Buffer vram = Buffer::vram(gpu(), 4 * kMiB);
      const UniqueFd dma_buf = vram.export_dma_buf();
      ASSERT_EQ(touch_until_refused(vram), vram.size());
      parent.send(dma_buf.get());
      parent.receive();
    });
    kept.push_back(copy_descriptor(victim, victim.channel().receive<int>()));
  }

  const uint64_t kills = oom_kills();
  const Child hog([](const Channel&) {
    const OwnPages all(ram_bytes(), MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
    std::memset(all.data, 1, all.size);
  });
  ASSERT_TRUE(eventually([&] { return oom_kills() > kills; }));
  EXPECT_TRUE(eventually([&] { return oom_kills() > kills + kVictims; }, milliseconds(20'000)));
}

TEST_F(Pressure, TheOomKillerOfACgroupTakesOnlyTheClientThatHoldsItsRam) {
  const Cgroup cgroup;
  write_text(cgroup / "memory.max", "256M");
  const Child greedy([&](const Channel& parent) {
    cgroup.enter();
    const Buffer vram = Buffer::vram(gpu(), 200 * kMiB);
    slow_own_exit();
    parent.send(touch_until_refused(vram));
    parent.receive();
  });
  ASSERT_EQ(greedy.channel().receive<size_t>(), 200 * kMiB);
  in_child([&] {
    cgroup.enter();
    be_a_bystander(100 * kMiB);
  });
  EXPECT_EQ(number_after(cgroup / "memory.events", "oom_kill "), 1);
}

TEST_F(Pressure, AClientThatHasAllRamGetsNoMoreObjectsAndItsQueueWorksOn) {
  const uint64_t kills = oom_kills();
  in_child([] {
    // Mapping all of `sparse` takes 1024 leaves of the GPU's page table, which is more than the
    // driver keeps when RAM is short.
    constexpr size_t kStride = 64 * kPage, kPlaces = 1024;
    const Buffer sparse = Buffer::vram(gpu(), kPlaces * kStride);
    const Buffer vram = Buffer::vram(gpu(), ram_bytes());
    SdmaQueue queue(gpu());
    for (size_t place = 0; place < kPlaces; ++place)
      sparse[place * kStride / 4] = 0xbad;
    for (uint32_t lap = 0; lap < queue.ring().size() / 16; ++lap)
      ASSERT_TRUE(queue.finish());  // The ring and the fence get their pages.

    ASSERT_LT(touch_until_refused(vram), vram.size());
    std::deque<Buffer> objects;
    EXPECT_LT(until_refused([&] { objects.push_back(Buffer::vram(gpu(), kPage)); }), 100'000);
    for (uint32_t place = 0; place < kPlaces; ++place)
      queue.fence(sparse.address(place * kStride), place);
    ASSERT_TRUE(queue.finish());
    for (uint32_t place = 0; place < kPlaces; ++place)
      ASSERT_EQ(sparse[place * kStride / 4], place);
  });
  EXPECT_EQ(oom_kills(), kills);
}

TEST_F(Pressure, AClientThatHasAllRamCannotSplitSharedRangesWithoutEnd) {
  in_child([] {
    constexpr size_t kHoles = 4096;
    const OwnPages pages(2 * kHoles * kPage);
    pages.set({{HSA_SVM_ATTR_GRANULARITY, 1}});
    const Buffer vram = Buffer::vram(gpu(), ram_bytes());

    // RAM can come back meanwhile, as Linux drains its per-CPU lists of free pages.
    size_t touched = 0;
    for (size_t hole = 0; hole < kHoles; ++hole) {
      touched = touch_until_refused(vram, touched);
      replace(pages.part(2 * hole, 1));
    }
    ASSERT_LT(touched, vram.size());
    EXPECT_EQ(pages.part(1, 1).get(HSA_SVM_ATTR_GRANULARITY).value, 1);
    EXPECT_NE(pages.part(2 * kHoles - 1, 1).get(HSA_SVM_ATTR_GRANULARITY).value, 1);
  });
}

}  // namespace
}  // namespace kfdkit::test
