// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <random>

#include "libhsakmt/memory/page_sums.h"
#include "libhsakmt/memory/range_allocator.h"
#include "tests/unit/thunk/fixture.h"

namespace {

using hsakmt::Range;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint32_t kWritable = 1U << 31;
constexpr uint32_t kAlways =
    KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE | KFD_IOC_ALLOC_MEM_FLAGS_NO_SUBSTITUTE;
constexpr uint32_t kCoherent = KFD_IOC_ALLOC_MEM_FLAGS_COHERENT;

alignas(kPage) char own[64 * kPage];

class Memory : public Thunk {
 protected:
  const FakeKfd::Buffer& buffer(const void* pointer) const {
    return kfd.buffer_at(address(pointer));
  }

  // Does what hsa_amd_memory_lock() does, and returns the GPU address.
  static uint64_t lock(void* start, uint64_t size) {
    HSAuint64 gpu_address = 0;
    EXPECT_OK(hsaKmtRegisterMemoryWithFlags(start, size, kHost));
    EXPECT_OK(hsaKmtMapMemoryToGPU(start, size, &gpu_address));
    return gpu_address;
  }

  static void limit(int resource, rlim_t value) {
    const rlimit limits{value, value};
    ASSERT_EQ(setrlimit(resource, &limits), 0);
  }

  static uint64_t number_in(const char* path) {
    uint64_t value = 0;
    std::ifstream(path) >> value;
    return value;
  }
};

// The same rules hold whether addresses are reserved or not.
class EitherSpace : public Memory, public testing::WithParamInterface<const char*> {
  void SetUp() override {
    set("HSA_RESERVE_SVM", GetParam());
    set("HSAKMT_DEBUG_LEVEL", "0");
  }
};
INSTANTIATE_TEST_SUITE_P(Addresses, EitherSpace, testing::Values("0", "1"), [](const auto& value) {
  return *value.param == '1' ? "Reserved" : "Unreserved";
});

TEST(RangeAllocator, AgreesWithABitmap) {
  constexpr uint64_t kPages = 600;
  hsakmt::RangeAllocator allocator({kPage, kPages * kPage});
  std::vector<bool> used(kPages + 1);
  const auto is_free = [&](uint64_t page, uint64_t count) {
    return page >= 1 && page + count <= used.size() &&
           std::count(used.begin() + page, used.begin() + page + count, true) == 0;
  };
  std::vector<Range> live;
  std::mt19937 random(1);
  for (int step = 0; step < 5000; ++step) {
    const uint64_t pages = 1 + random() % 12;
    const uint64_t alignment = 1 << random() % 5;
    if (!live.empty() && random() % 5 < 2) {
      std::swap(live[random() % live.size()], live.back());
      allocator.give_back(live.back());
      std::fill_n(used.begin() + live.back().start / kPage, live.back().size / kPage, false);
      live.pop_back();
    } else if (const auto start = allocator.take(pages * kPage, alignment * kPage)) {
      ASSERT_EQ(*start % (alignment * kPage), 0);
      ASSERT_TRUE(is_free(*start / kPage, pages));
      std::fill_n(used.begin() + *start / kPage, pages, true);
      live.push_back({*start, pages * kPage});
    } else {
      for (uint64_t page = 0; page < used.size(); page += alignment)
        ASSERT_FALSE(is_free(page, pages)) << "a hole was overlooked";
    }
  }
  for (const Range range : live)
    allocator.give_back(range);
  EXPECT_TRUE(allocator.take_exactly(allocator.range()));
}

TEST(PageSums, AgreeWithAList) {
  hsakmt::PageSums sums;
  std::vector<Range> ranges;
  std::mt19937_64 random(2);
  for (int i = 0; i < 200; ++i) {
    ranges.push_back(Range{random() >> (18 + i % 30), 1 + (random() >> (18 + i % 40))}.pages());
    sums.add(ranges.back(), 1);
  }
  for (const Range range : ranges) {
    for (const uint64_t at : {range.start - 1, range.start, range.end() - 1, range.end()})
      ASSERT_EQ(sums.at(at),
                std::ranges::count_if(ranges, [&](Range r) { return r.contains(at); }));
  }
}

TEST_P(EitherSpace, EveryAllocationIsFoundAmongSeveralBlocksOfRecords) {
  start_with();
  const size_t buffers = kfd.buffers.size();
  std::vector<char*> all;
  for (size_t pages = 1; pages <= 200; ++pages) {
    all.push_back(allocate(pages * kPage));
    ASSERT_OK(hsaKmtSetMemoryUserData(all.back(), all.back() + 1));
  }
  in_child([&] { EXPECT_TRUE(std::ranges::none_of(all, readable)); });
  for (size_t pages = 1; char* memory : all) {
    const HsaPointerInfo info = query(memory + pages * kPage - 1);
    EXPECT_EQ(+info.CPUAddress, memory);
    EXPECT_EQ(+info.SizeInBytes, pages++ * kPage);
    EXPECT_EQ(+info.UserData, memory + 1);
    EXPECT_OK(hsaKmtFreeMemory(memory, 0));
  }
  EXPECT_EQ(kfd.buffers.size(), buffers);
}

TEST_P(EitherSpace, FreshMemoryIsZeroAndFreedMemoryFaults) {
  start_with();
  for (int round = 0; round < 2; ++round) {
    char* memory = allocate(kPage);
    EXPECT_EQ(std::count(memory, memory + kPage, 0), kPage);
    memset(memory, 1, kPage);
    ASSERT_OK(hsaKmtFreeMemory(memory, kPage));
    EXPECT_FALSE(readable(memory));
    EXPECT_EQ(query(memory).Type, HSA_POINTER_UNKNOWN);
    EXPECT_EQ(hsaKmtFreeMemory(memory, kPage), HSAKMT_STATUS_MEMORY_NOT_REGISTERED);
  }
}

TEST_P(EitherSpace, GuardPagesPartNeighbours) {
  set("HSA_SVM_GUARD_PAGES", "3");
  start_with();
  const char* all[] = {allocate(kPage), allocate(kPage), allocate(kPage)};
  for (const int page : {-3, -2, -1, 1, 2, 3})
    EXPECT_FALSE(readable(all[1] + page * kPage)) << page;
}

TEST_P(EitherSpace, AddressesCanBeAlignedOrFixed) {
  start_with();
  void* memory = nullptr;
  ASSERT_OK(hsaKmtAllocMemoryAlign(0, kPage, 64 * kMiB, kHost, &memory));
  EXPECT_EQ(address(memory) % (64 * kMiB), 0);
  EXPECT_EQ(address(allocate(6 * kMiB, 1, kHidden)) % (2 * kMiB), 0);

  constexpr HsaMemFlags kFixed{.ui32 = {.HostAccess = 1, .FixedAddress = 1}};
  void* again = memory;
  EXPECT_EQ(hsaKmtAllocMemory(0, kPage, kFixed, &again), HSAKMT_STATUS_ERROR);
  ASSERT_OK(hsaKmtFreeMemory(memory, kPage));
  again = memory;
  ASSERT_OK(hsaKmtAllocMemory(0, kPage, kFixed, &again));
  EXPECT_EQ(again, memory);
}

// The flags, and the use of node 0, are those of ROCr's VMemoryAddressReserve().
TEST_P(EitherSpace, AddressReservationHoldsNoMemoryOnAnyNode) {
  start_with();
  const size_t buffers = kfd.buffers.size();
  constexpr uint64_t kSize = 65536 * kMiB;
  for (const auto& [node, non_paged] : {std::pair(0, 0U), {1, 0}, {1, 1}}) {
    char* start = allocate(kSize, node, {.ui32 = {.NonPaged = non_paged, .OnlyAddress = 1}});
    EXPECT_EQ(query(start + kSize - 1).Type, HSA_POINTER_RESERVED_ADDR);
    EXPECT_FALSE(readable(start));
    EXPECT_EQ(kfd.buffers.size(), buffers);
    EXPECT_EQ(hsaKmtMapMemoryToGPU(start, kSize, nullptr), HSAKMT_STATUS_INVALID_PARAMETER);
    EXPECT_OK(hsaKmtFreeMemory(start, kSize));
  }
}

TEST_P(EitherSpace, AbsurdSizesAreRefused) {
  start_with();
  void* memory = nullptr;
  for (const uint64_t size : {(1UL << 47) - kPage, 1UL << 63, -kPage}) {
    EXPECT_EQ(hsaKmtAllocMemory(0, size, kHost, &memory), HSAKMT_STATUS_ERROR);
    EXPECT_EQ(hsaKmtAllocMemory(1, size, kHidden, &memory), HSAKMT_STATUS_NO_MEMORY);
    EXPECT_EQ(hsaKmtAllocMemory(1, size, {.ui32 = {.Scratch = 1}}, &memory),
              HSAKMT_STATUS_NO_MEMORY);
    EXPECT_EQ(hsaKmtRegisterMemory(own, size), HSAKMT_STATUS_ERROR);
  }
  EXPECT_EQ(hsaKmtAllocMemoryAlign(0, kPage, 1ULL << 63, kHost, &memory), HSAKMT_STATUS_ERROR);
}

TEST_P(EitherSpace, AddressLimitGivesAnErrorAndThenRecovers) {
  in_child([&] {
    kfd.add_cpus(0, {0, 1});
    kfd.add_gpu();
    ASSERT_OK(hsaKmtOpenKFD());
    limit(RLIMIT_AS, number_in("/proc/self/statm") * kPage + 3072 * kMiB);
    HsaSystemProperties system;
    ASSERT_OK(hsaKmtAcquireSystemProperties(&system));
    std::vector<void*> all(64);
    size_t count = 0;
    while (count < all.size() && !hsaKmtAllocMemory(1, 128 * kMiB, kHidden, &all[count]))
      ++count;
    ASSERT_THAT(count, testing::AllOf(testing::Gt(4), testing::Lt(24)));
    EXPECT_OK(hsaKmtFreeMemory(all[0], 0));
    EXPECT_OK(hsaKmtAllocMemory(1, 128 * kMiB, kHidden, all.data()));
  });
}

TEST_P(EitherSpace, MappingLimitGivesAnErrorAndThenRecovers) {
  const uint64_t most = number_in("/proc/sys/vm/max_map_count");
  if (most > (2 << 20))
    GTEST_SKIP() << "vm.max_map_count is too high to reach";
  set("HSAKMT_DEBUG_LEVEL", "3");
  start_with();
  in_child([&] {
    ASSERT_OK(hsaKmtOpenKFD());
    const size_t buffers = kfd.buffers.size();
    // Each page with a protection of its own adds two mappings.
    auto* filler = static_cast<char*>(
        mmap(nullptr, most * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    for (size_t left = (most - mappings() - 100) / 2; left > 0; --left)
      mprotect(filler + 2 * left * kPage, kPage, PROT_READ);
    std::vector<void*> all;
    EXPECT_THAT(stderr_of([&] {
                  for (void* next = nullptr;
                       all.size() < 200 && !hsaKmtAllocMemory(0, kPage, kHost, &next);)
                    all.push_back(next);
                }),
                HasSubstr("vm.max_map_count"));
    for (void* memory : all) {
      EXPECT_OK(hsaKmtFreeMemory(memory, kPage));
      EXPECT_FALSE(readable(memory));
    }
    EXPECT_EQ(kfd.buffers.size(), buffers);
    allocate(kPage);
  });
}

TEST_F(Memory, ForeignMappingsAreLeftAlone) {
  start_with();
  char* first = allocate(16 * kPage);
  ASSERT_OK(hsaKmtFreeMemory(first, 16 * kPage));
  ASSERT_EQ(mmap(first, kPage, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0),
            first);
  *first = 7;
  char* second = allocate(16 * kPage);
  EXPECT_NE(address(second), address(first));
  EXPECT_EQ(address(second) % (16 * kPage), 0);
  EXPECT_TRUE(readable(second));
  EXPECT_OK(hsaKmtFreeMemory(allocate(kPage), kPage));
  EXPECT_EQ(*first, 7);
}

// A whole huge page and small pages are at different levels of the index. A timer's signal stands
// for a thread that puts one in place of the other while a query is between those levels.
TEST_F(Memory, QuerySurvivesTheReuseOfItsAddress) {
  static char* place;
  static std::atomic<int> swaps_left;
  static constexpr itimerval kSoon{.it_value = {.tv_usec = 30}};
  start_with();
  place = allocate(2 * kMiB);
  ASSERT_EQ(address(place) % (2 * kMiB), 0);
  // A query beside this user pointer takes the slow path, which all other lookups share.
  ASSERT_OK(hsaKmtRegisterMemory(place + kPage, 8));

  swaps_left = 5000;
  const auto earlier_handler = signal(SIGALRM, [](int) {
    void* memory = place;
    EXPECT_OK(hsaKmtFreeMemory(place, 0));
    EXPECT_OK(hsaKmtAllocMemory(0, swaps_left % 2 ? 2 * kMiB : 2 * kPage,
                                {.ui32 = {.HostAccess = 1, .FixedAddress = 1}}, &memory));
    if (--swaps_left > 0)
      setitimer(ITIMER_REAL, &kSoon, nullptr);
  });
  setitimer(ITIMER_REAL, &kSoon, nullptr);
  size_t wrong = 0;
  while (swaps_left > 0) {
    HsaPointerInfo info;
    if (hsaKmtQueryPointerInfo(place + kPage + 100, &info) == HSAKMT_STATUS_SUCCESS)
      wrong += info.CPUAddress != place;
  }
  signal(SIGALRM, earlier_handler);
  EXPECT_EQ(wrong, 0);
}

TEST_F(Memory, FlagsReachTheDriver) {
  start_with();
  EXPECT_EQ(buffer(allocate(kPage)).args.flags,
            KFD_IOC_ALLOC_MEM_FLAGS_USERPTR | kAlways | kWritable | kCoherent);
  EXPECT_EQ(buffer(allocate(kPage, 0, kPinned)).args.flags,
            KFD_IOC_ALLOC_MEM_FLAGS_GTT | kAlways | kWritable | kCoherent);
  char* hidden = allocate(kPage, 1, {.ui32 = {.NonPaged = 1, .ReadOnly = 1, .CoarseGrain = 1}});
  EXPECT_EQ(buffer(hidden).args.flags, KFD_IOC_ALLOC_MEM_FLAGS_VRAM | kAlways);
  EXPECT_FALSE(readable(hidden));
  constexpr HsaMemFlags kNewer{
      .ui32 = {.NonPaged = 1, .HostAccess = 1, .ExtendedCoherent = 1, .Contiguous = 1}};
  EXPECT_EQ(buffer(allocate(kPage, 1, kNewer)).args.flags,
            KFD_IOC_ALLOC_MEM_FLAGS_VRAM | kAlways | kWritable | kCoherent |
                KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC | KFDX_ALLOC_MEM_FLAGS_EXT_COHERENT |
                KFDX_ALLOC_MEM_FLAGS_CONTIGUOUS);
}

TEST_F(Memory, EnvironmentShapesAllocations) {
  set("HSA_DISABLE_CACHE", "1");
  set("HSA_USERPTR_FOR_PAGED_MEM", "0");
  set("HSA_ZFB", "1");
  set("HSA_MAX_VA_ALIGN", "18");
  start_with();
  constexpr uint32_t kExpected = KFD_IOC_ALLOC_MEM_FLAGS_GTT | kAlways | kWritable | kCoherent |
                                 KFD_IOC_ALLOC_MEM_FLAGS_UNCACHED;
  EXPECT_EQ(buffer(allocate(kPage)).args.flags, kExpected);
  char* large = allocate(1024 * kMiB, 1, kHidden);
  EXPECT_EQ(buffer(large).args.flags, kExpected);
  EXPECT_EQ(address(large) % (1024 * kMiB), 0);
}

TEST_F(Memory, CheckedUserPointerFaultsAtRegistration) {
  set("HSA_CHECK_USERPTR", "1");
  start_with();
  in_child([] {
    signal(SIGSEGV, [](int) { _exit(0); });
    ASSERT_OK(hsaKmtOpenKFD());
    hsaKmtRegisterMemory(allocate(kPage, 1, kHidden) + kPage, 8);
    FAIL() << "the guard page was not touched";
  });
}

TEST_F(Memory, Gfx8KeepsCoherentMemoryInItsOwnRange) {
  start_with({{.gfx = 80003}});
  const auto policy =
      kfd.sent<kfd_ioctl_set_memory_policy_args>(AMDKFD_IOC_SET_MEMORY_POLICY).at(0);
  const Range coherent{policy.alternate_aperture_base, policy.alternate_aperture_size};
  EXPECT_EQ((coherent.start | coherent.size) % (64 << 10), 0);
  EXPECT_TRUE(coherent.contains(address(allocate(kPage))));
  const uint64_t vram = address(allocate(9 * kPage, 1, kHidden));
  EXPECT_TRUE((Range{coherent.end(), (1ULL << 36) - coherent.end()}.contains(vram)));
  EXPECT_EQ((vram + 9 * kPage) % (8 * kPage), 0) << "the end is what is aligned";
}

TEST_F(Memory, TongaAlignsEverythingTo32KiB) {
  start_with({{.gfx = 80002}});
  for (int i = 0; i < 3; ++i)
    EXPECT_EQ(address(allocate(kPage)) % (32 << 10), 0);
}

TEST_F(Memory, PinnedAqlRingAppearsTwice) {
  start_with({{.gfx = 80003}});
  char* ring = allocate(kPage, 0, {.ui32 = {.NonPaged = 1, .HostAccess = 1, .AQLQueueMemory = 1}});
  EXPECT_EQ(buffer(ring).args.size, 2 * kPage);
  ring[5] = 9;
  EXPECT_EQ(*static_cast<volatile char*>(ring + kPage + 5), 9);
}

TEST_F(Memory, ApuBehindAnIommuNeedsNoBuffers) {
  kfd.add_gpu({.gfx = 80001, .more = "cpu_cores_count 4\n"});
  start();
  char* memory = allocate(kPage);
  EXPECT_OK(hsaKmtMapMemoryToGPU(memory, kPage, nullptr));
  EXPECT_OK(hsaKmtRegisterMemory(own, kPage));
  EXPECT_TRUE(readable(reinterpret_cast<void*>(create_event()->EventData.HWData2)));
  EXPECT_TRUE(readable(create_queue(HSA_QUEUE_COMPUTE, 0).Queue_DoorBell));
  EXPECT_TRUE(kfd.buffers.empty());
}

TEST_F(Memory, MappingOnNodesLeavesExactlyThose) {
  start_with({{}, {}, {}});
  char* memory = allocate(kPage);
  HSAuint32 nodes[] = {3, 1, 2, 2};
  ASSERT_OK(hsaKmtMapMemoryToGPUNodes(memory, kPage, nullptr, {}, 2, nodes));
  const HsaPointerInfo before = query(memory);
  ASSERT_OK(hsaKmtMapMemoryToGPUNodes(memory, kPage, nullptr, {}, 3, nodes + 1));
  EXPECT_THAT(buffer(memory).mapped, ElementsAre(FakeKfd::gpu_id(1), FakeKfd::gpu_id(2)));
  EXPECT_EQ(hsaKmtFreeMemory(memory, kPage), HSAKMT_STATUS_ERROR);
  EXPECT_OK(hsaKmtUnmapMemoryToGPU(memory));
  EXPECT_OK(hsaKmtFreeMemory(memory, kPage));
  EXPECT_THAT(std::vector(before.MappedNodes, before.MappedNodes + 2), ElementsAre(1, 3));
}

TEST_F(Memory, HalfDoneMappingCanBeUndone) {
  start_with({{}, {}});
  char* memory = allocate(kPage);
  kfd.on<kfd_ioctl_map_memory_to_gpu_args>(AMDKFD_IOC_MAP_MEMORY_TO_GPU, [&](auto& args) {
    kfd.buffers.at(args.handle).mapped = {FakeKfd::gpu_id(1)};
    args.n_success = 1;
    return -ENOMEM;
  });
  EXPECT_EQ(hsaKmtMapMemoryToGPU(memory, kPage, nullptr), HSAKMT_STATUS_ERROR);
  EXPECT_OK(hsaKmtUnmapMemoryToGPU(memory));
  EXPECT_OK(hsaKmtFreeMemory(memory, kPage));
}

TEST_F(Memory, HugeUserPointerIsSplitAndItsPiecesStayInStep) {
  start_with({{}, {}});
  const size_t buffers = kfd.buffers.size();
  constexpr uint64_t kSize = kMiB << 20;
  constexpr uint64_t kPiece = kSize / 2 - 2 * kMiB;  // the size of a piece in AMD's library
  void* start = mmap(nullptr, kSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(start, MAP_FAILED);
  kfd.fail_countdown = 3;
  EXPECT_EQ(hsaKmtRegisterMemory(start, kSize), HSAKMT_STATUS_ERROR);
  EXPECT_EQ(kfd.buffers.size(), buffers);

  ASSERT_OK(hsaKmtRegisterMemory(start, kSize));
  const uint64_t place = query(start).GPUAddress;
  const auto expect_pieces_on = [&](size_t gpus) {
    for (const uint64_t offset : {0UL, kPiece, 2 * kPiece}) {
      const FakeKfd::Buffer& piece = kfd.buffer_at(place + offset);
      EXPECT_EQ(piece.args.mmap_offset, address(start) + offset);
      EXPECT_EQ(piece.args.size, std::min(kPiece, kSize - offset));
      EXPECT_EQ(piece.mapped.size(), gpus);
    }
  };
  kfd.fail_countdown = 3;
  EXPECT_EQ(hsaKmtMapMemoryToGPU(start, kSize, nullptr), HSAKMT_STATUS_ERROR);
  expect_pieces_on(0);
  ASSERT_OK(hsaKmtMapMemoryToGPU(start, kSize, nullptr));
  expect_pieces_on(2);
  EXPECT_OK(hsaKmtDeregisterMemory(start));
  EXPECT_EQ(kfd.buffers.size(), buffers);
  munmap(start, kSize);
}

TEST_F(Memory, OverlappingRegistrationsAgreeWithAList) {
  start_with();
  std::map<Range, uint64_t> live;  // from each registered range to its GPU address
  std::mt19937 random(3);
  for (int step = 0; step < 1000; ++step) {
    const Range range{address(own) + random() % 60 * 3000, 1 + random() % 4 * 2500};
    void* start = reinterpret_cast<void*>(range.start);
    if (live.size() > 12) {
      const auto victim = std::next(live.begin(), random() % live.size());
      ASSERT_OK(hsaKmtDeregisterMemory(reinterpret_cast<void*>(victim->second)));
      live.erase(victim);
    } else if (!live.contains(range)) {
      ASSERT_OK(hsaKmtRegisterMemory(start, range.size));
      ASSERT_OK(hsaKmtMapMemoryToGPU(start, range.size, &live[range]));
    }
    const char* probe = own + random() % sizeof(own);
    Range expected;
    for (const auto& [candidate, gpu_address] : live)
      expected = candidate.contains(address(probe)) ? candidate : expected;
    const HsaPointerInfo info = query(probe);
    ASSERT_EQ((Range{address(info.CPUAddress), info.SizeInBytes}), expected);
  }
  EXPECT_EQ(kfd.buffers.size(), live.size() + 1) << "beside the page of flush registers";
}

TEST_F(Memory, RegistrationsAndTheirMappingsAreCounted) {
  start_with();
  HSAuint64 gpu_address = 0;
  for (int i = 0; i < 2; ++i) {
    ASSERT_OK(hsaKmtRegisterMemory(own + 8, kPage));
    ASSERT_OK(hsaKmtMapMemoryToGPU(own + 8, kPage, &gpu_address));
  }
  EXPECT_EQ(kfd.buffer_at(gpu_address - 8).args.mmap_offset, address(own));
  EXPECT_EQ(query(reinterpret_cast<void*>(gpu_address)).CPUAddress, own + 8);
  for (const uint32_t left : {1, 0}) {
    ASSERT_OK(hsaKmtUnmapMemoryToGPU(own + 8));
    EXPECT_EQ(kfd.buffer_at(gpu_address - 8).mapped.size(), left);
    ASSERT_OK(hsaKmtDeregisterMemory(own + 8));
  }
  EXPECT_EQ(hsaKmtDeregisterMemory(own + 8), HSAKMT_STATUS_MEMORY_NOT_REGISTERED);
}

TEST_F(Memory, RegistrationsThatShareAStartStayUntilTheLastIsUndone) {
  start_with();
  const size_t buffers = kfd.buffers.size();
  for (const bool last_by_gpu_address : {false, true}) {
    std::vector<HSAuint64> places;
    for (const uint64_t size : {kPage, 3 * kPage, 2 * kPage, 2 * kPage}) {
      ASSERT_OK(hsaKmtRegisterMemory(own, size));
      ASSERT_OK(hsaKmtMapMemoryToGPU(own, size, &places.emplace_back()));
    }
    for (int i = 0; i < 3; ++i) {
      ASSERT_OK(hsaKmtUnmapMemoryToGPU(own));
      ASSERT_OK(hsaKmtDeregisterMemory(own));
      for (const uint64_t place : places)
        EXPECT_EQ(kfd.buffer_at(place).mapped.size(), 1) << "this may be the one that is in use";
    }
    ASSERT_OK(
        hsaKmtDeregisterMemory(last_by_gpu_address ? reinterpret_cast<void*>(places[0]) : own));
    EXPECT_EQ(kfd.buffers.size(), buffers);
    EXPECT_EQ(hsaKmtUnmapMemoryToGPU(own), HSAKMT_STATUS_ERROR);
    EXPECT_EQ(hsaKmtDeregisterMemory(own), HSAKMT_STATUS_MEMORY_NOT_REGISTERED);
  }
}

TEST_F(Memory, SvmRegistrationKeepsTheAddressAndLeavesNoRecord) {
  start_with({{.capability = kSvmCapable}});
  EXPECT_EQ(lock(own + 8, kPage), address(own + 8));
  EXPECT_EQ(kfd.sent<kfd_ioctl_svm_args>(AMDKFD_IOC_SVM).at(1).size, 2 * kPage);
  // ROCr skips registering a range that a query reports as registered. After munmap() that report
  // would be stale, so there must be none.
  EXPECT_EQ(query(own + 9).Type, HSA_POINTER_UNKNOWN);
  EXPECT_OK(hsaKmtUnmapMemoryToGPU(own + 8));
  EXPECT_OK(hsaKmtDeregisterMemory(own + 8));

  kfd.refuse(AMDKFD_IOC_SVM, EADDRINUSE);
  EXPECT_NE(lock(own, kPage), address(own)) << "it falls back on a user pointer";
}

// The next two tests make the calls that ROCr 5 and ROCr 6 make as they start
// (core/runtime/amd_topology.cpp).
TEST_F(Memory, Rocm5GetsUserPointersAlthoughThereIsSvm) {
  start_with({{.capability = kSvmCapable}});
  hsaKmtRuntimeEnable(own, false);
  EXPECT_NE(lock(own, kPage), address(own));
  EXPECT_EQ(query(own).Type, HSA_POINTER_REGISTERED_USER);
  EXPECT_TRUE(kfd.sent_bytes(AMDKFD_IOC_SVM).empty());
  EXPECT_TRUE(properties(1).Capability.ui32.SVMAPISupported) << "managed memory needs it";
}

TEST_F(Memory, Rocm6GetsSvm) {
  start_with({{.capability = kSvmCapable}});
  HSAuint32 capabilities = 0;
  hsaKmtRuntimeEnable(own, false);
  ASSERT_OK(hsaKmtGetRuntimeCapabilities(&capabilities));
  EXPECT_EQ(lock(own, kPage), address(own));
}

TEST_F(Memory, SvmCanBeTurnedOff) {
  set("HSA_USE_SVM", "0");
  start_with({{.capability = kSvmCapable}});
  EXPECT_FALSE(properties(1).Capability.ui32.SVMAPISupported);
  ASSERT_OK(hsaKmtRegisterMemory(own, kPage));
  EXPECT_TRUE(kfd.sent_bytes(AMDKFD_IOC_SVM).empty());
}

TEST_F(Memory, ScratchGetsVramWhereItIsMapped) {
  start_with();
  const size_t buffers = kfd.buffers.size();
  char* base = allocate(kMiB + kPage, 1, {.ui32 = {.Scratch = 1}});
  EXPECT_EQ(kfd.sent<uint64_t>(AMDKFD_IOC_SET_SCRATCH_BACKING_VA).at(0) << 16, address(base));
  ASSERT_OK(hsaKmtMapMemoryToGPU(base + kPage, 2 * kPage, nullptr));
  EXPECT_TRUE(buffer(base + kPage).args.flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM);
  EXPECT_EQ(hsaKmtMapMemoryToGPU(base, 2 * kPage, nullptr), HSAKMT_STATUS_ERROR);
  EXPECT_EQ(hsaKmtMapMemoryToGPU(base + kMiB, kMiB, nullptr), HSAKMT_STATUS_ERROR);
  ASSERT_OK(hsaKmtMapMemoryToGPU(base, kPage, nullptr));
  EXPECT_OK(hsaKmtUnmapMemoryToGPU(base));
  EXPECT_OK(hsaKmtFreeMemory(base, kMiB));
  EXPECT_EQ(kfd.buffers.size(), buffers);
}

TEST_F(Memory, ScratchIsFoundBelowAndAboveTheFirstRange) {
  start_with({{}, {}, {}});
  char* low = allocate(24 * kMiB);
  char* middle = low + 8 * kMiB;
  char* high = low + 16 * kMiB;
  ASSERT_OK(hsaKmtFreeMemory(low, 24 * kMiB));
  for (uint32_t node = 1; void* start : {middle, high, low}) {
    ASSERT_OK(
        hsaKmtAllocMemory(node++, 4 * kMiB, {.ui32 = {.Scratch = 1, .FixedAddress = 1}}, &start));
  }
  for (char* part : {low, middle, high + 4 * kMiB - kPage}) {
    ASSERT_OK(hsaKmtMapMemoryToGPU(part, kPage, nullptr));
    EXPECT_TRUE(buffer(part).args.flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM);
    EXPECT_OK(hsaKmtUnmapMemoryToGPU(part));
  }
}

TEST_F(Memory, SanitizerCanBorrowAPage) {
  start_with();
  char* vram = allocate(2 * kPage, 1, kPinned);
  vram[kPage] = 5;
  ASSERT_OK(hsaKmtReplaceAsanHeaderPage(vram + kPage));
  EXPECT_EQ(vram[kPage], 0);
  ASSERT_OK(hsaKmtReturnAsanHeaderPage(vram + kPage));
  EXPECT_EQ(vram[kPage], 5);
}

TEST_F(Memory, BuffersHoldNoDescriptorAndAFailedExportNamesTheLimit) {
  set("HSAKMT_DEBUG_LEVEL", "3");
  in_child([&] {
    limit(RLIMIT_NOFILE, 1024);
    start_with();
    std::vector<char*> all(2000);
    for (char*& handle : all)
      handle = allocate(2 * kMiB, 1, {.ui32 = {.NonPaged = 1, .NoAddress = 1}});
    std::vector<int> fds;
    const std::string text = stderr_of([&] {
      HSAuint64 offset = 0;
      for (int fd = 0; !hsaKmtExportDMABufHandle(all.at(fds.size()), 2 * kMiB, &fd, &offset);)
        fds.push_back(fd);
      std::ranges::for_each(fds, close);
    });
    EXPECT_GT(fds.size(), 900);
    EXPECT_THAT(text, HasSubstr("limit of 1024 descriptors"));
  });
}

TEST_F(Memory, EveryFailurePointLeavesNothingBehind) {
  start_with({{}, {}});
  EXPECT_OK(
      hsaKmtDestroyQueue(create_queue(HSA_QUEUE_COMPUTE).QueueId));  // maps the doorbells for good
  const size_t buffers = kfd.buffers.size();
  const size_t mapped = mappings();
  int failures = 0;
  for (bool failed = true; failed; failures += failed) {
    kfd.fail_countdown = failures + 1;
    HsaQueueResource queue{};
    failed = hsaKmtCreateQueue(1, HSA_QUEUE_COMPUTE, 100, HSA_QUEUE_PRIORITY_NORMAL, own, kPage,
                               nullptr, &queue) != HSAKMT_STATUS_SUCCESS;
    kfd.fail_countdown = 0;
    if (!failed) {
      EXPECT_OK(hsaKmtDestroyQueue(queue.QueueId));
    }
    EXPECT_EQ(kfd.buffers.size(), buffers);
    EXPECT_EQ(mappings(), mapped);
    EXPECT_TRUE(kfd.queues.empty());
  }
  EXPECT_EQ(failures, 7) << "three buffers are allocated and mapped, and then the queue is made";
}

}  // namespace
