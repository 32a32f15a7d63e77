// SPDX-License-Identifier: MIT
//
// Long runs of many clients. $KFD_KILLS and $KFD_SOAK_SECONDS set their length, and $KFD_SEED the
// random choices.
#include <gmock/gmock.h>

#include <csignal>
#include <random>
#include <thread>

#include "tests/stress/client.h"
#include "tests/stress/machine.h"

namespace kfdkit::test {
namespace {

using Clock = std::chrono::steady_clock;

class Load : public MachineTest {
 protected:
  // kmemleak does not track whole pages, so this looks for leaked ones in the clients' cgroup.
  static void expect_no_memory_left(const Cgroup& cgroup) {
    EXPECT_TRUE(eventually([&] {
      write_text(cgroup / "memory.high", "0");  // Reclaims the page cache.
      return number_after(cgroup / "memory.current") < kMiB;
    })) << number_after(cgroup / "memory.current");
  }
};

TEST_F(Load, ClientsAreKilledAtRandomMoments) {
  constexpr int kJobsInALife = 6;
  const uint64_t kills = setting("KFD_KILLS", 30);
  std::mt19937 random(setting("KFD_SEED", 1));
  const Cgroup cgroup;
  Crowd survivor(1);

  // The kills are spread over the time that a client needs to start, do a few jobs and exit.
  // Victims inherit the cgroup from this process, because entering one would take longer than their
  // whole life.
  cgroup.enter();
  const auto live = [](uint32_t seed) {
    be_mixed_client(seed, [jobs = 0]() mutable { return ++jobs < kJobsInALife; });
  };
  ASSERT_TRUE(survivor.advances());
  const Clock::time_point start = Clock::now();
  for (uint32_t seed = 0; seed < 3; ++seed)
    in_child([&] { live(seed); });
  const Clock::duration life = (Clock::now() - start) / 3;

  for (uint64_t killed = 0; killed < kills && !HasFailure();) {
    const uint32_t seed = random();
    Child victim([&](const Channel&) { live(seed); });
    std::this_thread::sleep_for(life * (random() % 1000) / 1000);
    const int status = victim.kill();
    EXPECT_THAT(status, testing::AnyOf(0, SIGKILL)) << "with seed " << seed;
    killed += status == SIGKILL;
  }
  write_text("/sys/fs/cgroup/cgroup.procs", "0");

  EXPECT_TRUE(survivor.advances());
  std::printf("%lu clients were killed, while another did %lu jobs.\n", kills, survivor.finish());
  expect_no_memory_left(cgroup);
}

uint64_t reclaimed() { return number_after("/proc/vmstat", "pgsteal_kswapd "); }

// Takes memory until Linux has to reclaim some, and keeps touching it. MemAvailable is only an
// estimate of that amount, and can be too low.
[[noreturn]] void hog_memory() {
  constexpr size_t kStep = 4 * kMiB;

  alarm(0);
  const Mapping memory = Mapping::anonymous(ram_bytes());
  const auto touch = [&](size_t begin, size_t end) {
    for (size_t at = begin; at < end; at += kPage)
      store(*reinterpret_cast<uint32_t*>(memory.data() + at), 0);  // Zeroes are cheap to swap.
  };
  const uint64_t before = reclaimed();
  size_t size = 0;
  for (; reclaimed() == before && size + kStep <= memory.size(); size += kStep)
    touch(size, size + kStep);
  for (;;)
    touch(0, size);
}

TEST_F(Load, Soak) {
  const std::chrono::seconds duration(setting("KFD_SOAK_SECONDS", 5));
  const auto swapped = [] { return number_after("/proc/vmstat", "pswpout "); };
  ASSERT_TRUE(control_guest("swap 2048"));
  {
    const Cgroup cgroup;
    const uint64_t before = reclaimed();
    Child hog([](const Channel&) { hog_memory(); });
    ASSERT_TRUE(eventually([&] { return reclaimed() > before; }, 10 * kPatience));
    Crowd crowd(16, [&] { cgroup.enter(); });
    for (const auto end = Clock::now() + duration; Clock::now() < end;) {
      write_text("/proc/sys/vm/compact_memory", "1");
      std::this_thread::sleep_for(std::chrono::seconds(5));
      ASSERT_TRUE(crowd.advances());
    }
    EXPECT_EQ(hog.kill(), SIGKILL);
    const uint64_t jobs = crowd.finish();
    std::printf("16 clients checked %lu jobs. %lu pages were reclaimed, and %lu written to swap.\n",
                jobs, reclaimed() - before, swapped());
    expect_no_memory_left(cgroup);
  }
  EXPECT_EQ(std::system("/sbin/swapoff -a"), 0);
}

}  // namespace
}  // namespace kfdkit::test
