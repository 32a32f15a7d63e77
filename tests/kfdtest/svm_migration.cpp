// SPDX-License-Identifier: MIT
//
// Pages move between RAM and VRAM. The tests find each page's location in /proc/self/pagemap.
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>

#include "common/system_error.h"
#include "tests/kfdtest/svm_fixture.h"

namespace kfdkit::test {
namespace {

constexpr size_t kMoved = 3 * kMiB;

class SvmMigration : public SvmTest {
 protected:
  void SetUp() override {
    SvmTest::SetUp();
    if (IsSkipped())
      return;
    if (!can_migrate())
      GTEST_SKIP() << "the kernel has no DEVICE_PRIVATE";
    if (geteuid() != 0 || !is_virtual())
      GTEST_SKIP() << "finding a page's GPU needs root and kfdkit's driver";
    // NUMA balancing would send pages back to RAM, but spares a process that has a policy.
    syscall(SYS_set_mempolicy, MPOL_LOCAL, nullptr, 0);
  }

  void TearDown() override {
    syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0);
    SvmTest::TearDown();
  }

  // Returns a GPU with so little VRAM that a test can fill it, or null.
  static const Gpu* small_gpu() {
    const auto found =
        std::ranges::find_if(gpus(), [](const Gpu& gpu) { return gpu.vram_bytes() <= 64 * kMiB; });
    return found == gpus().end() ? nullptr : &*found;
  }

  // Prefetches up to three times, because migration skips a page that another CPU holds at that
  // moment.
  static bool moves_to(const Pages& pages, const Gpu& gpu) {
    for (int attempt = 0; attempt < 3 && pages.count_in_vram(gpu) != pages.count(); ++attempt)
      pages.prefetch(gpu.node);
    return pages.count_in_vram(gpu) == pages.count();
  }
};
INSTANTIATE_TEST_SUITE_P(, SvmMigration, testing::Bool(), SvmTest::name);

TEST_P(SvmMigration, PrefetchingMoreUntouchedPagesThanRamHoldsLeavesRamToSpare) {
  const size_t ram = ram_bytes();
  if (!in_guest() || gpu().vram_bytes() < ram)
    GTEST_SKIP() << "this needs a guest with more VRAM than RAM";
  in_mode([ram] {
    const OwnPages pages(ram, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
    if (!xnack()) {
      EXPECT_ANY_THROW(pages.prefetch(gpu().node)) << "all of it would have to be resident";
      return;
    }
    pages.prefetch(gpu().node);
    EXPECT_EQ(pages.part(0, 1).count_in_vram(gpu()), 1);
    EXPECT_LE(gpu().own_vram_bytes(), ram / 2);

    const Pages last = pages.part(pages.count() - 1, 1);
    ASSERT_TRUE(GpuView(gpu()).fill(last, 2));
    EXPECT_TRUE(all_equal(last.dwords(), 2));
  });
}

TEST_P(SvmMigration, AnIdleSaveAreaTakesNoRam) {
  in_mode([] {
    const uint64_t before = gpu().own_vram_bytes();
    AqlQueue queue(gpu());
    EXPECT_TRUE(computes(queue));
    EXPECT_LT(gpu().own_vram_bytes() - before, 4 * kMiB);
  });
}

TEST_P(SvmMigration, APrefetchMovesPagesThereAndBack) {
  in_mode([] {
    const OwnPages pages(kMoved);
    pages.allow(gpu());
    write_pattern(pages.dwords(), 1);
    ASSERT_TRUE(moves_to(pages, gpu()));
    EXPECT_EQ(pages.count_in_ram(), 0);

    GpuView view(gpu());
    EXPECT_TRUE(view.has_pattern(pages, 1));
    ASSERT_TRUE(view.fill(pages, 2));
    EXPECT_EQ(pages.count_in_vram(gpu()), pages.count());

    pages.prefetch(kRamNode);
    EXPECT_EQ(pages.count_in_ram(), pages.count());
    EXPECT_TRUE(all_equal(pages.dwords(), 2));
  });
}

TEST_P(SvmMigration, UntouchedPagesAreZeroInVram) {
  in_mode([] {
    GpuView view(gpu());
    for (int round = 0; round < 2; ++round) {
      const OwnPages pages(kMoved);
      pages.allow(gpu());
      ASSERT_TRUE(moves_to(pages, gpu()));
      EXPECT_TRUE(view.holds(pages, 0));
      ASSERT_TRUE(view.fill(pages, ~0U));
    }
  });
}

TEST_P(SvmMigration, ACpuTouchBringsOneBlockBack) {
  in_mode([] {
    const OwnPages pages(kMoved);
    for (const uint32_t granularity : {0, 4, 9}) {
      pages.set({{HSA_SVM_ATTR_GRANULARITY, granularity}});
      ASSERT_TRUE(moves_to(pages, gpu()));
      EXPECT_EQ(load(pages.part(300, 1).dwords()[0]), 0);

      const size_t block = size_t{1} << granularity;
      EXPECT_EQ(pages.count_in_ram(), block);
      EXPECT_EQ(pages.part(300 / block * block, block).count_in_ram(), block);
    }
  });
}

TEST_P(SvmMigration, AGpuFaultTakesOneBlockToVram) {
  in_mode([] {
    const OwnPages pages(kMoved);
    pages.set({{HSA_SVM_ATTR_ACCESS, gpu().node}, {HSA_SVM_ATTR_GRANULARITY, 4}});
    GpuView view(gpu());
    for (uint32_t round = 1; round <= 3; ++round) {
      ASSERT_TRUE(view.fill(pages.part(35, 1), round));
      // Without XNACK there is no fault.
      EXPECT_EQ(pages.count_in_vram(gpu()), xnack() ? 16 : 0);
      EXPECT_EQ(pages.part(32, 16).count_in_vram(gpu()), xnack() ? 16 : 0);
      EXPECT_TRUE(all_equal(pages.part(35, 1).dwords(), round));
    }
  });
}

TEST_P(SvmMigration, AGpuFaultLeavesAloneWhatShouldStayInRam) {
  in_mode([] {
    const OwnPages preferred(kPage);
    const OwnPages in_place(kPage);
    const OwnPages shared(kPage, MAP_SHARED | MAP_ANONYMOUS);
    const OwnPages locked(kPage, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED);
    preferred.set({{HSA_SVM_ATTR_ACCESS, gpu().node}, {HSA_SVM_ATTR_PREFERRED_LOC, kRamNode}});
    in_place.set({{HSA_SVM_ATTR_ACCESS_IN_PLACE, gpu().node}});
    shared.allow(gpu());
    locked.allow(gpu());

    GpuView view(gpu());
    for (const OwnPages* page : {&preferred, &in_place, &shared, &locked}) {
      ASSERT_TRUE(view.fill(*page, 1));
      EXPECT_EQ(page->count_in_ram(), 1);
    }
  });
}

TEST_P(SvmMigration, PagesGoFromOneGpuToAnother) {
  if (gpus().size() < 2)
    GTEST_SKIP() << "this needs two GPUs";
  in_mode([] {
    const Gpu& other = gpus()[1];
    const OwnPages pages(kMoved);
    pages.allow(gpu());
    ASSERT_TRUE(moves_to(pages, gpu()));
    ASSERT_TRUE(GpuView(gpu()).fill(pages, 1));

    if (!xnack()) {
      pages.set({{HSA_SVM_ATTR_NO_ACCESS, gpu().node}, {HSA_SVM_ATTR_ACCESS, other.node}});
      pages.prefetch(other.node);
    }
    EXPECT_TRUE(GpuView(other).holds(pages, 1));
    EXPECT_EQ(pages.count_in_vram(other), pages.count());
    EXPECT_TRUE(all_equal(pages.dwords(), 1));
  });
}

TEST_P(SvmMigration, PagesThatAnotherGpuUsesInPlaceStayInRam) {
  if (gpus().size() < 2)
    GTEST_SKIP() << "this needs two GPUs";
  in_mode([] {
    const OwnPages pages(kMoved);
    ASSERT_TRUE(moves_to(pages, gpu()));
    pages.set({{HSA_SVM_ATTR_ACCESS_IN_PLACE, gpus()[1].node}});
    ASSERT_TRUE(GpuView(gpus()[1]).fill(pages, 1));
    EXPECT_EQ(pages.count_in_ram(), pages.count());
    pages.prefetch(gpu().node);
    EXPECT_EQ(pages.count_in_ram(), pages.count());
  });
}

TEST_P(SvmMigration, AGpuUsesPagesInTheVramOfItsHive) {
  const auto pair = std::ranges::adjacent_find(gpus(), [](const Gpu& one, const Gpu& other) {
    return one.properties.HiveID != 0 && one.properties.HiveID == other.properties.HiveID;
  });
  if (pair == gpus().end())
    GTEST_SKIP() << "this needs two GPUs with an XGMI link";
  in_mode([index = pair - gpus().begin()] {
    const Gpu& holder = gpus()[index];
    const Gpu& user = gpus()[index + 1];
    const OwnPages pages(kMoved);
    pages.set({{HSA_SVM_ATTR_ACCESS_IN_PLACE, user.node}});
    ASSERT_TRUE(moves_to(pages, holder));
    ASSERT_TRUE(GpuView(user).fill(pages, 1));
    EXPECT_EQ(pages.count_in_vram(holder), pages.count());
    EXPECT_TRUE(all_equal(pages.dwords(), 1));
  });
}

TEST_P(SvmMigration, AWorkingSetOfTwiceTheVramCompletes) {
  if (!small_gpu())
    GTEST_SKIP() << "this needs a GPU with 64 MiB or less";
  in_mode([] {
    const Gpu& small = *small_gpu();
    const size_t capacity = small.vram_bytes() / kPage;
    const OwnPages pages(2 * capacity * kPage);
    pages.allow(small);
    GpuView view(small);
    for (uint32_t round = 1; round <= 2; ++round) {
      if (!xnack())
        pages.prefetch(small.node);
      ASSERT_TRUE(view.fill(pages, round));
      EXPECT_LE(pages.count_in_vram(small), capacity);
      EXPECT_GE(pages.part(capacity, capacity).count_in_vram(small), capacity * 3 / 4)
          << "in round " << round;
    }
    EXPECT_TRUE(all_equal(pages.dwords(), 2));
  });
}

TEST_P(SvmMigration, ABufferPushesOutPagesThatWerePrefetchedAgainAfterMremap) {
  if (!small_gpu())
    GTEST_SKIP() << "this needs a GPU with 64 MiB or less";
  in_mode([] {
    const Gpu& small = *small_gpu();
    const size_t kept_for_others = small.vram_bytes() / 8;  // at least the driver's reserve
    const OwnPages pages(kept_for_others + 2 * kMiB);
    const OwnPages moved(kMiB);
    write_pattern(pages.dwords(), 1);
    ASSERT_TRUE(moves_to(pages.part(0, moved.count()), small));  // The first to be evicted.
    ASSERT_TRUE(moves_to(pages, small));
    ASSERT_EQ(mremap(pages.data, kMiB, kMiB, MREMAP_MAYMOVE | MREMAP_FIXED, moved.data),
              moved.data);
    moved.prefetch(small.node);  // This tells the driver where they are now.

    const Buffer most = Buffer::vram(small, small.vram_bytes() - kept_for_others);
    EXPECT_EQ(moved.count_in_ram(), moved.count());
    EXPECT_EQ(pages.count_in_vram(small), kept_for_others / kPage);
    EXPECT_TRUE(has_pattern(moved.dwords(), 1));
  });
}

TEST_P(SvmMigration, PagesOutliveTheirProcessInAChild) {
  const OwnPages verdict(kPage, MAP_SHARED | MAP_ANONYMOUS);
  in_mode([&] {
    const OwnPages pages(kMoved);
    write_pattern(pages.dwords(), 1);
    ASSERT_TRUE(moves_to(pages, gpu()));
    const pid_t parent = getpid();
    if (checked(fork(), "fork") == 0) {
      const bool whole = eventually([&] { return getppid() != parent; }) &&
                         pages.count_in_vram(gpu()) == pages.count() &&
                         has_pattern(pages.dwords(), 1);
      store(verdict.dwords()[0], whole ? 1 : 2);
      _exit(EXIT_SUCCESS);
    }
  });
  EXPECT_TRUE(eventually([&] { return load(verdict.dwords()[0]) != 0; }));
  EXPECT_EQ(verdict.dwords()[0], 1);
}

TEST_P(SvmMigration, TwoGpusAddToOneWordAndLoseNothing) {
  if (gpus().size() < 2)
    GTEST_SKIP() << "this needs two GPUs";
  in_mode([] {
    const OwnPages page(kPage);
    page.allow(gpus()[0]);
    page.allow(gpus()[1]);
    Adder first(gpus()[0], page);
    Adder second(gpus()[1], page);
    for (int round = 0; round < 20; ++round) {
      page.prefetch(gpus()[round % 2].node);
      usleep(10'000);
    }
    const auto added = static_cast<uint32_t>(first.stop() + second.stop());
    EXPECT_EQ(page.dwords()[0], added);
  });
}

}  // namespace
}  // namespace kfdkit::test
