// SPDX-License-Identifier: MIT
//
// Processes start while a second card comes and goes. The guest has one mi210, which stays.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <atomic>
#include <thread>

#include "common/system_error.h"
#include "common/unique_fd.h"
#include "tests/kfdtest/support/kfd.h"

namespace kfdkit::test {
namespace {

constexpr int kChanges = 60;

// Returns an errno, or zero.
int write_bay(std::string_view card) {
  const UniqueFd bay(checked(open("/sys/kernel/config/kfdkit/1/gpu", O_WRONLY), "the bay"));
  return write(bay.get(), card.data(), card.size()) < 0 ? errno : 0;
}

void add_card() { ASSERT_EQ(write_bay("mi50:cus=8"), 0); }

void remove_card() {
  ASSERT_TRUE(eventually([] { return write_bay("none") != EBUSY; }));
}

// The thunk's state belongs to a process, so each start of the thunk needs a new process.
bool passes_in_child(const std::function<void()>& body) {
  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    const auto& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    const int earlier_failures = result.total_part_count();
    EXPECT_NO_THROW(body());
    fflush(stdout);
    _exit(result.total_part_count() != earlier_failures);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

void start_and_use_every_gpu() {
  const std::vector<Gpu>& gpus = open_gpus();
  ASSERT_FALSE(gpus.empty());
  EXPECT_EQ(gpus[0].target(), "gfx90a");
  for (const Gpu& gpu : gpus)
    Buffer::vram(gpu, kPage);
}

class Starts : public testing::Test {
 protected:
  void TearDown() override { remove_card(); }

  // Starts one process after another, while a thread adds and removes the card. Before each change,
  // `starts_between` processes have to finish.
  static void race(int starts_between) {
    std::atomic<int> starts = 0;
    std::atomic<bool> changing = true;
    const std::jthread changer([&] {
      for (int change = 0; change < kChanges; ++change) {
        const int enough = starts + starts_between;
        while (starts < enough)
          usleep(100);
        usleep(change * 211 % 5000);  // to hit each stage of a start
        if (change % 2 == 0)
          add_card();
        else
          remove_card();
      }
      changing = false;
    });

    int failures = 0;
    for (; changing; ++starts) {
      failures += !passes_in_child(start_and_use_every_gpu);
      usleep(2000);  // a card can leave only while no process has it
    }
    EXPECT_EQ(failures, 0) << "of " << starts;
  }
};

TEST_F(Starts, TheFilesOfAGpuThatStaysAreNeverReplaced) {
  const UniqueFd file(open("/sys/class/kfd/kfd/topology/nodes/1/properties", O_RDONLY));
  add_card();
  remove_card();
  char first = 0;
  EXPECT_EQ(read(file.get(), &first, 1), 1);
}

TEST_F(Starts, ACardThatComesAfterTheOpenIsHidden) {
  EXPECT_TRUE(passes_in_child([] {
    const UniqueFd kfd(checked(open("/dev/kfd", O_RDWR), "/dev/kfd"));
    add_card();
    start_and_use_every_gpu();
    EXPECT_EQ(open_gpus().size(), 1);
  }));
  EXPECT_TRUE(passes_in_child([] { EXPECT_EQ(open_gpus().size(), 2); }));
}

TEST_F(Starts, ACardCannotLeaveBetweenTheOpenAndTheRestOfTheStart) {
  add_card();
  EXPECT_TRUE(passes_in_child([] {
    const UniqueFd kfd(checked(open("/dev/kfd", O_RDWR), "/dev/kfd"));
    EXPECT_EQ(write_bay("none"), EBUSY);
  }));
}

TEST_F(Starts, EachSurvivesOneChange) { race(1); }

// AMD's thunk fails this case: it gives up if a node that it has counted is gone.
TEST_F(Starts, EachSurvivesAnyNumberOfChanges) { race(0); }

}  // namespace
}  // namespace kfdkit::test
