// SPDX-License-Identifier: MIT
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/resource.h>

#include <map>
#include <set>

#include "tests/unit/engine/rig.h"

namespace kfdkit::engine {
namespace {

// Workgroups that end only once `count` of them have started.
class Meeting {
 public:
  Meeting(size_t count, Progress meanwhile) : count_(count), meanwhile_(meanwhile) {}

  Slice slice() {
    return [this](const isa::Dispatch&, const isa::Placement& placement) {
      const MutexLock lock(mutex_);
      scratch_waves_[placement.id[0]] = placement.first_scratch_wave;
      return scratch_waves_.size() >= count_ ? Progress::kFinished : meanwhile_;
    };
  }
  std::map<uint32_t, uint32_t> scratch_waves() {
    const MutexLock lock(mutex_);
    return scratch_waves_;
  }

 private:
  const size_t count_;
  const Progress meanwhile_;
  Mutex mutex_;
  std::map<uint32_t, uint32_t> scratch_waves_ GUARDED_BY(mutex_);  // By workgroup.
};

TEST(Schedule, EachWorkItemRunsOnceOnSeveralThreads) {
  std::mutex mutex;
  std::set<isa::Dim3> ids;
  std::set<std::thread::id> threads;
  uint32_t items = 0;
  const Slice count = [&](const isa::Dispatch&, const isa::Placement& placement) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const std::lock_guard lock(mutex);
    ids.insert(placement.id);
    threads.insert(std::this_thread::get_id());
    items += placement.size[0] * placement.size[1] * placement.size[2];
    return Progress::kFinished;
  };
  Rig rig(VGPU_QUEUE_AQL, count, 3);
  aql::DispatchPacket packet = Rig::dispatch(1);
  packet.setup = 3;
  packet.workgroup_size = {4, 3, 2};
  packet.grid_size = {30, 14, 9};
  rig.launch(packet);
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(ids.size(), 8 * 5 * 5);
  EXPECT_EQ(items, 30 * 14 * 9);
  EXPECT_GT(threads.size(), 1);
}

TEST(Schedule, BatchesOfShortWorkgroupsLeaveNoneOut) {
  constexpr uint32_t kWorkgroups = 100'003;
  std::vector<std::atomic<int>> runs(kWorkgroups);
  const Slice count = [&](const isa::Dispatch&, const isa::Placement& placement) {
    ++runs.at(placement.id[0]);
    return Progress::kFinished;
  };
  Rig rig(VGPU_QUEUE_AQL, count, 3);
  rig.launch(Rig::dispatch(kWorkgroups));
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), kWorkgroups);
}

TEST(Schedule, LowPriorityMakesEveryThreadNicer) {
  const int normal = getpriority(PRIO_PROCESS, getpid());
  std::mutex mutex;
  std::set<int> seen;
  const Slice note = [&](const isa::Dispatch&, const isa::Placement&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const std::lock_guard lock(mutex);
    seen.insert(getpriority(PRIO_PROCESS, gettid()));
    return Progress::kFinished;
  };
  Rig rig(VGPU_QUEUE_AQL, note, 2);
  rig.change(VGPU_QUEUE_ACTIVE, [](vgpu_queue_info& info) { info.priority = 3; });
  rig.launch(Rig::dispatch(20));
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(seen, std::set{std::min(normal + 4, 19)});
}

TEST(Schedule, EmptyGridCompletes) {
  Meeting meeting(1, Progress::kRunning);
  Rig rig(VGPU_QUEUE_AQL, meeting.slice());
  rig.launch(Rig::dispatch(0));
  ASSERT_TRUE(rig.drains());
  EXPECT_TRUE(meeting.scratch_waves().empty());
}

TEST(Schedule, WorkgroupsThatNeedEachOtherBecomeResident) {
  for (const Progress meanwhile :
       {Progress::kRunning, Progress::kWatching, Progress::kPolling, Progress::kWaiting}) {
    for (const size_t threads : {1, 3}) {
      Meeting meeting(128, meanwhile);  // All that four compute units hold.
      Rig rig(VGPU_QUEUE_AQL, meeting.slice(), threads);
      rig.launch(Rig::dispatch(128));
      EXPECT_TRUE(rig.drains());
    }
  }
}

TEST(Schedule, ResidentsNeverShareScratch) {
  Meeting meeting(4, Progress::kWaiting);
  Rig rig(VGPU_QUEUE_AQL, meeting.slice(), 2);
  rig.at<aql::KernelDescriptor>(Rig::kDescriptor).rsrc2 = 1;
  rig.tail().tmpring_size = 7 | 1 << 12;  // Three workgroups of two waves.
  aql::DispatchPacket packet = Rig::dispatch(4, 128);
  packet.private_segment_size = 16;
  rig.launch(packet);
  ASSERT_TRUE(eventually([&] { return meeting.scratch_waves().size() >= 3; }));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));

  std::multiset<uint32_t> used;
  for (const auto& [workgroup, wave] : meeting.scratch_waves())
    used.insert(wave);
  EXPECT_EQ(used, (std::multiset<uint32_t>{0, 2, 4}));
}

TEST(Schedule, SuspendingPausesEveryThreadAndLosesNothing) {
  std::atomic<uint64_t> slices = 0;
  std::atomic<int> finished = 0;
  std::atomic<bool> stop = false;
  const Slice spin = [&](const isa::Dispatch&, const isa::Placement&) {
    ++slices;
    if (!stop)
      return Progress::kRunning;
    ++finished;
    return Progress::kFinished;
  };
  Rig rig(VGPU_QUEUE_AQL, spin, 3);
  rig.launch(Rig::dispatch(1000));
  ASSERT_TRUE(eventually([&] { return slices > 100'000; }));
  rig.change(VGPU_QUEUE_SUSPENDED);
  ASSERT_TRUE(rig.falls_asleep());
  const uint64_t paused_at = slices;
  stop = true;
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(slices, paused_at);

  rig.change(VGPU_QUEUE_ACTIVE);
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(finished, 1000);
}

// Exits with the number of times that an idle queue reads its doorbell before it sleeps.
void idle_on_one_cpu() {
  cpu_set_t cpus = {};
  CPU_SET(sched_getcpu(), &cpus);
  ASSERT_EQ(sched_setaffinity(0, sizeof cpus, &cpus), 0);
  Rig rig(VGPU_QUEUE_SDMA);
  ASSERT_TRUE(rig.falls_asleep());
  _exit(rig.doorbell_reads());
}

TEST(Schedule, AnIdleQueueLeavesASingleCpuToTheClient) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // The engine counts its CPUs only once.
  EXPECT_EXIT(idle_on_one_cpu(), testing::ExitedWithCode(1), "");
}

TEST(Schedule, OneFaultEndsAllThreads) {
  const Slice spin_or_fault = [](const isa::Dispatch&, const isa::Placement& placement) {
    if (placement.id[0] != 100)
      return Progress::kRunning;
    isa::ShaderError error(isa::ShaderError::Kind::kMemoryFault, 0, "a stray store");
    error.fault = MemoryFault(0x1234, MemoryFault::Access::kWrite);
    throw isa::ShaderError(error);
  };
  Rig rig(VGPU_QUEUE_AQL, spin_or_fault, 3);
  rig.launch(Rig::dispatch(101));
  EXPECT_NE(rig.error(), "");
  ASSERT_EQ(rig.reports().faults.size(), 1);
  EXPECT_EQ(rig.reports().faults[0].address, 0x1234);
}

}  // namespace
}  // namespace kfdkit::engine
