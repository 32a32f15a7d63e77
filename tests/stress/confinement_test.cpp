// SPDX-License-Identifier: MIT
//
// Checks that a client's GPU work is isolated from other clients, from the engine's own memory, and
// from the rest of the machine.
#include <gmock/gmock.h>

#include <deque>
#include <fstream>
#include <set>

#include "tests/kfdtest/support/svm.h"
#include "tests/stress/machine.h"

namespace kfdkit::test {
namespace {

class Confinement : public MachineTest {};

TEST_F(Confinement, AWorkerHasNoRightsAndNoWayToOtherClients) {
  in_child([] {
    AqlQueue queue(gpu());
    ASSERT_TRUE(computes(queue));
    const fs::path worker = only_worker();
    EXPECT_EQ(text_after(worker / "status", "CapPrm:\t"), "0000000000000000");
    EXPECT_EQ(number_after(worker / "status", "NoNewPrivs:"), 1);
    EXPECT_EQ(number_after(worker / "status", "Seccomp:"), 2);
    std::multiset<std::string> files;
    for (const fs::path& fd : fs::directory_iterator(worker / "fd")) {
      if (std::stoi(fd.filename()) > STDERR_FILENO)
        files.insert(fs::read_symlink(fd));
    }
    EXPECT_THAT(files, testing::ElementsAre("anon_inode:kfd-context", "anon_inode:kfd-queue"));

    const fs::path supervisor = "/proc/" + text_after(worker / "status", "PPid:\t");
    EXPECT_EQ(text_after(supervisor / "status", "CapPrm:\t"), "0000000000000002");
  });
}

TEST_F(Confinement, RegistersAndLdsHoldNothingOfAnotherProcess) {
  constexpr uint32_t kTrace = 0x5ec2e7;
  const auto look_twice = [] {
    const Buffer first = Buffer::host(kPage), second = Buffer::host(kPage);
    AqlQueue queue(gpu());
    queue.dispatch("swap_traces", 64, {first.data(), kTrace});
    queue.dispatch("swap_traces", 64, {second.data(), kTrace});
    ASSERT_TRUE(queue.finish());
    EXPECT_TRUE(all_equal(first.as(), 0));
    EXPECT_TRUE(all_equal(second.as().first(3 * 64), kTrace)) << "the kernel cannot see traces";
  };
  in_child(look_twice);
  in_child(look_twice);
}

TEST_F(Confinement, AKernelCannotReadTheEngineAtItsOwnAddresses) {
  for (const std::string part : {"kfd-engined", "[heap]", "[stack]"}) {
    in_child([&] {
      const Buffer seen = Buffer::host(kPage);
      const FaultWatcher faults;
      AqlQueue queue(gpu());
      ASSERT_TRUE(computes(queue));
      std::ifstream maps(only_worker() / "maps");
      std::string line;
      while (std::getline(maps, line) && !line.ends_with(part)) {
      }
      const uint64_t address = std::stoull(line, nullptr, 16);
      queue.copy(seen.data(), address, 256);
      EXPECT_EQ(+faults.wait().value().VirtualAddress, address) << part;
      EXPECT_TRUE(all_equal(seen.as(), 0));
    });
  }
}

TEST_F(Confinement, TheEngineIsSmallWhenIdleAndDoesNotGrowWithTheGrid) {
  constexpr uint64_t kIdleKib = 64 << 10;
  in_child([&] {
    AqlQueue queue(gpu());
    const auto peak_after = [&](uint32_t workgroups) {
      queue.dispatch("empty", workgroups * 64);
      EXPECT_TRUE(queue.finish());
      return number_after(only_worker() / "status", "VmHWM:");
    };
    const uint64_t small = peak_after(10'000);
    EXPECT_LT(peak_after(1'000'000), small + 512);

    uint64_t kib = 0;
    for (const fs::path& process : engine_processes())
      kib += number_after(process / "status", "VmRSS:");
    std::printf("The idle engine has %lu KiB resident.\n", kib);
    EXPECT_LT(kib, kIdleKib);
  });
}

TEST_F(Confinement, AWorkersPageTablesComeBackWhenItsClientUnmapsTheMemory) {
  constexpr size_t kPlaces = 1000;
  constexpr uint64_t kTablesKib = kPlaces * kPage >> 10;
  in_child([&] {
    const Buffer kept = Buffer::host(kPage);
    SdmaQueue queue(gpu());
    ASSERT_TRUE(queue.finish());
    const auto tables_kib = [] { return number_after(only_worker() / "status", "VmPTE:"); };
    const uint64_t before = tables_kib();
    {
      const OwnPages pages(kPlaces * kHugePage, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
      pages.use_small_pages();
      for (size_t place = 0; place < kPlaces; ++place) {
        const Pages page = pages.part(place * kHugePage / kPage, 1);
        page.allow(gpu());
        queue.fence(page.data, 1);
        ASSERT_TRUE(queue.finish());
      }
      ASSERT_GT(tables_kib(), before + kTablesKib * 9 / 10);
    }
    EXPECT_TRUE(eventually([&] { return tables_kib() < before + kTablesKib / 10; }));
    queue.fence(kept.data(), 7);
    ASSERT_TRUE(queue.finish());
    EXPECT_EQ(kept[0], 7);
  });
}

TEST_F(Confinement, AThousandQueuesWorkOrAreRefusedAndNobodyIsKilled) {
  constexpr size_t kClients = 8, kQueuesEach = 125;
  const uint64_t kills = oom_kills();
  const auto use_many_queues = [&](const Channel& parent) {
    const Buffer out = Buffer::host(kPage);
    std::deque<Pm4Queue> queues;
    try {
      while (queues.size() < kQueuesEach)
        queues.emplace_back(gpu());
    } catch (const KfdError& error) {
      EXPECT_EQ(error.status, HSAKMT_STATUS_NO_MEMORY);
    }
    for (uint32_t done = 0; Pm4Queue & queue : queues) {
      queue.write(out.data(), ++done);
      ASSERT_TRUE(queue.finish());
      EXPECT_EQ(out[0], done);
    }
    parent.send(queues.size());
    parent.receive();
  };

  std::deque<Child> clients;
  size_t queues = 0;
  while (clients.size() < kClients)
    queues += clients.emplace_back(use_many_queues).channel().receive<size_t>();
  std::printf("%zu queues work.\n", queues);
  EXPECT_GE(queues, kQueuesEach);
  EXPECT_EQ(oom_kills(), kills);
  for (Child& client : clients) {
    client.channel().send();
    client.join();
  }
}

TEST_F(Confinement, WhatTheGpuTouchesAndComputesCountsForTheClientsCgroup) {
  constexpr size_t kSize = 32 * kMiB;
  const Cgroup cgroup;
  in_child([&] {
    cgroup.enter();
    const Buffer vram = Buffer::vram(gpu(), kSize);
    AqlQueue queue(gpu());
    const uint64_t before = number_after(cgroup / "memory.current");
    queue.dispatch("touch", kSize / kPage, {vram.data()});
    ASSERT_TRUE(queue.finish());
    EXPECT_GT(number_after(cgroup / "memory.current"), before + kSize - kMiB);
    EXPECT_EQ(text_after(only_worker() / "cgroup", "0::"), "/stress");
  });
}

TEST_F(Confinement, AClientWithManyEndlessKernelsStopsNobody) {
  Child greedy([](const Channel& parent) {
    const Spinner spinner;
    std::deque<AqlQueue> queues;
    while (queues.size() < 16)
      queues.emplace_back(gpu());
    for (AqlQueue& queue : queues)
      spinner.start(queue, 1 << 30);
    parent.send(spinner.advances());
    parent.receive();
  });
  ASSERT_TRUE(greedy.channel().receive<bool>());
  expect_a_new_client_to_work();
}

}  // namespace
}  // namespace kfdkit::test
