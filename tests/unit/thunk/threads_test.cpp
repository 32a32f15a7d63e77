// SPDX-License-Identifier: MIT
// Races and forks. These tests run a second time under ThreadSanitizer, with the lock order
// asserted.
#include <fcntl.h>

#include <atomic>
#include <future>
#include <thread>

#include "tests/unit/thunk/fixture.h"

namespace {

class Threads : public Thunk {
 protected:
  // Repeats each body on a thread of its own.
  static void race(int rounds, const std::vector<std::function<void()>>& bodies) {
    std::vector<std::jthread> threads;
    threads.reserve(bodies.size());
    for (const auto& body : bodies) {
      threads.emplace_back([&] {
        for (int round = 0; round < rounds && !HasFailure(); ++round)
          body();
      });
    }
  }

  static void cycle(uint64_t size, uint32_t node = 0, HsaMemFlags flags = kHost) {
    char* memory = allocate(size, node, flags);
    EXPECT_OK(hsaKmtMapMemoryToGPU(memory, size, nullptr));
    EXPECT_EQ(+query(memory + size - 1).SizeInBytes, size);
    EXPECT_OK(hsaKmtUnmapMemoryToGPU(memory));
    EXPECT_OK(hsaKmtFreeMemory(memory, size));
  }
};

TEST_F(Threads, EveryKindOfCallAtOnce) {
  start_with({{}, {}});
  const size_t buffers = kfd.buffers.size();
  static char bytes[3 * kPage];
  const auto registration = [](size_t offset) {
    return [=] {
      EXPECT_OK(hsaKmtRegisterMemory(bytes + offset, kPage));
      EXPECT_OK(hsaKmtMapMemoryToGPU(bytes + offset, kPage, nullptr));
      EXPECT_EQ(query(bytes + offset + 9).Type, HSA_POINTER_REGISTERED_USER);
      EXPECT_OK(hsaKmtUnmapMemoryToGPU(bytes + offset));
      EXPECT_OK(hsaKmtDeregisterMemory(bytes + offset));
    };
  };
  const auto queue = [] {
    const HSA_QUEUEID id = create_queue(HSA_QUEUE_COMPUTE).QueueId;
    HSAuint32 mask = 3;
    EXPECT_OK(hsaKmtSetQueueCUMask(id, 32, &mask));
    EXPECT_OK(hsaKmtDestroyQueue(id));
  };
  const auto event = [] { EXPECT_OK(hsaKmtDestroyEvent(create_event())); };
  const auto scratch = [] {
    char* base = allocate(kMiB, 1, {.ui32 = {.Scratch = 1}});
    EXPECT_OK(hsaKmtMapMemoryToGPU(base, kPage, nullptr));
    EXPECT_OK(hsaKmtFreeMemory(base, kMiB));
  };
  const auto reopen = [] {
    EXPECT_EQ(hsaKmtOpenKFD(), HSAKMT_STATUS_KERNEL_ALREADY_OPENED);
    EXPECT_OK(hsaKmtCloseKFD());
  };
  race(200, {[] { cycle(kPage); }, [] { cycle(3 * kMiB, 2, kHidden); }, registration(0),
             registration(0), registration(8), queue, queue, event, event, scratch, reopen});
  EXPECT_EQ(kfd.buffers.size(), buffers + 2) << "the doorbells and the event page";
}

TEST_F(Threads, RegistrationsThatShareAStartComeAndGo) {
  start_with();
  const size_t buffers = kfd.buffers.size();
  static char bytes[3 * kPage];
  const auto registration = [](uint64_t size) {
    return [=] {
      HSAuint64 place = 0;
      EXPECT_OK(hsaKmtRegisterMemory(bytes, size));
      EXPECT_OK(hsaKmtMapMemoryToGPU(bytes, size, &place));
      std::this_thread::yield();
      const HsaPointerInfo info = query(reinterpret_cast<void*>(place));
      EXPECT_EQ(+info.SizeInBytes, size);
      EXPECT_EQ(+info.NMappedNodes, 1);
      EXPECT_OK(hsaKmtUnmapMemoryToGPU(bytes));
      EXPECT_OK(hsaKmtDeregisterMemory(bytes));
    };
  };
  race(300, {registration(8), registration(kPage), registration(kPage), registration(3 * kPage)});
  EXPECT_EQ(kfd.buffers.size(), buffers);
}

TEST_F(Threads, QueryNeverMixesTwoAllocations) {
  start_with();
  // Two allocations of different nodes and sizes take turns at one address, and in one record of
  // the index.
  char* place = allocate(kPage);
  ASSERT_OK(hsaKmtFreeMemory(place, kPage));
  std::atomic<bool> done = false;
  const std::jthread reader([&] {
    while (!done) {
      const HsaPointerInfo info = query(place);
      if (info.Type != HSA_POINTER_UNKNOWN) {
        ASSERT_EQ(+info.SizeInBytes, (info.Node + 1) * kPage);
      }
    }
  });
  for (uint32_t round = 0; round < 2000; ++round) {
    void* memory = place;
    EXPECT_OK(hsaKmtAllocMemory(round % 2, (round % 2 + 1) * kPage, {.ui32 = {.FixedAddress = 1}},
                                &memory));
    EXPECT_OK(hsaKmtFreeMemory(memory, 0));
  }
  done = true;
}

TEST_F(Threads, CallStuckInTheDriverBlocksNoLookup) {
  start_with();
  char* memory = allocate(kPage);
  static char bytes[16];
  ASSERT_OK(hsaKmtRegisterMemory(bytes, 8));
  ASSERT_OK(hsaKmtRegisterMemory(bytes, 16));
  kfd.on<kfd_ioctl_map_memory_to_gpu_args>(AMDKFD_IOC_MAP_MEMORY_TO_GPU, [&](auto&) {
    std::jthread([&] {
      EXPECT_EQ(+query(memory).CPUAddress, memory);
      EXPECT_EQ(query(bytes).Type, HSA_POINTER_REGISTERED_USER);
      EXPECT_OK(hsaKmtFreeMemory(allocate(kPage), kPage));
    }).join();
    return FakeKfd::kGoOn;
  });
  EXPECT_OK(hsaKmtMapMemoryToGPU(memory, kPage, nullptr));
}

TEST_F(Threads, ScratchStuckInTheDriverBlocksNoOtherMemory) {
  start_with();
  char* scratch = allocate(kMiB, 1, {.ui32 = {.Scratch = 1}});
  static char unregistered[16];
  kfd.on<kfd_ioctl_map_memory_to_gpu_args>(AMDKFD_IOC_MAP_MEMORY_TO_GPU, [&](auto&) {
    std::jthread([] {
      EXPECT_EQ(hsaKmtUnmapMemoryToGPU(unregistered), HSAKMT_STATUS_ERROR);
    }).join();
    return FakeKfd::kGoOn;
  });
  EXPECT_OK(hsaKmtMapMemoryToGPU(scratch, kPage, nullptr));
}

TEST_F(Threads, OnlyOneOfTwoFreesSucceeds) {
  start_with();
  std::vector<char*> all(200);
  for (char*& memory : all)
    memory = allocate(kPage);
  std::atomic<size_t> freed = 0;
  const auto free_all = [&] {
    for (char* memory : all)
      freed += hsaKmtFreeMemory(memory, kPage) == HSAKMT_STATUS_SUCCESS;
  };
  race(1, {free_all, free_all});
  EXPECT_EQ(freed, all.size());
}

TEST_F(Threads, SnapshotsComeAndGoUnderReaders) {
  start_with();
  const auto renew = [] {
    HsaSystemProperties system;
    EXPECT_OK(hsaKmtReleaseSystemProperties());
    EXPECT_OK(hsaKmtAcquireSystemProperties(&system));
  };
  const auto look = [] {
    HsaNodeProperties node{};
    const HSAKMT_STATUS status = hsaKmtGetNodeProperties(1, &node);
    EXPECT_TRUE(status == HSAKMT_STATUS_INVALID_NODE_UNIT || node.NumMemoryBanks == 5);
    std::this_thread::yield();
  };
  race(100, {renew, renew, look});
}

TEST_F(Threads, ChildReadsOnlyLargeHostMemoryAndMustOpenAgain) {
  start_with();
  char* small = allocate(2 * kMiB - kPage);
  char* large = allocate(2 * kMiB);
  small[0] = large[2 * kMiB - 1] = 42;
  const int inherited = kfd.kfd_fd;
  in_child([&] {
    EXPECT_EQ(fcntl(inherited, F_GETFD), -1);
    EXPECT_FALSE(readable(small));
    EXPECT_EQ(large[2 * kMiB - 1], 42);
    EXPECT_EQ(hsaKmtFreeMemory(small, kPage), HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED);
    EXPECT_OK(hsaKmtCloseKFD());  // closes the open that the child inherited
    EXPECT_EQ(hsaKmtCloseKFD(), HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED);
    ASSERT_OK(hsaKmtOpenKFD());
    EXPECT_EQ(query(small).Type, HSA_POINTER_UNKNOWN);
    cycle(kPage);
    EXPECT_EQ(large[2 * kMiB - 1], 42);
  });
  EXPECT_EQ(small[0], 42);
  char* later = allocate(kPage);
  in_child([&] { EXPECT_FALSE(readable(small) || readable(later)); });
  EXPECT_OK(hsaKmtFreeMemory(small, kPage));
}

TEST_F(Threads, ChildReservesTheParentsRangeAgain) {
  start_with({{.gfx = 80003}});
  const uint64_t size = banks(1).at(3).SizeInBytes;
  in_child([&] {
    ASSERT_OK(hsaKmtOpenKFD());
    EXPECT_EQ(+banks(1).at(3).SizeInBytes, size);
    cycle(kPage);
  });
}

TEST_F(Threads, ForkWhileOthersHoldLocks) {
  start_with();
  std::promise<void> entered;
  std::promise<void> forked;
  kfd.on<kfd_ioctl_create_event_args>(AMDKFD_IOC_CREATE_EVENT, [&](auto&) {
    entered.set_value();
    forked.get_future().wait();
    return FakeKfd::kGoOn;
  });
  const std::jthread stuck([] { create_event(); });
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested())
      cycle(kPage);
  });
  entered.get_future().wait();
  for (int round = 0; round < 5; ++round) {
    in_child([&] {
      kfd.refuse(AMDKFD_IOC_CREATE_EVENT, 0);
      start();
      cycle(kPage);
      create_event();
    });
  }
  forked.set_value();
}

}  // namespace
