// SPDX-License-Identifier: MIT
//
// Creating, updating and destroying queues, and how queues and processes share a GPU.
#include <sys/prctl.h>

#include <algorithm>
#include <ctime>
#include <deque>
#include <filesystem>
#include <thread>

#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {
namespace {

class Queues : public GpuTest {
 protected:
  // Linux checks a queue's buffers from this version on.
  static bool checks_buffers() { return driver_minor_version() >= 17; }

  static HSAKMT_STATUS try_ring(void* ring, size_t size, uint32_t percentage = 100) {
    HsaQueueResource resource = {};
    const HSAKMT_STATUS status =
        hsaKmtCreateQueue(gpu().node, HSA_QUEUE_COMPUTE, percentage, HSA_QUEUE_PRIORITY_NORMAL,
                          ring, size, nullptr, &resource);
    return status == HSAKMT_STATUS_SUCCESS ? hsaKmtDestroyQueue(resource.QueueId) : status;
  }
};

TEST_F(Queues, BadSettingsAreRefused) {
  const Buffer ring = Buffer::host(3 * kPage), good = Buffer::host(kPage);
  EXPECT_NE(try_ring(ring.data(), ring.size()), HSAKMT_STATUS_SUCCESS) << "not a power of two";
  EXPECT_NE(try_ring(good.data(), good.size(), 101), HSAKMT_STATUS_SUCCESS);
  EXPECT_KFD(try_ring(good.data(), good.size()));
}

TEST_F(Queues, RingMustBeOneWholeMapping) {
  if (!checks_buffers())
    GTEST_SKIP() << "the driver is older than 1.17";
  Buffer ring = Buffer::host(2 * kPage);
  EXPECT_NE(try_ring(ring.data(), kPage), HSAKMT_STATUS_SUCCESS);
  EXPECT_NE(try_ring(ring.data(), 4 * kPage), HSAKMT_STATUS_SUCCESS);
  EXPECT_NE(try_ring(&ring.as<char>()[kPage], kPage), HSAKMT_STATUS_SUCCESS);
  EXPECT_KFD(try_ring(ring.data(), ring.size()));
  ring.unmap();
  EXPECT_NE(try_ring(ring.data(), ring.size()), HSAKMT_STATUS_SUCCESS);
}

TEST_F(Queues, LiveRingCannotBeUnmapped) {
  if (!checks_buffers())
    GTEST_SKIP() << "the driver is older than 1.17";
  Pm4Queue queue(gpu());
  EXPECT_NE(hsaKmtUnmapMemoryToGPU(queue.ring().data()), HSAKMT_STATUS_SUCCESS);
  EXPECT_TRUE(queue.finish());
}

TEST_F(Queues, SdmaQueuesRunOutAndComeBack) {
  const uint32_t limit = gpu().properties.NumSdmaEngines * gpu().properties.NumSdmaQueuesPerEngine;
  std::deque<SdmaQueue> queues;
  while (queues.size() < limit)
    queues.emplace_back(gpu());
  EXPECT_THROW(SdmaQueue{gpu()}, KfdError);
  queues.pop_front();
  queues.emplace_back(gpu());
  for (SdmaQueue& queue : queues)
    EXPECT_TRUE(queue.finish());
}

TEST_F(Queues, ReusedDoorbellStartsAfresh) {
  for (int round = 0; round < 20; ++round) {
    AqlQueue queue(gpu());
    ASSERT_TRUE(computes(queue)) << "round " << round;
  }
}

TEST_F(Queues, IdleQueuesWakeInAnyOrder) {
  std::deque<SdmaQueue> queues;
  queues.emplace_back(gpu());
  queues.emplace_back(gpu());
  for (uint32_t round = 0; round < 100; ++round) {
    std::this_thread::sleep_for(std::chrono::microseconds(round * 37 % 2000));
    ASSERT_TRUE(queues[round * round / 7 % 2].finish()) << "round " << round;
  }
}

// Nanoseconds that kfd-engined and its workers have run for.
int64_t engine_cpu_time() {
  int64_t total = 0;
  for (const std::filesystem::path& process : engine_processes()) {
    clockid_t clock = 0;
    timespec time = {};
    if (clock_getcpuclockid(std::stoi(process.filename()), &clock) == 0 &&
        clock_gettime(clock, &time) == 0)  // A worker may have ended.
      total += time.tv_sec * std::nano::den + time.tv_nsec;
  }
  return total;
}

TEST_F(Queues, IdleQueuesCostTheEngineNoCpuTime) {
  AqlQueue aql(gpu());
  Pm4Queue pm4(gpu());
  SdmaQueue sdma(gpu());
  ASSERT_TRUE(computes(aql) && pm4.finish() && sdma.finish());
  if (engine_processes().empty())
    GTEST_SKIP() << "there is no kfd-engined to watch";
  ASSERT_GT(engine_cpu_time(), 0);
  EXPECT_TRUE(eventually([] {
    const int64_t before = engine_cpu_time();
    std::this_thread::sleep_for(5 * kGlance);
    return engine_cpu_time() == before;
  }));
}

// A store to the doorbell of a sleeping queue takes a page fault that wakes the engine. The engine
// finds the queue suspended and goes back to sleep. Even on one CPU, the store must complete
// instead of faulting for ever.
TEST_F(Queues, ASuspendedQueueCanBeRungWhileTheEngineSleeps) {
  const Buffer buffer = Buffer::host(kPage);
  Pm4Queue pm4(gpu());
  pm4.suspend();
  for (uint32_t value = 1; value <= 20; ++value) {
    std::this_thread::sleep_for(milliseconds(5));
    pm4.write(&buffer[0], value);
  }
  pm4.resume();
  ASSERT_TRUE(pm4.finish());
  EXPECT_EQ(buffer[0], 20);
}

TEST_F(Queues, SuspendedQueuesStartNothing) {
  const Buffer buffer = Buffer::host(kPage);
  AqlQueue aql(gpu());
  Pm4Queue pm4(gpu());
  SdmaQueue sdma(gpu());
  const std::array<Queue*, 3> queues = {&aql, &pm4, &sdma};
  for (Queue* queue : queues)
    queue->suspend();
  aql.fill(&buffer[0], 1, sizeof(uint32_t));
  pm4.write(&buffer[1], 1);
  sdma.fence(&buffer[2], 1);
  std::this_thread::sleep_for(kGlance);
  EXPECT_TRUE(all_equal(buffer.as(), 0));

  for (Queue* queue : queues)
    queue->resume();
  ASSERT_TRUE(aql.finish() && pm4.finish() && sdma.finish());
  EXPECT_TRUE(all_equal(buffer.as().first(3), 1));
}

TEST_F(Queues, EveryPriorityRuns) {
  AqlQueue queue(gpu());
  for (int priority = HSA_QUEUE_PRIORITY_MINIMUM; priority <= HSA_QUEUE_PRIORITY_MAXIMUM;
       ++priority) {
    queue.update(100, static_cast<HSA_QUEUE_PRIORITY>(priority));
    EXPECT_TRUE(computes(queue)) << "priority " << priority;
  }
  EXPECT_THROW(queue.update(100, HSA_QUEUE_PRIORITY_NUM_PRIORITY), KfdError);
}

// One compute unit holds at most 40 waves, so 64 workgroups that wait for each other can finish
// only if several compute units are enabled.
TEST_F(Queues, CuMaskLimitsWhatIsResident) {
  constexpr uint32_t kWorkgroups = 64;
  const Buffer arrived = Buffer::host(kPage);
  AqlQueue queue(gpu());
  const uint32_t units = gpu().properties.NumFComputeCores / gpu().properties.NumSIMDPerCU;
  std::vector<uint32_t> mask((units + 31) / 32);
  mask[0] = gpu().properties.EngineId.ui32.Major == 9 ? 1 : 3;  // gfx10's units come in pairs.
  ASSERT_KFD(hsaKmtSetQueueCUMask(queue.id(), mask.size() * 32, mask.data()));

  queue.dispatch("meet", kWorkgroups * 64, {arrived.data(), kWorkgroups});
  ASSERT_TRUE(eventually([&] { return load(arrived[0]) > 1; }));
  EXPECT_FALSE(queue.finish(5 * kGlance));
  std::atomic_ref(arrived[0]) += kWorkgroups;
  ASSERT_TRUE(queue.finish());

  std::ranges::fill(mask, ~0U);
  ASSERT_KFD(hsaKmtSetQueueCUMask(queue.id(), mask.size() * 32, mask.data()));
  arrived[0] = 0;
  queue.dispatch("meet", kWorkgroups * 64, {arrived.data(), kWorkgroups});
  EXPECT_TRUE(queue.finish());
}

class Gws : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (!IsSkipped() && gpu().properties.NumGws == 0)
      GTEST_SKIP() << "the GPU has no global wave sync";
  }
};

TEST_F(Gws, OneQueueOfAProcessHasItAtATime) {
  Pm4Queue first(gpu()), second(gpu());
  uint32_t base = 1;
  ASSERT_KFD(hsaKmtAllocQueueGWS(first.id(), 1, &base));
  EXPECT_EQ(base, 0);
  EXPECT_NE(hsaKmtAllocQueueGWS(second.id(), 1, &base), HSAKMT_STATUS_SUCCESS);
  ASSERT_KFD(hsaKmtAllocQueueGWS(first.id(), 0, &base));
  EXPECT_KFD(hsaKmtAllocQueueGWS(second.id(), 1, &base));
}

TEST_F(Gws, BarrierHoldsEveryWorkgroup) {
  constexpr uint32_t kWorkgroups = 24;
  const Buffer counter = Buffer::host(kPage), seen = Buffer::host(kPage);
  AqlQueue queue(gpu());
  uint32_t base = 0;
  ASSERT_KFD(hsaKmtAllocQueueGWS(queue.id(), 1, &base));
  queue.dispatch("gws_init", 1, {kWorkgroups});
  queue.dispatch("gws_barrier", kWorkgroups * 64, {counter.data(), seen.data(), kWorkgroups});
  ASSERT_TRUE(queue.finish());
  EXPECT_TRUE(all_equal(seen.as().first(kWorkgroups), kWorkgroups));
}

class Preemption : public GpuTest {};

TEST_F(Preemption, WavesPauseAndKeepTheirRegisters) {
  constexpr uint32_t kItems = 256;
  const Spinner spinner;
  const Buffer results = Buffer::host(kItems * 2 * sizeof(uint64_t));
  AqlQueue queue(gpu());
  queue.dispatch("spin_and_sum", kItems,
                 {spinner.stop_word(), spinner.laps_word(), results.data()});
  for (int round = 0; round < 5; ++round) {
    ASSERT_TRUE(spinner.advances());
    queue.suspend();
    ASSERT_TRUE(spinner.comes_to_rest());
    queue.resume();
  }
  spinner.stop();
  ASSERT_TRUE(queue.finish());

  uint32_t laps = 0;
  for (uint32_t item = 0; item < kItems; ++item) {
    const uint64_t count = results.as<uint64_t>()[2 * item + 1];
    ASSERT_EQ(results.as<uint64_t>()[2 * item], item + count * (count + 1) / 2);
    laps += count;
  }
  EXPECT_EQ(*spinner.laps_word(), laps);
}

TEST_F(Preemption, EndlessKernelStarvesNobodyAndCanBeDestroyed) {
  const Spinner spinner;
  std::optional<AqlQueue> hog(gpu());
  hog->update(100, HSA_QUEUE_PRIORITY_MAXIMUM);
  spinner.start(*hog, 64 * 64);
  ASSERT_TRUE(spinner.advances());

  AqlQueue neighbour(gpu());
  EXPECT_TRUE(computes(neighbour));
  in_child([] {
    AqlQueue stranger(gpu());
    EXPECT_TRUE(computes(stranger));
  });
  EXPECT_TRUE(spinner.advances());

  hog.reset();
  EXPECT_FALSE(spinner.advances(kGlance)) << "a destroyed queue touches no memory";
  EXPECT_TRUE(computes(neighbour));
}

TEST_F(Preemption, BlockedQueuesCanBeDestroyed) {
  const Buffer buffer = Buffer::host(kPage);
  {
    Pm4Queue pm4(gpu());
    SdmaQueue sdma(gpu());
    pm4.poll(&buffer[0], 1);
    pm4.write(&buffer[1], 1);
    sdma.poll(&buffer[0], 1);
    sdma.fence(&buffer[1], 1);
    EXPECT_FALSE(sdma.finish(kGlance));
  }
  store(buffer[0], 1);
  EXPECT_FALSE(eventually([&] { return load(buffer[1]) != 0; }, kGlance));
}

TEST_F(Preemption, KilledProcessLeavesTheGpuUsable) {
  AqlQueue queue(gpu());
  Child child([](const Channel& parent) {
    const Spinner spinner;
    AqlQueue hog(gpu());
    spinner.start(hog, 64 * 64);
    parent.send(spinner.advances());
    parent.receive();
  });
  ASSERT_TRUE(child.channel().receive<bool>());
  child.kill();
  EXPECT_TRUE(computes(queue));
}

// All 1024 queues exist at once, which is far more than a GPU has hardware queues or VMIDs for.
TEST_F(Preemption, SixteenProcessesWithSixtyFourQueuesEachAllAdvance) {
  // Each queue's save area counts as resident RAM, with about 600 KiB for each compute unit.
  const auto compute_units = [](const Gpu& gpu) {
    return gpu.properties.NumFComputeCores / gpu.properties.NumSIMDPerCU;
  };
  const Gpu smallest = std::ranges::min(gpus(), {}, compute_units);
  if (kMiB * compute_units(smallest) * 16 * 64 > ram_bytes())
    GTEST_SKIP() << "there is too little RAM for that many save areas";

  const auto body = [&](const Channel& parent) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);  // Else each save area uses a huge page.
    const Buffer counters = Buffer::host(kPage);
    std::deque<AqlQueue> queues;
    while (queues.size() < 64)
      queues.emplace_back(smallest);
    parent.send();
    parent.receive();

    for (int round = 0; round < 2; ++round) {
      for (size_t index = 0; index < queues.size(); ++index)
        queues[index].dispatch("atomic_add", 64, {&counters[index], 1});
    }
    for (const AqlQueue& queue : queues)
      ASSERT_TRUE(queue.finish());
    EXPECT_TRUE(all_equal(counters.as().first(queues.size()), 128));
    parent.send();
    parent.receive();
  };

  std::deque<Child> children;
  while (children.size() < 16)
    children.emplace_back(body);
  for (int meeting = 0; meeting < 2; ++meeting) {
    for (const Child& child : children)
      child.channel().receive();
    for (const Child& child : children)
      child.channel().send();
  }
  for (Child& child : children)
    child.join();
}

}  // namespace
}  // namespace kfdkit::test
