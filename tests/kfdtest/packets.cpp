// SPDX-License-Identifier: MIT
//
// What each packet does, on each kind of queue.
#include <hsa/hsa_ext_amd.h>

#include <algorithm>
#include <cstring>

#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {
namespace {

uint64_t gpu_clock(const Gpu& gpu) {
  HsaClockCounters counters = {};
  KFD_CHECK(hsaKmtGetClockCounters(gpu.node, &counters));
  return counters.GPUClockCounter;
}

class Sdma : public GpuTest {};

TEST_F(Sdma, CopiesThroughVramAndBack) {
  const size_t size = 5 * kMiB;
  const Buffer source = Buffer::host(size), target = Buffer::pinned(size);
  const Buffer vram = Buffer::vram(gpu(), size);
  write_pattern(source.as(), 1);

  SdmaQueue queue(gpu());
  queue.copy(vram.data(), source.data(), size);
  queue.copy(target.data(), vram.data(), size);
  ASSERT_TRUE(queue.finish());
  EXPECT_TRUE(has_pattern(target.as(), 1));
}

TEST_F(Sdma, CopiesExactlyTheBytesAskedFor) {
  const Buffer source = Buffer::host(3 * kPage), target = Buffer::host(3 * kPage);
  write_pattern(source.as(), 2);

  SdmaQueue queue(gpu());
  for (const size_t size : {1, 3, 64, 4095, 4097}) {
    std::memset(target.data(), 0, target.size());
    std::vector<char> expected(target.size());
    std::memcpy(&expected[7], &source.as<char>()[2], size);
    queue.copy(target.address(7), source.address(2), size);
    ASSERT_TRUE(queue.finish());
    EXPECT_EQ(std::memcmp(target.data(), expected.data(), expected.size()), 0) << size << " bytes";
  }
}

TEST_F(Sdma, CopiesARectangle) {
  constexpr uint32_t kRectangleOfDwords = 1 | 4 << 8 | 2 << 29;
  const Buffer source = Buffer::host(kPage), target = Buffer::host(kPage);
  write_pattern(source.as(), 3);

  // 3 x 2 x 2 dwords, from (1, 2, 0) of a volume 16 x 8 to (4, 1, 1) of a volume 32 x 4.
  const Address from = source.data(), to = target.data();
  SdmaQueue queue(gpu());
  queue.submit({kRectangleOfDwords, from.low(), from.high(), 1 | 2 << 16, 0 | 15 << 13, 127,
                to.low(), to.high(), 4 | 1 << 16, 1 | 31 << 13, 127, 2 | 1 << 16, 1});
  ASSERT_TRUE(queue.finish());

  std::vector<uint32_t> expected(target.as().size());
  for (size_t cell = 0; cell < 12; ++cell) {
    const size_t x = cell % 3, y = cell / 3 % 2, z = cell / 6;
    expected[4 + x + (1 + y) * 32 + (1 + z) * 128] = source[1 + x + (2 + y) * 16 + z * 128];
  }
  EXPECT_EQ(std::vector(target.as().begin(), target.as().end()), expected);
}

TEST_F(Sdma, FillsWritesAndFences) {
  const Buffer buffer = Buffer::host(kPage);
  SdmaQueue queue(gpu());
  queue.fill(buffer.address(4), 7, 12);
  queue.write(buffer.address(20), {8, 9, 10});
  queue.fence(buffer.address(36), 11);
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(std::vector(&buffer[0], &buffer[11]),
            (std::vector<uint32_t>{0, 7, 7, 7, 0, 8, 9, 10, 0, 11, 0}));
}

TEST_F(Sdma, AddsAcrossAllSixtyFourBits) {
  const Buffer buffer = Buffer::vram(gpu(), kPage), result = Buffer::host(kPage);
  SdmaQueue queue(gpu());
  queue.write(buffer.data(), {0, 1});
  queue.add(buffer.data(), ~uint64_t{0});
  queue.copy(result.data(), buffer.data(), sizeof(uint64_t));
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(result.as<uint64_t>()[0], 0xffffffff);
}

TEST_F(Sdma, PollHoldsTheQueue) {
  const Buffer buffer = Buffer::host(kPage);
  SdmaQueue queue(gpu());
  queue.poll(&buffer[0], 5);
  EXPECT_FALSE(queue.finish(kGlance));
  store(buffer[0], 5);
  EXPECT_TRUE(queue.finish());
}

TEST_F(Sdma, TimestampsUseTheGpuClock) {
  const Buffer buffer = Buffer::host(kPage);
  SdmaQueue queue(gpu());
  const uint64_t before = gpu_clock(gpu());
  queue.timestamp(buffer.data());
  ASSERT_TRUE(queue.finish());
  EXPECT_GE(buffer.as<uint64_t>()[0], before);
  EXPECT_LE(buffer.as<uint64_t>()[0], gpu_clock(gpu()));
}

TEST_F(Sdma, RingWrapsManyTimes) {
  const Buffer buffer = Buffer::host(kPage);
  SdmaQueue queue(gpu(), HSA_QUEUE_SDMA, kPage);
  for (uint32_t index = 0; index < buffer.as().size(); ++index)
    queue.fill(&buffer[index], 9, sizeof(uint32_t));
  ASSERT_TRUE(queue.finish());
  EXPECT_TRUE(all_equal(buffer.as(), 9));
}

TEST_F(Sdma, XgmiQueuesCopyToo) {
  if (gpu().properties.NumSdmaXgmiEngines == 0)
    GTEST_SKIP() << "the GPU has no XGMI engine";
  const Buffer source = Buffer::host(kPage), target = Buffer::host(kPage);
  write_pattern(source.as(), 4);
  SdmaQueue queue(gpu(), HSA_QUEUE_SDMA_XGMI);
  queue.copy(target.data(), source.data(), kPage);
  ASSERT_TRUE(queue.finish());
  EXPECT_TRUE(has_pattern(target.as(), 4));
}

class Pm4 : public GpuTest {};

TEST_F(Pm4, WritesAcrossManyWrapsOfTheRing) {
  const Buffer buffer = Buffer::host(kPage);
  Pm4Queue queue(gpu());
  queue.submit(Pm4Queue::packet(Pm4Queue::kNop, {1, 2, 3}));
  for (uint32_t& dword : buffer.as())
    queue.write(&dword, 6);
  ASSERT_TRUE(queue.finish());
  EXPECT_TRUE(all_equal(buffer.as(), 6));
}

TEST_F(Pm4, ReleasesDataAndTheClock) {
  const Buffer buffer = Buffer::host(kPage);
  const std::span words = buffer.as<uint64_t>();
  Pm4Queue queue(gpu());
  const uint64_t before = gpu_clock(gpu());
  queue.release(Pm4Queue::kDword, &words[0], 0x1111'1111'2222'2222);
  queue.release(Pm4Queue::kQword, &words[1], 0x1111'1111'2222'2222);
  queue.release(Pm4Queue::kClock, &words[2], 0);
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(words[0], 0x2222'2222);
  EXPECT_EQ(words[1], 0x1111'1111'2222'2222);
  EXPECT_GE(words[2], before);
  EXPECT_LE(words[2], gpu_clock(gpu()));
}

TEST_F(Pm4, WaitsForAnotherQueue) {
  const Buffer buffer = Buffer::host(kPage);
  Pm4Queue waiter(gpu());
  SdmaQueue writer(gpu());
  waiter.poll(&buffer[0], 5);
  EXPECT_FALSE(waiter.finish(kGlance));
  writer.fence(&buffer[0], 5);
  EXPECT_TRUE(waiter.finish());
}

TEST_F(Pm4, ReturnsFromAnIndirectBuffer) {
  const Buffer buffer = Buffer::host(kPage), commands = Buffer::host(kPage);
  const std::vector<uint32_t> inner = Pm4Queue::write_packet(&buffer[0], 1);
  std::ranges::copy(inner, &commands[0]);
  Pm4Queue queue(gpu());
  queue.submit(Pm4Queue::indirect_packet(commands.data(), inner.size()));
  queue.write(&buffer[1], 2);
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(buffer[0], 1);
  EXPECT_EQ(buffer[1], 2);
}

TEST_F(Pm4, DispatchesAKernel) {
  enum : uint32_t { kStart = 0x204, kProgram = 0x20c, kResources = 0x212, kUserData = 0x240 };
  constexpr uint32_t kPartialFlush = 7 | 4 << 8;
  const Buffer buffer = Buffer::host(kPage), arguments = Buffer::host(kPage);
  arguments.as<uint64_t>()[0] = buffer.address();
  arguments.as<uint64_t>()[1] = 42;

  // The kernel's user SGPRs are a scratch descriptor that it leaves unused, and its arguments.
  const Code code(gpu());
  const Kernel& kernel = code.kernel("fill");
  const Address entry = (Address(&kernel).value + kernel.entry_offset) >> 8;
  const Address kernarg = arguments.data();
  const uint32_t initiator = 1 | (kernel.wave32() ? 1 << 15 : 0);

  Pm4Queue queue(gpu());
  for (const std::vector<uint32_t>& registers :
       std::vector<std::vector<uint32_t>>{{kStart, 0, 0, 0, 64, 1, 1},
                                          {kProgram, entry.low(), entry.high()},
                                          {kResources, kernel.rsrc1, kernel.rsrc2},
                                          {kUserData, 0, 0, 0, 0, kernarg.low(), kernarg.high()}})
    queue.submit(Pm4Queue::packet(Pm4Queue::kSetShReg, registers));
  queue.submit(Pm4Queue::packet(Pm4Queue::kDispatchDirect, {3, 1, 1, initiator}));
  queue.submit(Pm4Queue::packet(Pm4Queue::kEventWrite, {kPartialFlush}));
  ASSERT_TRUE(queue.finish());
  EXPECT_TRUE(all_equal(buffer.as().first(192), 42));
  EXPECT_TRUE(all_equal(buffer.as().subspan(192), 0));
}

class Aql : public GpuTest {};

TEST_F(Aql, KernelsRunInOrderThroughVram) {
  const size_t size = 64 * kPage;
  const Buffer source = Buffer::host(size), target = Buffer::host(size);
  const Buffer vram = Buffer::vram(gpu(), size);
  write_pattern(source.as(), 5);
  AqlQueue queue(gpu());
  queue.copy(vram.data(), source.data(), size);
  queue.copy(target.data(), vram.data(), size);
  ASSERT_TRUE(queue.finish());
  EXPECT_TRUE(has_pattern(target.as(), 5));
}

TEST_F(Aql, RingWrapsManyTimes) {
  const Buffer counter = Buffer::host(kPage);
  AqlQueue queue(gpu());
  for (uint32_t index = 0; index < 5 * AqlQueue::kSlots; ++index)
    queue.dispatch("atomic_add", 1, {counter.data(), 1});
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(counter[0], 5 * AqlQueue::kSlots);
}

TEST_F(Aql, RaggedGridVisitsEachCellOnce) {
  const Buffer cells = Buffer::host(kPage);
  const Signal done(1);
  AqlQueue queue(gpu());
  auto packet = queue.make_dispatch("place", 10, {cells.data(), 10, 7});
  packet.setup = 3;
  packet.grid_size_y = 7;
  packet.grid_size_z = 5;
  packet.workgroup_size_x = 4;
  packet.workgroup_size_y = 3;
  packet.workgroup_size_z = 2;
  packet.completion_signal = done.handle();
  queue.submit(packet);
  ASSERT_TRUE(done.wait());
  EXPECT_TRUE(all_equal(cells.as().first(350), 1));
  EXPECT_TRUE(all_equal(cells.as().subspan(350), 0));
}

TEST_F(Aql, AtomicsAreAtomicAgainstTheCpu) {
  const HSA_LINKPROPERTY link = gpu().links().front().Flags;
  if (link.ui32.Override && link.ui32.NoAtomics32bit)
    GTEST_SKIP() << "the link to the CPU carries no atomics";
  const Buffer counter = Buffer::host(kPage);
  AqlQueue queue(gpu());
  queue.dispatch("atomic_add", 256, {counter.data(), 1000});
  uint32_t added = 0;
  ASSERT_TRUE(eventually([&] {
    for (int lap = 0; lap < 10000; ++lap, ++added)
      ++std::atomic_ref(counter[0]);
    return queue.finish({});
  }));
  EXPECT_EQ(counter[0], added + 256 * 1000);
}

TEST_F(Aql, BarrierAndWaitsForEverySignal) {
  const Signal first(1), second(1), done(1);
  AqlQueue queue(gpu());
  hsa_barrier_and_packet_t packet = {};
  packet.header = AqlQueue::header(HSA_PACKET_TYPE_BARRIER_AND);
  packet.dep_signal[0] = first.handle();
  packet.dep_signal[4] = second.handle();
  packet.completion_signal = done.handle();
  queue.submit(packet);
  first.value() = 0;
  EXPECT_FALSE(done.wait(0, kGlance));
  second.value() = 0;
  EXPECT_TRUE(done.wait());
}

TEST_F(Aql, BarrierOrWaitsForOneSignal) {
  const Signal first(1), second(1), done(1);
  AqlQueue queue(gpu());
  hsa_barrier_or_packet_t packet = {};
  packet.header = AqlQueue::header(HSA_PACKET_TYPE_BARRIER_OR);
  packet.dep_signal[1] = first.handle();
  packet.dep_signal[3] = second.handle();
  packet.completion_signal = done.handle();
  queue.submit(packet);
  EXPECT_FALSE(done.wait(0, kGlance));
  second.value() = 0;
  EXPECT_TRUE(done.wait());
}

TEST_F(Aql, BarrierValueComparesTheMaskedSignal) {
  if (gpu().target() != "gfx90a")
    GTEST_SKIP() << "only gfx90a's firmware is known to have this packet";
  const Signal watched(0x103), done(1);
  AqlQueue queue(gpu());
  hsa_amd_barrier_value_packet_t packet = {};
  packet.header.header = AqlQueue::header(HSA_PACKET_TYPE_VENDOR_SPECIFIC);
  packet.header.AmdFormat = HSA_AMD_PACKET_TYPE_BARRIER_VALUE;
  packet.signal = watched.handle();
  packet.mask = 0xff;
  packet.cond = HSA_SIGNAL_CONDITION_GTE;
  packet.value = 4;
  packet.completion_signal = done.handle();
  queue.submit(packet);
  EXPECT_FALSE(done.wait(0, kGlance));
  watched.value() = 4;
  EXPECT_TRUE(done.wait());
}

TEST_F(Aql, VendorPacketRunsPm4) {
  constexpr uint32_t kIndirectPm4 = 1 << 16;
  constexpr uint32_t kDwordsLeft = 10;
  const Buffer buffer = Buffer::host(kPage), commands = Buffer::host(kPage);
  const std::vector<uint32_t> inner = Pm4Queue::write_packet(buffer.data(), 77);
  std::ranges::copy(inner, &commands[0]);

  const Signal done(1);
  AqlQueue::Packet packet = {AqlQueue::header(HSA_PACKET_TYPE_VENDOR_SPECIFIC) | kIndirectPm4};
  std::ranges::copy(Pm4Queue::indirect_packet(commands.data(), inner.size()), &packet[1]);
  packet[5] = kDwordsLeft;
  packet[14] = Address(done.handle().handle).low();
  packet[15] = Address(done.handle().handle).high();
  AqlQueue queue(gpu());
  queue.submit(packet);
  ASSERT_TRUE(done.wait());
  EXPECT_EQ(buffer[0], 77);
}

TEST_F(Aql, ProfilingStampsTheSignalOnlyWhenAskedFor) {
  AqlQueue queue(gpu());
  const auto stamps = [&] {
    const Signal done(1);
    auto packet = queue.make_dispatch("empty", 1);
    packet.completion_signal = done.handle();
    queue.submit(packet);
    EXPECT_TRUE(done.wait());
    return std::pair(done.fields().start_ts, done.fields().end_ts);
  };
  EXPECT_EQ(stamps().second, 0);

  queue.fields().queue_properties |= AMD_QUEUE_PROPERTIES_ENABLE_PROFILING;
  const uint64_t before = gpu_clock(gpu());
  const auto [start, end] = stamps();
  EXPECT_LE(before, start);
  EXPECT_LT(start, end);
  EXPECT_LE(end, gpu_clock(gpu()));
}

// Answers a queue's request for scratch memory as ROCr would. The buffer descriptor is gfx9's.
Buffer grant_scratch(const Gpu& gpu, AqlQueue& queue, uint32_t bytes_per_lane) {
  constexpr uint32_t kSwizzled = 1U << 31;
  constexpr uint32_t kDwordsByLane = 0xfac | 4 << 12 | 4 << 15 | 1 << 19 | 3 << 21 | 1 << 23;
  const uint32_t waves = gpu.properties.NumShaderBanks;
  const uint32_t kib_per_wave = (bytes_per_lane * 64 + 1023) / 1024;
  Buffer memory = Buffer::vram(gpu, size_t{waves} * kib_per_wave * 1024);

  const Address base = memory.data();
  amd_queue_t& fields = queue.fields();
  std::ranges::copy(std::array<uint32_t, 4>{base.low(), base.high() | kSwizzled,
                                            static_cast<uint32_t>(memory.size()), kDwordsByLane},
                    fields.scratch_resource_descriptor);
  fields.scratch_backing_memory_location = base.value;
  fields.scratch_backing_memory_byte_size = memory.size();
  fields.scratch_wave64_lane_byte_size = bytes_per_lane;
  fields.compute_tmpring_size = waves | kib_per_wave << 12;
  queue.inactive_signal().value() = 0;
  return memory;
}

TEST_F(Aql, ScratchGrowsOnDemand) {
  constexpr int64_t kNeedsScratch = 1;
  constexpr uint32_t kItems = 2048;
  if (gpu().properties.EngineId.ui32.Major != 9)
    GTEST_SKIP() << "the test knows only gfx9's scratch descriptor";

  const Buffer results = Buffer::host(kItems * sizeof(uint32_t));
  std::optional<Buffer> scratch;
  AqlQueue queue(gpu());
  uint32_t index = 0;
  for (const auto& [kernel, asks] :
       {std::pair("small_scratch", true), {"large_scratch", true}, {"small_scratch", false}}) {
    queue.dispatch(kernel, kItems, {results.data(), ++index});
    if (asks) {
      ASSERT_TRUE(queue.inactive_signal().wait(kNeedsScratch));
      EXPECT_EQ(queue.read_index(), index - 1) << "the runtime finds the packet there";
      scratch = grant_scratch(gpu(), queue, queue.code().kernel(kernel).scratch_bytes);
    }
    ASSERT_TRUE(queue.finish());
    for (uint32_t item = 0; item < kItems; ++item)
      ASSERT_EQ(results[item], item + index) << kernel;
  }
}

}  // namespace
}  // namespace kfdkit::test
