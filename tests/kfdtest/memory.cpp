// SPDX-License-Identifier: MIT
//
// The topology, and the memory of one process on one GPU or several.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "common/mapping.h"
#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {
namespace {

const std::filesystem::path kSysfs = "/sys/class/kfd/kfd";

uint64_t read_number(const std::filesystem::path& path) {
  uint64_t number = 0;
  if (!(std::ifstream(path) >> number))
    throw std::runtime_error("cannot read a number from " + path.string());
  return number;
}

class Topology : public GpuTest {};

TEST_F(Topology, EachGpuHasWhatARuntimeNeeds) {
  std::set<int> render_nodes;
  for (const Gpu& gpu : gpus()) {
    EXPECT_EQ(gpu.properties.VendorId, 0x1002);
    EXPECT_EQ(+gpu.properties.Capability.ui32.DoorbellType, 2);
    EXPECT_EQ(gpu.properties.NumFComputeCores % gpu.properties.NumSIMDPerCU, 0);
    EXPECT_GT(gpu.properties.NumSdmaEngines, 0);
    EXPECT_TRUE(render_nodes.insert(gpu.properties.DrmRenderMinor).second);
    for (const HSA_HEAPTYPE aperture : {HSA_HEAPTYPE_GPU_LDS, HSA_HEAPTYPE_GPU_SCRATCH})
      EXPECT_NE(gpu.heap(aperture).value().VirtualBaseAddress >> 32, 0);
  }
}

TEST_F(Topology, EachGpuIsLinkedToACpu) {
  for (const Gpu& gpu : gpus()) {
    EXPECT_TRUE(std::ranges::any_of(gpu.links(), [&](const HsaIoLinkProperties& link) {
      HsaNodeProperties other = {};
      KFD_CHECK(hsaKmtGetNodeProperties(link.NodeTo, &other));
      return link.NodeFrom == gpu.node && other.NumCPUCores != 0;
    }));
  }
}

TEST_F(Topology, VirtualGpusOfferNoDebuggerAndNoStreamingCounters) {
  if (!is_virtual())
    GTEST_SKIP() << "a real GPU may have them";
  const auto capability = gpu().properties.Capability.ui32;
  EXPECT_FALSE(capability.DebugTrapSupported || capability.WatchPointsSupported);
  EXPECT_NE(hsaKmtDbgRegister(gpu().node), HSAKMT_STATUS_SUCCESS);
  EXPECT_NE(hsaKmtSPMAcquire(gpu().node), HSAKMT_STATUS_SUCCESS);
}

class Memory : public GpuTest {};

TEST_F(Memory, CpuAndGpuSeeTheSameVram) {
  if (!gpu().heap(HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC))
    GTEST_SKIP() << "the CPU cannot reach this GPU's VRAM";
  const Buffer source = Buffer::vram(gpu(), kMiB), target = Buffer::vram(gpu(), kMiB);
  write_pattern(source.as(), 1);
  SdmaQueue queue(gpu());
  queue.copy(target.data(), source.data(), kMiB);
  ASSERT_TRUE(queue.finish());
  EXPECT_TRUE(has_pattern(target.as(), 1));
}

TEST_F(Memory, ReusedAddressShowsTheNewBuffer) {
  SdmaQueue queue(gpu());
  for (uint32_t round = 1; round <= 12; ++round) {
    const Buffer buffer = round % 3 == 0 ? Buffer::pinned(kPage) : Buffer::host(kPage);
    queue.fill(buffer.data(), round, kPage);
    ASSERT_TRUE(queue.finish());
    ASSERT_TRUE(all_equal(buffer.as(), round));
  }
}

TEST_F(Memory, RegisteredMemoryNeedsNoAlignment) {
  std::vector<uint32_t> heap(3000);
  const std::span part = std::span(heap).subspan(101, 2500);
  const Registration registration(part.data(), part.size_bytes());
  AqlQueue queue(gpu());
  queue.fill(registration.gpu_address(), 8, part.size_bytes());
  ASSERT_TRUE(queue.finish());
  EXPECT_TRUE(all_equal(part, 8));
  EXPECT_EQ(std::ranges::count(heap, 8), part.size());
}

// If the driver pinned the pages, the GPU would go on reading the old ones after MADV_DONTNEED.
TEST_F(Memory, RegisteredMemoryFollowsThePagesOfTheProcess) {
  const Mapping pages = Mapping::anonymous(4 * kPage);
  const std::span dwords(reinterpret_cast<uint32_t*>(pages.data()), kPage);
  const Registration registration(pages.data(), pages.size());
  const Buffer seen = Buffer::host(pages.size());
  SdmaQueue queue(gpu());
  for (uint32_t seed = 1; seed <= 3; ++seed) {
    checked(madvise(pages.data(), pages.size(), MADV_DONTNEED), "madvise");
    write_pattern(dwords, seed);
    queue.copy(seen.data(), registration.gpu_address(), pages.size());
    ASSERT_TRUE(queue.finish());
    EXPECT_TRUE(has_pattern(seen.as(), seed));
  }
}

TEST_F(Memory, VramRunsOutCleanlyAndComesBack) {
  const Gpu& victim = gpus().back();
  const size_t size = victim.vram_bytes() / 8 / kMiB * kMiB + 2 * kMiB;
  std::vector<Buffer> buffers;
  try {
    while (buffers.size() < 8)
      buffers.push_back(Buffer::vram(victim, size));
    FAIL() << "the GPU gave out more VRAM than it has";
  } catch (const KfdError& error) {
    EXPECT_EQ(error.status, HSAKMT_STATUS_NO_MEMORY);
  }
  ASSERT_GE(buffers.size(), 4);
  in_child([&] { EXPECT_THROW(Buffer::vram(victim, size), KfdError); });

  buffers.pop_back();
  const Buffer again = Buffer::vram(victim, size), seen = Buffer::host(kPage);
  SdmaQueue queue(victim);
  queue.fill(again.address(size - kPage), 5, kPage);
  queue.copy(seen.data(), again.address(size - kPage), kPage);
  ASSERT_TRUE(queue.finish());
  EXPECT_TRUE(all_equal(seen.as(), 5));
}

TEST_F(Memory, AvailableVramCountsEveryProcess) {
  if (!hsaKmtAvailableMemory)
    GTEST_SKIP() << "the thunk has no hsaKmtAvailableMemory";
  const auto available = [] {
    HSAuint64 bytes = 0;
    KFD_CHECK(hsaKmtAvailableMemory(gpu().node, &bytes));
    return bytes;
  };
  const uint64_t before = available();
  Child child([](const Channel& parent) {
    const Buffer buffer = Buffer::vram(gpu(), 64 * kMiB);
    parent.send();
    parent.receive();
  });
  child.channel().receive();
  EXPECT_NEAR(before - available(), 64 * kMiB, 8 * kMiB);
  child.kill();
  EXPECT_TRUE(eventually([&] { return available() >= before; }));
}

TEST_F(Memory, SysfsShowsEachProcess) {
  const uint64_t id = read_number(kSysfs / fmt::format("topology/nodes/{}/gpu_id", gpu().node));
  Child child([](const Channel& parent) {
    const Buffer buffer = Buffer::vram(gpu(), 6 * kMiB);
    const SdmaQueue queue(gpu(), HSA_QUEUE_SDMA, 2 * kPage);
    parent.send();
    parent.receive();
  });
  child.channel().receive();

  const std::filesystem::path process = kSysfs / "proc" / std::to_string(child.pid());
  EXPECT_TRUE(exists(process / "pasid"));
  EXPECT_EQ(read_number(process / fmt::format("vram_{}", id)), 6 * kMiB);
  EXPECT_EQ(read_number(process / "queues/0/gpuid"), id);
  EXPECT_EQ(read_number(process / "queues/0/size"), 2 * kPage);
  child.kill();
  EXPECT_TRUE(eventually([&] { return !exists(process); }));
}

class Peers : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (IsSkipped())
      return;
    const auto to_peer = [](const HsaIoLinkProperties& link) { return link.NodeTo == peer().node; };
    if (gpus().size() < 2 || std::ranges::none_of(gpu().links(), to_peer))
      GTEST_SKIP() << "there are no two GPUs with a link between them";
  }

  static const Gpu& peer() { return gpus().back(); }
};

TEST_F(Peers, DataTravelsThroughEveryGpu) {
  const Buffer source = Buffer::host(kMiB), target = Buffer::host(kMiB);
  write_pattern(source.as(), 2);
  std::vector<Buffer> stops;
  for (const Gpu& gpu : gpus()) {
    const uint64_t previous = stops.empty() ? source.address() : stops.back().address();
    if (!stops.empty())
      stops.back().map({gpu.node});
    stops.push_back(Buffer::vram(gpu, kMiB));
    SdmaQueue queue(gpu);
    queue.copy(stops.back().data(), previous, kMiB);
    if (&gpu == &peer())
      queue.copy(target.data(), stops.back().data(), kMiB);
    ASSERT_TRUE(queue.finish());
  }
  EXPECT_TRUE(has_pattern(target.as(), 2));
}

TEST_F(Peers, KernelsOfTwoGpusShareVram) {
  Buffer counter = Buffer::vram(peer(), kPage);
  counter.map({gpu().node, peer().node});
  const Buffer seen = Buffer::host(kPage);
  AqlQueue near(peer()), far(gpu());
  near.fill(counter.data(), 1000, kPage);
  ASSERT_TRUE(near.finish());
  far.dispatch("atomic_add", 64, {counter.data(), 2});
  ASSERT_TRUE(far.finish());
  near.copy(seen.data(), counter.data(), kPage);
  ASSERT_TRUE(near.finish());
  EXPECT_EQ(seen[0], 1128);
}

TEST_F(Peers, UnmappedPeerMemoryFaultsOnTheGpuThatTouchesIt) {
  in_child([] {
    const Buffer memory = Buffer::vram(gpu(), kPage);
    const FaultWatcher faults;
    SdmaQueue queue(peer());
    queue.fill(memory.data(), 1, kPage);
    const std::optional<HsaMemoryAccessFault> fault = faults.wait();
    ASSERT_TRUE(fault);
    EXPECT_EQ(+fault->NodeId, peer().node);
    EXPECT_EQ(+fault->VirtualAddress, memory.address());
  });
}

}  // namespace
}  // namespace kfdkit::test
