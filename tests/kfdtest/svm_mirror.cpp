// SPDX-License-Identifier: MIT
//
// The GPU's view of shared virtual memory must match the CPU's, whatever the process or Linux does
// to the mappings.
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "common/system_error.h"
#include "tests/kfdtest/svm_fixture.h"

namespace kfdkit::test {
namespace {

constexpr size_t kMirrored = 96 * kPage;

// beside_a_kernel() runs a test while a GPU kernel keeps adding to another page of the process. No
// addition may be lost, however often the test makes the driver pause the queues.
class SvmMirror : public SvmTest {
 protected:
  static void beside_a_kernel(const std::function<void(GpuView&)>& body) {
    in_mode([&] {
      const OwnPages laps(kPage);
      make_reachable(laps);
      Adder adder(gpu(), laps);
      GpuView view(gpu());
      body(view);
      const auto added = static_cast<uint32_t>(adder.stop());
      EXPECT_EQ(laps.dwords()[0], added);
    });
  }

  // Without this, a GPU page fault would migrate the pages to VRAM on a kernel that can do so.
  static void keep_in_ram(const Pages& pages) {
    pages.set({{HSA_SVM_ATTR_ACCESS, gpu().node}, {HSA_SVM_ATTR_PREFERRED_LOC, kRamNode}});
  }

  static bool has_swap() {
    struct sysinfo info = {};
    return sysinfo(&info) == 0 && (info.freeswap != 0 || control_guest("swap"));
  }
};
INSTANTIATE_TEST_SUITE_P(, SvmMirror, testing::Bool(), SvmTest::name);

void fork_and_wait(const std::function<bool()>& body) {
  const pid_t child = checked(fork(), "fork");
  if (child == 0)
    _exit(body() ? EXIT_SUCCESS : EXIT_FAILURE);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

// Returns whether the first page ends up on that NUMA node.
bool move_to_node(const Pages& pages, int node) {
  void* address = pages.data;
  int status = -1;
  return syscall(SYS_move_pages, 0, 1, &address, &node, &status, MPOL_MF_MOVE) == 0 &&
         status == node;
}

uint64_t kib_in(const std::string& path, const std::string& key) {
  std::ifstream file(path);
  uint64_t value = 0;
  for (std::string word; file >> word;) {
    if (word == key && file >> value)
      return value;
  }
  throw std::runtime_error(path + " has no " + key);
}

UniqueFd temporary_file(size_t size) {
  UniqueFd file(checked(memfd_create("svm", MFD_CLOEXEC), "memfd_create"));
  checked(ftruncate(file.get(), size), "ftruncate");
  return file;
}

TEST_P(SvmMirror, KernelsAndTheCpuShareOnePointer) {
  in_mode([] {
    const OwnPages source(kMirrored);
    const OwnPages target(kMirrored);
    make_reachable(source);
    make_reachable(target);
    AqlQueue queue(gpu());
    for (uint32_t seed = 0; seed < 3; ++seed) {
      write_pattern(source.dwords(), seed);
      queue.copy(target.data, source.data, kMirrored);
      ASSERT_TRUE(queue.finish());
      EXPECT_TRUE(has_pattern(target.dwords(), seed));
    }
  });
}

TEST_P(SvmMirror, OnlyXnackReachesWhatIsNotRegistered) {
  in_mode([] {
    alignas(kPage) static std::byte in_bss[kPage];
    alignas(kPage) std::byte on_stack[kPage] = {};
    const OwnPages mapped(kPage);
    GpuView view(gpu());
    if (!xnack()) {
      EXPECT_TRUE(view.cannot_read(mapped));
      return;
    }
    for (const Pages& pages : {Pages{in_bss, kPage}, Pages{on_stack, kPage}, mapped.part(0, 1)}) {
      ASSERT_TRUE(view.fill(pages, 5));
      EXPECT_TRUE(all_equal(pages.dwords(), 5));
    }
  });
}

TEST_P(SvmMirror, AWriteAfterAReadLeavesTheZeroPageAlone) {
  beside_a_kernel([](GpuView& view) {
    const OwnPages pages(kMirrored);
    const OwnPages other(kMirrored);
    keep_in_ram(pages);
    ASSERT_TRUE(view.holds(pages, 0));
    ASSERT_TRUE(view.fill(pages, 1));
    EXPECT_TRUE(all_equal(pages.dwords(), 1));
    EXPECT_TRUE(all_equal(other.dwords(), 0));
  });
}

TEST_P(SvmMirror, UnmappedPagesFaultAndTheirNeighboursDoNot) {
  in_mode([] {
    const OwnPages pages(3 * kPage);
    make_reachable(pages);
    GpuView view(gpu());
    ASSERT_TRUE(view.fill(pages, 1));
    ASSERT_EQ(munmap(pages.part(1, 1).data, kPage), 0);
    EXPECT_TRUE(view.holds(pages.part(0, 1), 1));
    EXPECT_TRUE(view.holds(pages.part(2, 1), 1));
    EXPECT_TRUE(view.cannot_read(pages.part(1, 1)));
  });
}

TEST_P(SvmMirror, ANewMappingShowsInPlaceOfTheOld) {
  beside_a_kernel([](GpuView& view) {
    const OwnPages pages(kMirrored);
    for (uint32_t seed = 0; seed < 3; ++seed) {
      replace(pages);
      make_reachable(pages);
      write_pattern(pages.dwords(), seed);
      EXPECT_TRUE(view.has_pattern(pages, seed));
    }
  });
}

TEST_P(SvmMirror, MremapTakesThePagesAlong) {
  beside_a_kernel([](GpuView& view) {
    const OwnPages from(kMirrored);
    const OwnPages to(kMirrored);
    make_reachable(from);
    ASSERT_TRUE(view.fill(from, 7));
    ASSERT_EQ(mremap(from.data, kMirrored, kMirrored, MREMAP_MAYMOVE | MREMAP_FIXED, to.data),
              to.data);
    replace(from);
    make_reachable(from);
    make_reachable(to);
    EXPECT_TRUE(view.holds(from, 0));
    EXPECT_TRUE(view.holds(to, 7));
    EXPECT_TRUE(all_equal(to.dwords(), 7));
  });
}

TEST_P(SvmMirror, MprotectTakesAndGivesBackTheRightToWrite) {
  in_mode([] {
    const OwnPages pages(kMirrored);
    make_reachable(pages);
    GpuView view(gpu());
    ASSERT_TRUE(view.fill(pages, 1));
    pages.protect(PROT_READ);
    EXPECT_TRUE(view.holds(pages, 1));
    pages.protect(PROT_READ | PROT_WRITE);
    ASSERT_TRUE(view.fill(pages, 2));
    pages.protect(PROT_READ);
    EXPECT_TRUE(view.cannot_write(pages));
    EXPECT_TRUE(all_equal(pages.dwords(), 2));
  });
}

TEST_P(SvmMirror, MprotectHidesPages) {
  in_mode([] {
    const OwnPages pages(kMirrored);
    make_reachable(pages);
    GpuView view(gpu());
    ASSERT_TRUE(view.fill(pages, 1));
    pages.protect(PROT_NONE);
    EXPECT_TRUE(view.cannot_read(pages));
  });
}

TEST_P(SvmMirror, AChildKeepsWhatItInheritedWhileTheGpuWrites) {
  beside_a_kernel([](GpuView& view) {
    const OwnPages pages(kMirrored);
    const OwnPages written(kPage, MAP_SHARED | MAP_ANONYMOUS);
    make_reachable(pages);
    ASSERT_TRUE(view.fill(pages, 1));

    const std::jthread writer([&] {
      EXPECT_TRUE(eventually([&] { return load(written.dwords()[0]) == 1; }));
      EXPECT_TRUE(view.fill(pages, 2));
      store(written.dwords()[0], 2);
    });
    fork_and_wait([&] {
      store(written.dwords()[0], 1);
      return eventually([&] { return load(written.dwords()[0]) == 2; }) &&
             all_equal(pages.dwords(), 1);
    });
    EXPECT_TRUE(all_equal(pages.dwords(), 2));
  });
}

TEST_P(SvmMirror, DontneedGivesZeroes) {
  beside_a_kernel([](GpuView& view) {
    const OwnPages pages(kMirrored);
    make_reachable(pages);
    ASSERT_TRUE(view.fill(pages, 1));
    pages.advise(MADV_DONTNEED);
    EXPECT_TRUE(view.holds(pages, 0));
    ASSERT_TRUE(view.fill(pages, 2));
    EXPECT_TRUE(all_equal(pages.dwords(), 2));
  });
}

TEST_P(SvmMirror, AGpuWriteCancelsMadvFree) {
  beside_a_kernel([](GpuView& view) {
    for (const uint32_t node : {kRamNode, gpu().node}) {
      const OwnPages pages(kMirrored);
      pages.set({{HSA_SVM_ATTR_ACCESS, gpu().node}, {HSA_SVM_ATTR_PREFERRED_LOC, node}});
      std::ranges::fill(pages.dwords(), 1);
      pages.advise(MADV_FREE);
      pages.prefetch(node);
      ASSERT_TRUE(view.fill(pages, 2));
      pages.prefetch(kRamNode);
      pages.advise(MADV_PAGEOUT);
      EXPECT_TRUE(all_equal(pages.dwords(), 2)) << "by way of node " << node;
    }
  });
}

TEST_P(SvmMirror, PagesGoToSwapAndComeBack) {
  if (!has_swap())
    GTEST_SKIP() << "there is no swap";
  beside_a_kernel([](GpuView& view) {
    const OwnPages pages(kMirrored);
    keep_in_ram(pages);
    for (uint32_t round = 1; round <= 3; ++round) {
      ASSERT_TRUE(view.fill(pages, round));
      // A page that the driver had pinned would never be swapped out. The retries are for a page
      // that is still in a CPU's LRU batch.
      EXPECT_TRUE(eventually([&] {
        move_to_node(pages, 0);
        pages.advise(MADV_PAGEOUT);
        return pages.count_in_ram() == 0;
      }));
      EXPECT_TRUE(view.holds(pages, round));
    }
    EXPECT_TRUE(all_equal(pages.dwords(), 3));
  });
}

// The stride puts most pages alone in a leaf of the GPU's page table, which makes the
// invalidation's walk long. A second thread on the same CPU preempts that walk often.
TEST_P(SvmMirror, NoPageSurvivesAnInterruptedInvalidation) {
  constexpr size_t kCount = 1024;
  constexpr size_t kStride = 63;
  in_mode([] {
    const OwnPages all(kCount * kStride * kPage);
    all.set({{HSA_SVM_ATTR_NO_ACCESS, gpu().node}});
    for (size_t index = 0; index < kCount; ++index)
      keep_in_ram(all.part(index * kStride, 1));
    all.use_small_pages();
    SdmaQueue queue(gpu());

    cpu_set_t one_cpu = {};
    CPU_SET(sched_getcpu(), &one_cpu);
    checked(sched_setaffinity(0, sizeof one_cpu, &one_cpu), "sched_setaffinity");
    for (uint32_t round = 1; round <= 3; ++round) {
      for (size_t index = 0; index < kCount; ++index)
        queue.fill(all.part(index * kStride, 1).data, round, sizeof round);
      ASSERT_TRUE(queue.finish());
      for (size_t index = 0; index < kCount; ++index)
        ASSERT_EQ(all.part(index * kStride, 1).dwords()[0], round) << "page " << index;

      const std::jthread rival([](const std::stop_token& stop) {
        while (!stop.stop_requested())
          usleep(100);
      });
      usleep(1000);
      all.advise(MADV_DONTNEED);
    }
  });
}

TEST_P(SvmMirror, PagesMoveBetweenNumaNodes) {
  if (access("/sys/devices/system/node/node1", F_OK) != 0)
    GTEST_SKIP() << "there is one NUMA node";
  beside_a_kernel([](GpuView& view) {
    const OwnPages page(kPage);
    keep_in_ram(page);
    for (uint32_t round = 0; round < 4; ++round) {
      ASSERT_TRUE(view.fill(page, round));
      ASSERT_TRUE(eventually([&] { return move_to_node(page, round % 2); }));
      EXPECT_TRUE(all_equal(page.dwords(), round));
    }
  });
}

TEST_P(SvmMirror, HugePagesSplitAndCollapse) {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, which Debian 12's C library lacks.
  beside_a_kernel([](GpuView& view) {
    const auto huge_kib = [] { return kib_in("/proc/self/smaps_rollup", "AnonHugePages:"); };
    const OwnPages pages(kHugePage);
    keep_in_ram(pages);
    ASSERT_TRUE(view.fill(pages, 1));
    if (madvise(pages.data, pages.size, kCollapse) != 0 && errno == EINVAL)
      GTEST_SKIP() << "the kernel makes no huge pages";

    pages.part(5, 1).advise(MADV_DONTNEED);
    EXPECT_TRUE(view.holds(pages.part(5, 1), 0));
    ASSERT_TRUE(view.fill(pages, 2));
    const uint64_t before = huge_kib();
    ASSERT_TRUE(eventually([&] { return madvise(pages.data, pages.size, kCollapse) == 0; }));
    EXPECT_GT(huge_kib(), before);
    EXPECT_TRUE(all_equal(pages.dwords(), 2));
    ASSERT_TRUE(view.fill(pages, 3));
    EXPECT_TRUE(all_equal(pages.dwords(), 3));
  });
}

TEST_P(SvmMirror, ReservedHugePagesWork) {
  if (in_guest())
    std::ofstream("/proc/sys/vm/nr_overcommit_hugepages") << 4;
  beside_a_kernel([](GpuView& view) {
    const OwnPages pages(kHugePage);
    if (mmap(pages.data, pages.size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_FIXED, -1, 0) == MAP_FAILED)
      GTEST_SKIP() << "the kernel has no huge page to reserve";
    make_reachable(pages);
    ASSERT_TRUE(view.fill(pages, 1));
    fork_and_wait([&] { return all_equal(pages.dwords(), 1); });
    ASSERT_TRUE(view.fill(pages, 2));
    EXPECT_TRUE(all_equal(pages.dwords(), 2));
  });
}

TEST_P(SvmMirror, WritesReachASharedFileButNotAPrivateOne) {
  beside_a_kernel([](GpuView& view) {
    const UniqueFd file = temporary_file(kMirrored);
    const OwnPages shared(kMirrored, MAP_SHARED, file.get());
    const OwnPages copy(kMirrored, MAP_PRIVATE, file.get());
    make_reachable(shared);
    make_reachable(copy);
    ASSERT_TRUE(view.fill(shared, 1));
    EXPECT_TRUE(view.holds(copy, 1));
    ASSERT_TRUE(view.fill(copy, 2));
    shared.advise(MADV_PAGEOUT);

    std::vector<uint32_t> contents(kMirrored / 4);
    ASSERT_EQ(pread(file.get(), contents.data(), kMirrored, 0), kMirrored);
    EXPECT_TRUE(all_equal(contents, 1));
    EXPECT_TRUE(all_equal(copy.dwords(), 2));
  });
}

TEST_P(SvmMirror, PagesPastTheEndOfAFileFault) {
  in_mode([] {
    const UniqueFd file = temporary_file(2 * kPage);
    const OwnPages pages(2 * kPage, MAP_SHARED, file.get());
    make_reachable(pages);
    GpuView view(gpu());
    ASSERT_TRUE(view.fill(pages, 1));
    ASSERT_EQ(ftruncate(file.get(), kPage), 0);
    pages.advise(MADV_DONTNEED);
    EXPECT_TRUE(view.holds(pages.part(0, 1), 1));
    EXPECT_TRUE(view.cannot_read(pages.part(1, 1)));
  });
}

TEST_P(SvmMirror, NoAtomicUpdateIsLost) {
  const bool swaps = has_swap();
  in_mode([swaps] {
    const OwnPages pages(8 * kPage);
    make_reachable(pages);
    const std::atomic_ref word(pages.dwords()[0]);
    const auto both_have_added = [&] {
      const uint32_t before = word;
      return eventually([&] { return word - before > 2000; });
    };

    Adder gpu_adder(gpu(), pages);
    uint32_t added = 0;
    std::jthread cpu_adder([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++added) {
        ++word;
        if (added % 100 == 0)
          usleep(200);
      }
    });
    for (int round = 0; round < 6; ++round) {
      fork_and_wait([] { return true; });
      ASSERT_TRUE(both_have_added());
      if (swaps)
        pages.advise(MADV_PAGEOUT);
      move_to_node(pages, round % 2);
      ASSERT_TRUE(both_have_added());
      pages.prefetch(gpu().node);
      ASSERT_TRUE(both_have_added());
    }
    cpu_adder = {};
    added += gpu_adder.stop();
    EXPECT_EQ(word, added);
  });
}

TEST_P(SvmMirror, AProcessCanBeKilledWhileItsKernelRuns) {
  const OwnPages laps(kPage, MAP_SHARED | MAP_ANONYMOUS);
  Child child([&](const Channel& parent) {
    hsaKmtSetXNACKMode(xnack());
    laps.allow(gpu());
    const Adder adder(gpu(), laps);
    parent.send();
    pause();
  });
  child.channel().receive();
  const std::string folder = "/sys/class/kfd/kfd/proc/" + std::to_string(child.pid());
  child.kill();

  ASSERT_TRUE(eventually([&] { return access(folder.c_str(), F_OK) != 0; }));
  EXPECT_TRUE(eventually([&] {
    const uint32_t before = load(laps.dwords()[0]);
    std::this_thread::sleep_for(kGlance);
    return load(laps.dwords()[0]) == before;
  }));
}

// Each operation here invalidates pages that the engine has mapped. None may wait for the engine,
// which cannot respond.
TEST_P(SvmMirror, AStoppedOrDeadEngineBlocksNothing) {
  if (!in_guest())
    GTEST_SKIP() << "this needs a guest of `kfdctl run`, and $KFDCTL";
  for (const std::string action : {"pause-engine", "kill-engine"}) {
    in_mode([&] {
      const OwnPages pages(kMirrored);
      make_reachable(pages);
      pages.prefetch(gpu().node);
      GpuView view(gpu());
      ASSERT_TRUE(view.fill(pages, 1));
      const Adder adder(gpu(), pages);
      ASSERT_TRUE(control_guest(action));

      const Pages rest = pages.part(1, pages.count() - 1);
      EXPECT_TRUE(all_equal(rest.dwords(), 1));
      pages.prefetch(gpu().node);
      fork_and_wait([&] { return all_equal(rest.dwords(), 1); });
      pages.advise(MADV_PAGEOUT);
      pages.protect(PROT_READ);
      pages.advise(MADV_DONTNEED);
      EXPECT_TRUE(all_equal(pages.dwords(), 0));
    });
    ASSERT_TRUE(control_guest(action == "kill-engine" ? "start-engine" : "resume-engine"));
  }
}

}  // namespace
}  // namespace kfdkit::test
