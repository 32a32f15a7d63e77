// SPDX-License-Identifier: MIT
//
// What the engine tells a developer: the packet log, the packet of a fault, what a queue waits for,
// and warnings of doorbells. tests/runs/queues.sh follows these through the driver and `kfdctl ps`.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <hsa/hsa.h>

#include <bit>

#include "tests/unit/engine/rig.h"

namespace kfdkit::engine {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

constexpr uint32_t kSpare = Rig::kFree;  // 0xffe04000
constexpr uint32_t kUnmapped = 0x1000;

struct Logged {
  const char* name;
  vgpu_queue_format format;
  std::vector<uint32_t> packet;
  const char* fields;
};

// The positions of the fields are those of ROCr's sdma_registers.h and amd_gpu_pm4.h.
std::vector<Logged> logged_packets() {
  constexpr vgpu_queue_format kSdma = VGPU_QUEUE_SDMA, kPm4 = VGPU_QUEUE_PM4;
  return {
      {"SDMA NOP", kSdma, {1 << 16, 0}, "dwords=2"},
      {"SDMA COPY_LINEAR",
       kSdma,
       {1 | 1 << 27, 7, 0, kSpare, 0, 0x10, 1, 0x20, 1},
       "bytes=8 source=0xffe04000 target=0x100000010 second_target=0x100000020 swap=0x0"},
      {"SDMA COPY_RECTANGLE",
       kSdma,
       {0x401 | 2U << 29, kSpare, 0, 1 | 2 << 16, 3 | 15 << 13, 63, 0, 1, 0, 7 << 13, 31,
        3 | 1 << 16, 0},
       "element_bytes=4 source=0xffe04000 x=1 y=2 z=3 pitch=16 slice=64 target=0x100000000 x=0 y=0 "
       "z=0 pitch=8 slice=32 width=4 height=2 depth=1 swap=0x0"},
      {"SDMA WRITE", kSdma, {2, kSpare, 0, 1, 10, 11}, "target=0xffe04000 data=0xa,0xb"},
      {"SDMA FENCE", kSdma, {5, kSpare, 0, 9}, "target=0xffe04000 data=0x9"},
      {"SDMA TRAP", kSdma, {6, 33}, "event_id=33"},
      {"SDMA POLL_REGMEM",
       kSdma,
       {8 | 1U << 31 | 4 << 28, kSpare, 0, 2, 0xff, 0},
       "memory=1 address=0xffe04000 mask=0xff function=ne reference=0x2"},
      {"SDMA ATOMIC",
       kSdma,
       {10 | 47U << 25, kSpare, 0, 1, 2, 0, 0, 0},
       "operation=47 target=0xffe04000 operand=0x200000001"},
      {"SDMA CONST_FILL",
       kSdma,
       {11 | 2U << 30, kSpare, 0, 0xab, 15},
       "bytes=16 target=0xffe04000 element=dword data=0xab"},
      {"SDMA TIMESTAMP", kSdma, {0x20d, kSpare, 0}, "target=0xffe04000"},
      {"SDMA GCR",
       kSdma,
       {0x111, 0x1000, 1 | 1U << 31, 0x2000, 1},
       "base=0x100001000 limit=0x100002000 control=0x8000"},
      {"PM4 NOP", kPm4, {pm4(0x10, 2), 0, 0}, "dwords=3"},
      {"PM4 WRITE_DATA",
       kPm4,
       {pm4(0x37, 4), 5 << 8, kSpare, 0, 7},
       "destination=memory one_address=0 target=0xffe04000 data=0x7"},
      {"PM4 WAIT_REG_MEM",
       kPm4,
       {pm4(0x3c, 6), 0x13, kSpare, 0, 0, 0xf, 4},
       "space=memory operation=0 address=0xffe04000 mask=0xf function=eq reference=0x0"},
      {"PM4 INDIRECT_BUFFER",
       kPm4,
       {pm4(0x3f, 3), kSpare, 0, 1 << 23},
       "buffer=0xffe04000 dwords=0 chain=0"},
      {"PM4 EVENT_WRITE", kPm4, {pm4(0x46, 1), 7 | 4 << 8}, "event_type=0x7 event_index=4"},
      {"PM4 RELEASE_MEM",
       kPm4,
       {pm4(0x49, 7), 0x14 | 5 << 8, 1 << 29 | 2 << 24, kSpare, 0, 3, 0, 8},
       "event_type=0x14 event_index=5 cache_actions=0x0 destination=memory stores=dword "
       "target=0xffe04000 data=0x3 interrupt=after_write event_id=8"},
      {"PM4 ACQUIRE_MEM",
       kPm4,
       {pm4(0x58, 6), 1 << 29, 2, 0, 3, 0, 0},
       "caches=0x20000000 base=0x300 bytes=0x200"},
      {"PM4 SET_SH_REG",
       kPm4,
       {pm4(0x76, 4), 0x208, 1, 2, 3},
       "NUM_THREAD_Y=0x1 NUM_THREAD_Z=0x2 0x20a=0x3"},
      {"PM4 DISPATCH_DIRECT",
       kPm4,
       {pm4(0x15, 4), 4, 5, 6, 0x20},
       "x=4 y=5 z=6 enabled=0 partial_workgroups=0 start_at_zero=0 in_work_items=1 wave32=0"},
  };
}

TEST(PacketLog, NamesEachPm4AndSdmaPacketAndItsFields) {
  for (const Logged& logged : logged_packets()) {
    Rig rig(logged.format, {}, 1, Rig::Logging::kPackets);
    rig.submit(logged.packet);
    ASSERT_TRUE(rig.drains()) << logged.name;
    EXPECT_EQ(rig.reports().log, fmt::format("pid 0, queue 0: {} at ring offset 0x0: {}\n",
                                             logged.name, logged.fields));
  }
}

TEST(PacketLog, NamesTheFieldsOfAqlPackets) {
  Rig rig(VGPU_QUEUE_AQL, {}, 1, Rig::Logging::kPackets);
  aql::DispatchPacket dispatch = Rig::dispatch(2);
  dispatch.header |= 1 << HSA_PACKET_HEADER_BARRIER |
                     HSA_FENCE_SCOPE_AGENT << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
  rig.launch(dispatch);
  hsa_barrier_or_packet_t barrier = {};
  barrier.header = HSA_PACKET_TYPE_BARRIER_OR;
  barrier.dep_signal[1].handle = kSpare;
  rig.launch(std::bit_cast<aql::DispatchPacket>(barrier));
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(rig.reports().log,
            "pid 0, queue 0: AQL KERNEL_DISPATCH at ring offset 0x0 (index 0): dimensions=1 "
            "grid=128x1x1 workgroup=64x1x1 private_bytes=0 group_bytes=0 kernel_object=0xffe03000 "
            "kernarg=0x0 barrier=1 acquire=agent release=system completion_signal=0x0\n"
            "pid 0, queue 0: AQL BARRIER_OR at ring offset 0x40 (index 1): "
            "signals=0x0,0xffe04000,0x0,0x0,0x0 barrier=0 acquire=none release=none "
            "completion_signal=0x0\n");
}

TEST(Faults, NameAPacketInNestedIndirectBuffers) {
  Rig rig(VGPU_QUEUE_PM4);
  rig.place(kSpare, {pm4(0x3f, 3), kSpare + 0x100, 0, 7});
  rig.place(kSpare + 0x100, {pm4(0x10, 1), 0, pm4(0x37, 4), 5 << 8, kUnmapped, 0, 1});
  rig.submit({pm4(0x10, 2), 0, 0, pm4(0x3f, 3), kSpare, 0, 4});
  EXPECT_THAT(rig.error(),
              HasSubstr("; packet: PM4 WRITE_DATA at offset 0x8 of the indirect buffer at "
                        "0xffe04100, from the indirect buffer at 0xffe04000, from ring offset 0xc: "
                        "destination=memory one_address=0 target=0x1000 "));
}

TEST(Faults, NameAnIndirectBufferThatAnAqlPacketCannotRead) {
  Rig rig(VGPU_QUEUE_AQL);
  const aql::IndirectPm4Packet packet = {
      aql::kIndirectPm4 << 16, {pm4(0x3f, 3), kUnmapped, 0, 4}, {}, 0};
  rig.launch(std::bit_cast<aql::DispatchPacket>(packet));
  EXPECT_THAT(rig.error(), EndsWith("; packet: PM4 packet at offset 0x0 of the indirect buffer at "
                                    "0x1000, from ring offset 0x0 (index 0)\n"));
}

TEST(Faults, BlameTheCompletionSignalOnItsOwnPacket) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.launch(Rig::dispatch(1));
  rig.launch(std::bit_cast<aql::DispatchPacket>(
      aql::BarrierPacket{aql::kBarrierAnd, {}, 0, Rig::kBase + Rig::kSize - 16}));
  EXPECT_THAT(rig.error(), HasSubstr("packet: AQL BARRIER_AND at ring offset 0x40 (index 1)"));
}

TEST(Faults, OfACopyOrFillNameTheFirstBadByte) {
  constexpr uint32_t kEndLow = Rig::kSize / 2;
  for (const std::vector<uint32_t>& packet :
       std::vector<std::vector<uint32_t>>{{1, 1023, 0, kSpare, 0, kEndLow - 64, 1},
                                          {1, 1023, 0, kEndLow - 64, 1, kSpare, 0},
                                          {11, kEndLow - 64, 1, 0, 255}}) {
    Rig rig(VGPU_QUEUE_SDMA);
    rig.submit(packet);
    EXPECT_THAT(rig.error(), HasSubstr("GPU address 0x100200000; the address is 0 bytes past the "
                                       "end of the allocation of 4194304 bytes at 0xffe00000"));
  }
}

TEST(Reports, FollowAPolledValueAndEndWithTheWait) {
  Rig rig(VGPU_QUEUE_SDMA);
  rig.submit({8 | 1U << 31 | 3 << 28, kSpare, 0, 2, ~0U, 0});
  ASSERT_TRUE(eventually([&] { return rig.reports().activity.kind == VGPU_ACTIVITY_MEMORY; }));
  EXPECT_EQ(rig.reports().activity.address, kSpare);
  rig.shared(kSpare) = 1;
  ASSERT_TRUE(eventually([&] { return rig.reports().activity.value == 1; }));
  rig.shared(kSpare) = 2;
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(rig.reports().activity, Activity());
}

TEST(Reports, NameAKernelUntilItEnds) {
  std::atomic<bool> finish = false;
  Rig rig(VGPU_QUEUE_AQL,
          [&](auto&&...) { return finish ? Progress::kFinished : Progress::kWaiting; });
  rig.launch(Rig::dispatch(1));
  ASSERT_TRUE(eventually([&] { return rig.reports().activity.kind == VGPU_ACTIVITY_KERNEL; }));
  EXPECT_THAT(rig.reports().activity.text, HasSubstr("KERNEL_DISPATCH at ring offset 0x0"));
  finish = true;
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(rig.reports().activity, Activity());
}

TEST(Doorbells, AnIdleQueueLooksEverMoreRarelyAndSaysNothing) {
  Rig rig(VGPU_QUEUE_SDMA);
  ASSERT_TRUE(rig.pass_time(12));
  EXPECT_GT(rig.reports().timeout_ms, 600'000);
  EXPECT_EQ(rig.reports().log, "");
}

TEST(Doorbells, AWritePointerThatIsBrieflyAheadIsNoMistake) {
  Rig rig(VGPU_QUEUE_SDMA);
  for (int round = 1; round <= 3; ++round) {
    rig.at(Rig::kRing + 4 * (round - 1)) = 0;
    rig.shared<uint64_t>(Rig::kWritePointer) = 4 * round;
    ASSERT_TRUE(rig.pass_time(1));
    rig.ring(4 * uint64_t{1} * round);
  }
  ASSERT_TRUE(rig.pass_time(5));
  EXPECT_EQ(rig.reports().log, "");
}

// HSA lets a producer reserve a slot long before it fills it.
TEST(Doorbells, AnAqlSlotIsOverdueOnlyOnceItsHeaderIsValid) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.shared<uint64_t>(Rig::kWritePointer) = 1;
  ASSERT_TRUE(rig.pass_time(5));
  EXPECT_EQ(rig.reports().log, "");
  rig.shared(Rig::kRing) = aql::kBarrierAnd;
  ASSERT_TRUE(rig.pass_time(5));
  EXPECT_EQ(rig.reports().log,
            "pid 0, queue 0: warning: the write pointer is 1, but the doorbell was never rung\n");
  EXPECT_EQ(rig.shared<uint64_t>(Rig::kTail), 0) << "looking must not run the packet";
}

TEST(Doorbells, ThatWrapOnGfx8AreComparedWithinTheRing) {
  constexpr uint32_t kNearEnd = Rig::kRingBytes - 8;
  Rig rig(VGPU_QUEUE_SDMA);
  rig.become("rx580");
  rig.place(Rig::kRing, std::vector<uint32_t>(Rig::kRingBytes / 4));
  rig.ring(64);
  ASSERT_TRUE(eventually([&] { return rig.shared(Rig::kTail) == 64; }));
  rig.ring(kNearEnd, 8);  // The next submission has already moved the write pointer.
  ASSERT_TRUE(eventually([&] { return rig.shared(Rig::kTail) == kNearEnd; }));
  rig.ring(8);
  ASSERT_TRUE(rig.pass_time(5));
  EXPECT_EQ(rig.reports().log, "");
  rig.ring(16, 8);
  ASSERT_TRUE(rig.pass_time(5));
  EXPECT_THAT(rig.reports().log, HasSubstr("store the write pointer before the doorbell"));
}

}  // namespace
}  // namespace kfdkit::engine
