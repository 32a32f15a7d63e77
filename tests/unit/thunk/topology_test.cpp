// SPDX-License-Identifier: MIT
#include <numaif.h>
#include <sys/stat.h>

#include <numeric>

#include "tests/unit/thunk/fixture.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class Topology : public Thunk {
 protected:
  static std::vector<uint32_t> run_of(uint32_t first, uint32_t count) {
    std::vector<uint32_t> cpus(count);
    std::iota(cpus.begin(), cpus.end(), first);
    return cpus;
  }

  static std::vector<HsaCacheProperties> caches(uint32_t node) {
    std::vector<HsaCacheProperties> result(properties(node).NumCaches);
    EXPECT_OK(hsaKmtGetNodeCacheProperties(node, 0, result.size(), result.data()));
    return result;
  }

  static std::vector<uint32_t> siblings(const HsaCacheProperties& cache) {
    std::vector<uint32_t> result;
    for (uint32_t id = 0; id < HSA_CPU_SIBLINGS; ++id) {
      if (cache.SiblingMap[id])
        result.push_back(id);
    }
    return result;
  }

  // The weight of each of the node's links, by the node that it leads to.
  static std::map<uint32_t, uint32_t> links(uint32_t node) {
    std::vector<HsaIoLinkProperties> all(properties(node).NumIOLinks);
    EXPECT_OK(hsaKmtGetNodeIoLinkProperties(node, all.size(), all.data()));
    std::map<uint32_t, uint32_t> result;
    for (const HsaIoLinkProperties& link : all) {
      EXPECT_EQ(link.NodeFrom, node);
      EXPECT_TRUE(result.emplace(+link.NodeTo, +link.Weight).second);
    }
    return result;
  }

  // The version that ROCr goes by.
  static uint32_t gfx(uint32_t node) {
    const HsaNodeProperties gpu = properties(node);
    const auto id = (gpu.OverrideEngineId.Value ? gpu.OverrideEngineId : gpu.EngineId).ui32;
    return id.Major * 10000 + id.Minor * 100 + id.Stepping;
  }

  void expect_only_the_middle_gpu(const std::string& notice) {
    EXPECT_THAT(stderr_of([&] {
                  start_with({{.gfx = 110000}, {.gfx = 110001}, {.gfx = 110002}});
                }),
                testing::MatchesRegex(notice));
    ASSERT_OK(hsaKmtReleaseSystemProperties());
    HsaSystemProperties system;
    EXPECT_EQ(stderr_of([&] { EXPECT_OK(hsaKmtAcquireSystemProperties(&system)); }), "");
    HsaNodeProperties none;
    EXPECT_EQ(hsaKmtGetNodeProperties(2, &none), HSAKMT_STATUS_INVALID_NODE_UNIT);
    EXPECT_EQ(gfx(1), 110001);
    EXPECT_THAT(links(0), ElementsAre(Pair(1, 20)));
    EXPECT_THAT(links(1), ElementsAre(Pair(0, 20)));
    char* memory = allocate(kPage);
    EXPECT_OK(hsaKmtMapMemoryToGPU(memory, kPage, nullptr));
    EXPECT_THAT(kfd.buffer_at(address(memory)).mapped, ElementsAre(FakeKfd::gpu_id(2)));
  }
};

TEST_F(Topology, AnAbsurdCountIsRefusedAtOnce) {
  EXPECT_THROW(start_with({{.more = "caches_count 4000000000\n"}}), std::runtime_error);
}

TEST_F(Topology, Holds64GpusAnd1024Cpus) {
  for (int node = 0; node < 8; ++node)
    kfd.add_cpus(node, run_of(128 * node, 128));
  for (uint32_t pair = 0; pair < 64; ++pair) {
    if (pair / 8 != pair % 8)
      kfd.link(pair / 8, pair % 8, HSA_IOLINKTYPE_HYPERTRANSPORT, 32);
  }
  for (uint32_t gpu = 0; gpu < 64; ++gpu)
    kfd.add_gpu({.gfx = 90402, .host = gpu / 8});
  ASSERT_EQ(start(), 72);

  for (uint32_t node = 0; node < 8; ++node) {
    EXPECT_EQ(properties(node).NumCPUCores, 128);
    const std::vector<HsaCacheProperties> all = caches(node);
    ASSERT_EQ(all.size(), 64 + 1);
    // The sibling map ends at APIC id 255, which is in the first node.
    const auto shared = std::ranges::find(all, 2, &HsaCacheProperties::CacheLevel);
    EXPECT_EQ(siblings(*shared).size(), node == 0 ? 128 : 0);
    EXPECT_EQ(shared->ProcessorIdLow, 256 * node);
    EXPECT_EQ(shared->CacheSize, 2 * kMiB);
  }
  const auto last = links(71);
  EXPECT_EQ(last.size(), 71);
  EXPECT_EQ(last.at(7), 20);
  EXPECT_EQ(last.at(70), 40);
  EXPECT_EQ(last.at(0), 52);
  EXPECT_EQ(last.at(8), 72);

  char* memory = allocate(kPage);
  ASSERT_OK(hsaKmtMapMemoryToGPU(memory, kPage, nullptr));
  const HsaPointerInfo info = query(memory);
  EXPECT_EQ(std::vector(info.MappedNodes, info.MappedNodes + info.NMappedNodes), run_of(8, 64));
}

TEST_F(Topology, OneNodeMayHave1024Cpus) {
  kfd.add_cpus(0, run_of(0, 1024));
  ASSERT_EQ(start(), 1);
  EXPECT_EQ(caches(0).size(), 512 + 1);
}

TEST_F(Topology, OfflineCpusLeaveGaps) {
  kfd.add_cpus(0, {0, 1, 6, 7});
  kfd.write("/sys/devices/system/node/node0/cpu3", "");
  start();
  std::set<std::vector<uint32_t>> groups;
  for (const HsaCacheProperties& cache : caches(0))
    groups.insert(siblings(cache));
  EXPECT_EQ(groups, (std::set<std::vector<uint32_t>>{{0, 2}, {12, 14}, {0, 2, 12, 14}}));
}

TEST_F(Topology, KernelWithoutNumaListsEveryAgent) {
  kfd.add_cpus(0, {0, 1});
  kfd.add_gpu();
  kfd.remove("/sys/devices/system/node");
  ASSERT_EQ(start(), 2);
  EXPECT_EQ(caches(0).size(), 2);
  allocate(kPage);
  EXPECT_TRUE(kfd.bindings.empty());
}

TEST_F(Topology, MissingCacheDataIsNotFatal) {
  kfd.add_cpus(0, {0, 1}, false);
  kfd.add_gpu({.more = "caches_count 3\n"});
  ASSERT_EQ(start(), 2);
  EXPECT_EQ(properties(0).NumCaches, 0);
  EXPECT_EQ(properties(1).NumCaches, 0);
  EXPECT_STREQ(reinterpret_cast<const char*>(properties(0).AMDName), "Model 0");
}

TEST_F(Topology, UnknownKeysAndLongFilesAreRead) {
  std::string more = "vendor_name AMD\nempty\n";
  while (more.size() < 3 * kPage)
    more += "future_key 1\n";
  start_with({{.cus = 60, .more = more}});
  EXPECT_EQ(properties(1).NumFComputeCores, 240);
}

TEST_F(Topology, NumaIdsAreFoundThroughTheirCpus) {
  kfd.add_cpus(0, {0, 1});
  kfd.write("/sys/devices/system/node/node1/meminfo", "");
  const uint32_t far = kfd.add_cpus(8, {2, 3});
  const uint32_t gpu = kfd.add_gpu({.host = far});
  start();
  allocate(kPage, far);
  allocate(kPage, gpu, {.ui32 = {.HostAccess = 1, .NoSubstitute = 1}});
  allocate(kPage, far, {.ui32 = {.HostAccess = 1, .NoNUMABind = 1}});
  EXPECT_THAT(kfd.bindings,
              ElementsAre(testing::FieldsAre(MPOL_PREFERRED, 8), testing::FieldsAre(MPOL_BIND, 8)));
}

TEST_F(Topology, NodeWithoutMemoryFallsBackUnlessForbidden) {
  kfd.add_cpus(0, {0, 1});
  kfd.add_cpus(64, {2, 3});
  kfd.add_gpu();
  start();
  constexpr HsaMemFlags kStrict{.ui32 = {.HostAccess = 1, .NoSubstitute = 1}};
  void* memory = nullptr;
  kfd.mbind_error = EINVAL;
  EXPECT_OK(hsaKmtAllocMemory(1, kPage, kHost, &memory));
  EXPECT_EQ(kfd.bindings.at(0).node, 64);
  EXPECT_EQ(hsaKmtAllocMemory(1, kPage, kStrict, &memory), HSAKMT_STATUS_ERROR);
  kfd.mbind_error = EPERM;  // a container's system-call filter
  EXPECT_OK(hsaKmtAllocMemory(1, kPage, kStrict, &memory));
}

TEST_F(Topology, EmptyOverrideMeansUnset) {
  set("HSA_OVERRIDE_GFX_VERSION", "");
  EXPECT_EQ(stderr_of([&] { start_with({{.gfx = 120001}}); }), "");
  EXPECT_EQ(gfx(1), 120001);
}

TEST_F(Topology, MalformedOverrideGetsOneMessage) {
  set("HSA_OVERRIDE_GFX_VERSION", "\"10.3.0\"");
  const std::string text = stderr_of([&] { start_with({{.gfx = 100302}, {.gfx = 100302}}); });
  EXPECT_THAT(text, HasSubstr("=\"10.3.0\": expected major.minor.stepping"));
  EXPECT_EQ(std::ranges::count(text, '\n'), 1);
  EXPECT_EQ(gfx(1), 100302);
}

TEST_F(Topology, OverrideStaysWithinItsMajorVersion) {
  set("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
  EXPECT_THAT(stderr_of([&] {
                start_with({{.gfx = 120000}, {.gfx = 100302}});
              }),
              HasSubstr("node 1 stays gfx1200"));
  EXPECT_EQ(gfx(1), 120000);
  EXPECT_EQ(gfx(2), 100300);
}

TEST_F(Topology, OverrideForOneNodeWins) {
  set("HSA_OVERRIDE_GFX_VERSION", "10.3.1");
  set("HSA_OVERRIDE_GFX_VERSION_2", "10.3.0");
  set("HSA_OVERRIDE_GFX_VERSION_0", "10.3.4");
  EXPECT_THAT(
      stderr_of([&] {
        start_with({{.gfx = 100302}, {.gfx = 100302}});
      }),
      HasSubstr("_0 does nothing, because node 0 is no GPU; set HSA_OVERRIDE_GFX_VERSION_1"));
  EXPECT_EQ(gfx(1), 100301);
  EXPECT_EQ(gfx(2), 100300);
}

TEST_F(Topology, OverrideLeavesQueueSizesToTheRealChip) {
  set("HSA_OVERRIDE_GFX_VERSION", "11.0.0");  // gfx1100 has more registers than gfx1102
  start_with({{.gfx = 110002, .cus = 32}});
  create_queue(HSA_QUEUE_COMPUTE_AQL);
  EXPECT_EQ(
      kfd.sent<kfd_ioctl_create_queue_args>(AMDKFD_IOC_CREATE_QUEUE).at(0).ctx_save_restore_size,
      0xaa4000);
}

TEST_F(Topology, OldCardLeavesTheNewOneUsable) {
  start_with({{.gfx = 100300, .capability = 2 << 12}, {.gfx = 80003, .capability = 1 << 12}});
  EXPECT_EQ(properties(2).Capability.ui32.DoorbellType, 1);
  EXPECT_LT(address(allocate(kMiB, 1, kHidden)), 1ULL << 36);
  EXPECT_NE(create_queue(HSA_QUEUE_COMPUTE_AQL, 1).QueueDoorBell, 0);
}

TEST_F(Topology, DeviceIdNamesTheChipOnKernelsThatDoNot) {
  const std::string text = stderr_of([&] {
    start_with({{.gfx = 90000, .device_id = 0x66af, .more = "gfx_target_version 0\n"},
                {.gfx = 90000, .device_id = 0x1234, .more = "gfx_target_version 0\n"}});
  });
  EXPECT_THAT(text, HasSubstr("sysfs node 2: the gfx version of 1002:1234 is unknown"));
  EXPECT_EQ(gfx(1), 90006);
  EXPECT_EQ(links(0).size(), 1) << "the unknown chip is hidden";
}

TEST_F(Topology, UnknownTargetIsHiddenAndLeavesTheOtherGpuUsable) {
  set("HSA_OVERRIDE_GFX_VERSION", "10.3.0");  // meant for the known GPU
  const std::string text = stderr_of([&] { start_with({{.gfx = 110909}, {.gfx = 100302}}); });
  EXPECT_THAT(text, HasSubstr("sysfs node 1: this library does not know gfx1199; update kfdkit"));
  EXPECT_EQ(links(0).size(), 1);
  EXPECT_EQ(gfx(1), 100300);
  EXPECT_NE(create_queue(HSA_QUEUE_COMPUTE_AQL).QueueDoorBell, 0);
}

TEST_F(Topology, OverrideSaysWhichKnownTargetAnUnknownOneIsLike) {
  set("HSA_OVERRIDE_GFX_VERSION_1", "11.0.2");
  set("HSA_OVERRIDE_GFX_VERSION_2", "11.9.8");  // no better known than the GPU itself
  const std::string text = stderr_of([&] {
    start_with({{.gfx = 110909, .cus = 32}, {.gfx = 110909}});
  });
  EXPECT_THAT(text, HasSubstr("because of the override it is handled as a gfx1102"));
  EXPECT_THAT(text, HasSubstr("sysfs node 2: this library does not know gfx1199"));
  EXPECT_EQ(gfx(1), 110002);
  create_queue(HSA_QUEUE_COMPUTE_AQL);
  EXPECT_EQ(
      kfd.sent<kfd_ioctl_create_queue_args>(AMDKFD_IOC_CREATE_QUEUE).at(0).ctx_save_restore_size,
      0xaa4000);
}

TEST_F(Topology, ContainerWithOneRenderNode) {
  kfd.open_errors = {{"renderD128", ENOENT}, {"renderD130", ENOENT}};
  expect_only_the_middle_gpu("hsakmt: hiding the GPUs of sysfs nodes 1, 3: no render node[^\n]*\n");
}

TEST_F(Topology, ContainerWithDeviceRules) {
  kfd.open_errors = {{"1/gpu_id", EPERM}, {"renderD130", EPERM}};
  expect_only_the_middle_gpu(
      "hsakmt: hiding the GPUs of sysfs nodes 1, 3: not given to this container or cgroup, or "
      "added "
      "after the process started\n");
}

TEST_F(Topology, ContainerWithForbiddenRenderNodes) {
  kfd.open_errors = {{"renderD128", EACCES}, {"renderD130", EACCES}};
  kfd.write("/dev/dri/renderD128", "");
  ASSERT_EQ(chmod(kfd.path_of("/dev/dri/renderD128").c_str(), 0660), 0);
  expect_only_the_middle_gpu(
      "hsakmt: hiding the GPU of sysfs node 1: cannot open /dev/dri/renderD128 .join its group.*\n"
      "hsakmt: hiding the GPU of sysfs node 3: cannot open /dev/dri/renderD130.*EACCES.\n");
}

TEST_F(Topology, GpuThatAppearsAfterTheOpenIsReportedAsHidden) {
  start_with();
  kfd.add_gpu();
  kfd.publish();
  ASSERT_OK(hsaKmtReleaseSystemProperties());
  HsaSystemProperties system{};
  EXPECT_THAT(stderr_of([&] { EXPECT_OK(hsaKmtAcquireSystemProperties(&system)); }),
              HasSubstr("sysfs node 2: the driver has not given it to this process"));
  EXPECT_EQ(system.NumNodes, 2);
}

TEST_F(Topology, LackOfDescriptorsHidesNoGpu) {
  kfd.add_cpus(0, {0, 1});
  kfd.add_gpu();
  ASSERT_OK(hsaKmtOpenKFD());
  HsaSystemProperties system{};
  for (const char* path : {"renderD128", "1/properties"}) {
    kfd.open_errors = {{path, EMFILE}};
    EXPECT_EQ(hsaKmtAcquireSystemProperties(&system), HSAKMT_STATUS_ERROR) << path;
  }
  kfd.open_errors.clear();
  EXPECT_OK(hsaKmtAcquireSystemProperties(&system));
  EXPECT_EQ(system.NumNodes, 2);
}

TEST_F(Topology, RefusedOpenNamesTheGroupAndTheErrno) {
  set("HSAKMT_DEBUG_LEVEL", "3");
  kfd.write("/dev/kfd", "");
  ASSERT_EQ(chmod(kfd.path_of("/dev/kfd").c_str(), 0660), 0);
  const auto refusal = [&](int error) {
    kfd.open_errors = {{"/dev/kfd", error}};
    return stderr_of(
        [] { EXPECT_EQ(hsaKmtOpenKFD(), HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED); });
  };
  EXPECT_EQ(refusal(EACCES),
            "hsakmt: hsaKmtOpenKFD: cannot open /dev/kfd (join its group 'render', then log in "
            "again): Permission denied (EACCES)\n");
  kfd.user_in_group = true;
  EXPECT_THAT(refusal(EACCES), HasSubstr("you are in its group 'render', but this login is older"));
  EXPECT_THAT(refusal(ENOMEM), HasSubstr("a GPU that the driver could not set up"));
  EXPECT_THAT(refusal(ENOENT), HasSubstr("load the amdgpu module"));
}

TEST_F(Topology, GpuGainsItsAddressRangesAsHeaps) {
  start_with();
  std::vector<HSA_HEAPTYPE> types;
  for (const HsaMemoryProperties& bank : banks(1))
    types.push_back(bank.HeapType);
  ASSERT_THAT(types, ElementsAre(HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC, HSA_HEAPTYPE_GPU_LDS,
                                 HSA_HEAPTYPE_GPU_SCRATCH, HSA_HEAPTYPE_DEVICE_SVM,
                                 HSA_HEAPTYPE_MMIO_REMAP));
  const uint64_t mmio = banks(1).back().VirtualBaseAddress;
  EXPECT_TRUE(readable(reinterpret_cast<void*>(mmio)));
  EXPECT_THAT(kfd.buffer_at(mmio).mapped, ElementsAre(FakeKfd::gpu_id(1)));
}

TEST_F(Topology, GpuWithoutFlushRegistersHasNoSuchHeap) {
  kfd.refuse(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, ENOMEM);
  start_with();
  EXPECT_EQ(banks(1).back().HeapType, HSA_HEAPTYPE_DEVICE_SVM);
}

TEST_F(Topology, NextSnapshotSeesChangesAndKeepsMemory) {
  start_with({{}, {}});
  char* memory = allocate(kPage);
  kfd.open_errors = {{"2/gpu_id", ENOENT}};
  HsaSystemProperties system{};
  ASSERT_OK(hsaKmtAcquireSystemProperties(&system));
  EXPECT_EQ(system.NumNodes, 3);
  ASSERT_OK(hsaKmtReleaseSystemProperties());
  ASSERT_OK(hsaKmtAcquireSystemProperties(&system));
  EXPECT_EQ(system.NumNodes, 2);
  EXPECT_EQ(kfd.sent_bytes(AMDKFD_IOC_ACQUIRE_VM).size(), 2);
  EXPECT_OK(hsaKmtFreeMemory(memory, kPage));
}

}  // namespace
