// SPDX-License-Identifier: MIT
//
// RAM runs short. The client that wants too much is told or killed, and nobody else is.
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

// The bystander has more ordinary memory than the client, but far less than the client's VRAM.
TEST_F(Pressure, TheOomKillerTakesTheClientThatHoldsTheRam) {
  const uint64_t kills = oom_kills();
  Child greedy([](const Channel& parent) {
    const Buffer vram = Buffer::vram(gpu(), ram_bytes());
    // Linux closes these before the buffer's mapping, and after it has let the OOM killer go on.
    for (int count = 0; count < 50'000; ++count)
      ASSERT_NE(mmap(nullptr, kPage, count % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
                     -1, 0),
                MAP_FAILED);
    parent.send(touch_until_refused(vram));
    parent.receive();
  });
  ASSERT_GT(greedy.channel().receive<size_t>(), ram_bytes() / 2);
  in_child([] {
    const std::vector<char> bystander(ram_bytes() / 4, 1);
    EXPECT_EQ(bystander.back(), 1);
  });
  EXPECT_EQ(oom_kills(), kills + 1);
}

TEST_F(Pressure, AClientThatHasAllRamGetsNoMoreObjectsAndItsQueueWorksOn) {
  const uint64_t kills = oom_kills();
  in_child([] {
    // Its page table would have 1024 leaves, which is more than the driver keeps now.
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
    // Touched after the driver has stopped, so that RAM is then clearly short.
    const OwnPages more(8 * kMiB);
    ASSERT_LT(touch_until_refused(vram), vram.size());
    std::memset(more.data, 1, more.size);

    for (size_t hole = 0; hole < kHoles; ++hole)
      replace(pages.part(2 * hole, 1));
    EXPECT_EQ(pages.part(1, 1).get(HSA_SVM_ATTR_GRANULARITY).value, 1);
    EXPECT_NE(pages.part(2 * kHoles - 1, 1).get(HSA_SVM_ATTR_GRANULARITY).value, 1);
  });
}

}  // namespace
}  // namespace kfdkit::test
