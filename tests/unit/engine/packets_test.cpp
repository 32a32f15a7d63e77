// SPDX-License-Identifier: MIT
//
// The corners of the packet processors. tests/kfdtest covers their ordinary use.
#include <gmock/gmock.h>

#include <bit>
#include <map>
#include <numeric>
#include <random>

#include "tests/unit/engine/rig.h"

namespace kfdkit::engine {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint32_t kFree = Rig::kFree;  // It fits the low half of an address.

constexpr uint32_t kWriteData = pm4(0x37, 4);
constexpr uint32_t kToMemory = 5 << 8;
constexpr uint32_t kIndirectBuffer = pm4(0x3f, 3);
constexpr uint32_t kChain = 1 << 20;

TEST(Sdma, PacketMayWrapAndArriveInParts) {
  Rig rig(VGPU_QUEUE_SDMA);
  rig.submit(std::vector<uint32_t>(Rig::kRingBytes / 4 - 2));
  ASSERT_TRUE(rig.drains());
  rig.submit({5, kFree, 0});
  ASSERT_TRUE(rig.falls_asleep());
  EXPECT_EQ(rig.at(kFree), 0);
  rig.submit({77});
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(rig.at(kFree), 77);
}

TEST(Gfx8, SdmaPointersWrapAndCountsAreExact) {
  constexpr uint32_t kLastDwords = Rig::kRingBytes - 8;
  Rig rig(VGPU_QUEUE_SDMA);
  rig.become("rx580");
  rig.at(Rig::kTail + 4) = 0xdead;
  rig.place(Rig::kRing, std::vector<uint32_t>(Rig::kRingBytes / 4));
  rig.ring(kLastDwords);
  ASSERT_TRUE(eventually([&] { return rig.shared(Rig::kTail) == kLastDwords; }));

  rig.place(Rig::kRing + kLastDwords, {2, kFree});
  rig.place(Rig::kRing, {0, 2, 0x111, 0x222});  // the rest of a write of two dwords
  rig.place(Rig::kRing + 16, {1, 5, 0, kFree, 0, kFree + 8, 0});  // a copy of five bytes
  rig.place(Rig::kRing + 44, {11, kFree + 16, 0, 0x33, 3});       // a fill of three
  rig.ring(64);
  ASSERT_TRUE(eventually([&] { return rig.shared(Rig::kTail) == 64; }));
  EXPECT_THAT((rig.at<std::array<uint32_t, 5>>(kFree)),
              ElementsAre(0x111, 0x222, 0x111, 0x22, 0x333333));
  EXPECT_EQ(rig.at(Rig::kTail + 4), 0xdead);
}

TEST(Gfx8, AqlSlotMayHoldRawPm4AndTheDoorbellIsOneAhead) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.become("rx580");
  // The last two dwords are where an AQL packet has its completion signal.
  rig.place(Rig::kRing, {pm4(0x10, 10), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  rig.place(Rig::kRing + 44, {kWriteData, kToMemory, kFree, 0, 77});
  rig.shared<uint64_t>(Rig::kWritePointer) = 1;
  rig.ring(1);
  ASSERT_TRUE(eventually([&] { return rig.shared<uint64_t>(Rig::kTail) == 1; }));
  EXPECT_EQ(rig.at(kFree), 77);
  EXPECT_TRUE(rig.falls_asleep());
  EXPECT_EQ(rig.reports().log, "");
}

TEST(Sdma, CopyCrossesTheBorderOfAWindow) {
  Rig rig(VGPU_QUEUE_SDMA);
  rig.place(kFree, {1, 2, 3, 4});
  rig.submit({1, 15, 0, kFree, 0, Rig::kBorder - 8, 0});
  ASSERT_TRUE(rig.drains());
  EXPECT_THAT((rig.at<std::array<uint32_t, 5>>(Rig::kBorder - 8)), ElementsAre(1, 2, 3, 4, 0));
}

TEST(Sdma, LargeCopyIsExactEvenIfItOverlaps) {
  constexpr uint32_t kDwords = 300'001;
  for (const uint32_t distance : {kDwords + 1, 1000U}) {
    Rig rig(VGPU_QUEUE_SDMA, {}, 2);
    std::vector<uint32_t> data(kDwords);
    std::iota(data.begin(), data.end(), 1);
    rig.place(kFree, data);
    rig.submit({1, kDwords * 4 - 1, 0, kFree, 0, kFree + distance * 4, 0});
    ASSERT_TRUE(rig.drains());
    const uint32_t* target = &rig.at(kFree) + distance;
    EXPECT_TRUE(std::equal(data.begin(), data.end(), target));
    EXPECT_EQ(target[kDwords], 0);
  }
}

TEST(Sdma, LargeCopyReportsItsEarliestFault) {
  Rig rig(VGPU_QUEUE_SDMA, {}, 2);
  rig.submit({1, (2 << 20) - 1, 0, kFree, 0, Rig::kSize / 4, 1});
  EXPECT_THAT(rig.error(), HasSubstr("cannot write"));
  ASSERT_EQ(rig.reports().faults.size(), 1);
  EXPECT_LT(rig.reports().faults[0].address - (Rig::kBase + Rig::kSize), 64 << 10);
}

TEST(Sdma, ByteFillUsesTheLowByte) {
  Rig rig(VGPU_QUEUE_SDMA);
  rig.submit({11, kFree + 1, 0, 0x1234, 1});
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(rig.at(kFree), 0x343400);
}

// The widths are those of Linux's tonga_ and vega10_sdma_pkt_open.h, and of ROCr's largest copies.
TEST(Sdma, ByteCountsHave22BitsBeforeGfx90a) {
  constexpr uint32_t kCount = 1 << 22 | 3;
  for (const auto& [profile, moved] : std::map<std::string, uint32_t>{{"rx580", 0x333333},
                                                                      {"mi25", 0x33333333},
                                                                      {"mi50", 0x33333333},
                                                                      {"barcelo", 0x33333333}}) {
    Rig rig(VGPU_QUEUE_SDMA);
    rig.become(profile);
    rig.place(kFree, {0x33333333, 0x33333333});
    rig.submit({1, kCount, 0, kFree, 0, kFree + 8, 0, 11, kFree + 16, 0, 0x33, kCount});
    ASSERT_TRUE(rig.drains()) << profile;
    EXPECT_THAT((rig.at<std::array<uint32_t, 4>>(kFree + 8)), ElementsAre(moved, 0, moved, 0));
  }
  for (const char* profile : {"mi210", "w6800"}) {
    Rig rig(VGPU_QUEUE_SDMA);
    rig.become(profile);
    rig.submit({11, kFree, 0, 0x33, kCount});
    EXPECT_THAT(rig.error(), HasSubstr("cannot write")) << "the fill is larger than the memory";
  }
}

// tonga_sdma_pkt_open.h has the pitch in bits 29:16.
TEST(Gfx8, SdmaRectangleHasItsPitchInTheUpperHalf) {
  Rig rig(VGPU_QUEUE_SDMA);
  rig.become("rx580");
  rig.at(kFree + 64) = 7;
  rig.submit({0x401, kFree, 0, 0, 63 << 16, 0, kFree + 0x1000, 0, 0, 3 << 16, 0, 1 << 16, 0});
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(rig.at(kFree + 0x1004), 7);
}

// navi10_sdma_pkt_open.h has 13 bits for z and the depth, and vega10_sdma_pkt_open.h has 11.
TEST(Sdma, RectangleHas8192SlicesFromGfx10On) {
  constexpr uint32_t kTarget = kFree + 0x2000;
  for (const auto& [profile, slices] :
       std::map<std::string, size_t>{{"mi210", 1}, {"w6800", 2049}}) {
    Rig rig(VGPU_QUEUE_SDMA);
    rig.become(profile);
    rig.place(kFree, std::vector<uint32_t>(0x800, 0x01010101));
    rig.submit({0x401, kFree, 0, 0, 0, 0, kTarget, 0, 0, 2048, 0, 0, 2048});
    ASSERT_TRUE(rig.drains());
    const char* first = &rig.at<char>(kTarget + (slices == 1 ? 0 : 2048));
    EXPECT_EQ(std::string_view(first).size(), slices) << profile;
  }
}

TEST(Rings, TheReadPointerMovesBeforeAnInterrupt) {
  const std::vector<uint32_t> release = {pm4(0x49, 7), 0, 1 << 29 | 2 << 24, kFree, 0, 1, 0, 9};

  Rig sdma(VGPU_QUEUE_SDMA);
  sdma.submit({0, 6, 9});
  ASSERT_TRUE(eventually([&] { return !sdma.reports().interrupts.empty(); }));
  EXPECT_THAT(sdma.reports().read_pointers, ElementsAre(12));

  Rig compute(VGPU_QUEUE_PM4);
  compute.place(kFree + 0x100, release);
  compute.submit(release);
  compute.submit({kIndirectBuffer, kFree + 0x100, 0, 8});
  compute.at(kFree + 0x120) = 0x8000'0000;  // Filler, so that the interrupt is not the last packet.
  compute.submit({kIndirectBuffer, kFree + 0x100, 0, 9});
  ASSERT_TRUE(eventually([&] { return compute.reports().interrupts.size() == 3; }));
  EXPECT_THAT(compute.reports().read_pointers, ElementsAre(8, 12, 16));
}

TEST(Sdma, HdpFlushEndsAtOnce) {
  Rig rig(VGPU_QUEUE_SDMA);
  rig.submit({8, 0, 0x80000000, 0, 0, 0});
  EXPECT_TRUE(rig.drains());
}

TEST(Sdma, FaultNamesTheFirstPageThatIsMissing) {
  Rig rig(VGPU_QUEUE_SDMA);
  rig.submit({11, Rig::kSize / 2 - 64, 1, 0, 4095});
  EXPECT_THAT(rig.error(), HasSubstr("cannot write"));
  const std::vector<MemoryFault> faults = rig.reports().faults;
  ASSERT_EQ(faults.size(), 1);
  EXPECT_EQ(faults[0].address / 4096, (Rig::kBase + Rig::kSize) / 4096);
}

struct Refusal {
  const char* name;
  vgpu_queue_format format;
  std::vector<uint32_t> packet;
  const char* message;
};

void PrintTo(const Refusal& refusal, std::ostream* out) { *out << refusal.name; }

std::vector<Refusal> refusals() {
  constexpr vgpu_queue_format kSdma = VGPU_QUEUE_SDMA, kPm4 = VGPU_QUEUE_PM4;
  return {
      {"SdmaUnknownOpcode", kSdma, {0xfe}, "opcode 254"},
      {"SdmaByteSwap", kSdma, {1, 0, 1 << 16, 0, 0, 0, 0}, "swaps bytes"},
      {"SdmaLargerThanTheRing", kSdma, {2, kFree, 0, 0xfffff}, "does not fit a ring"},
      {"SdmaUnknownAtomic", kSdma, {10 | 1 << 25, kFree, 0, 0, 0, 0, 0, 0}, "atomic operation 1"},
      {"SdmaAddressTooWide", kSdma, {5, 0, 0xffff0000, 1}, "GPU address 0xffff000000000000"},
      {"Pm4Type0", kPm4, {0}, "not the header"},
      {"Pm4UnknownOpcode", kPm4, {pm4(0xee, 1), 0}, "opcode 0xee"},
      {"Pm4TooShort", kPm4, {pm4(0x37, 1), 0}, "needs 5"},
      {"Pm4WriteToARegister", kPm4, {kWriteData, 0, 0, 0, 0}, "is not memory"},
      {"Pm4RegisterOutOfRange", kPm4, {pm4(0x76, 3), 0x27f, 0, 0}, "leaves COMPUTE_"},
      {"Pm4EmptyWorkgroup", kPm4, {pm4(0x15, 4), 1, 1, 1, 1}, "a workgroup of 0x0x0"},
      {"Pm4NestedTooDeep", kPm4, {kIndirectBuffer, Rig::kRing, 0, 4}, "nest more than 2 deep"},
      {"Pm4CutOff", kPm4, {kIndirectBuffer, Rig::kRing, 0, 3}, "runs past its indirect buffer"},
  };
}

class BadPacket : public testing::TestWithParam<Refusal> {};

TEST_P(BadPacket, IsNamedAndNotConsumed) {
  Rig rig(GetParam().format);
  rig.submit(GetParam().packet);
  EXPECT_THAT(rig.error(), HasSubstr(GetParam().message));
  EXPECT_EQ(rig.tail().read_index, 0);
}

INSTANTIATE_TEST_SUITE_P(, BadPacket, testing::ValuesIn(refusals()),
                         testing::PrintToStringParamName());

// gfx1100 is in the table of targets, but has no emulation. gfx1399 is not in the table.
TEST(Rings, ATargetThatIsNotEmulatedRunsNothing) {
  for (const auto& [version, name] :
       std::map<uint32_t, std::string>{{110000, "gfx1100"}, {130909, "gfx1399"}}) {
    Rig rig(VGPU_QUEUE_PM4);
    ASSERT_TRUE(rig.falls_asleep());
    rig.change(VGPU_QUEUE_ACTIVE,
               [version = version](vgpu_queue_info& info) { info.gfx_target_version = version; });
    rig.write_dword(kFree, 1);
    EXPECT_THAT(rig.error(), HasSubstr("cannot emulate " + name));
    EXPECT_EQ(rig.at(kFree), 0);
  }
}

TEST(Rings, DoorbellBeyondTheRingIsRefused) {
  Rig rig(VGPU_QUEUE_SDMA);
  rig.ring(Rig::kRingBytes + 4);
  EXPECT_THAT(rig.error(), HasSubstr("not within one ring"));
}

TEST(Pm4, ChainedBufferReplacesItsPredecessor) {
  Rig rig(VGPU_QUEUE_PM4);
  rig.place(kFree + 0x100,
            {kIndirectBuffer, kFree + 0x200, 0, 5 | kChain, kWriteData, kToMemory, kFree, 0, 1});
  rig.place(kFree + 0x200, {kWriteData, kToMemory, kFree + 4, 0, 2});
  rig.submit({kIndirectBuffer, kFree + 0x100, 0, 9});
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(rig.at(kFree), 0);
  EXPECT_EQ(rig.at(kFree + 4), 2);
}

TEST(Pm4, EndlessChainCanBeSuspended) {
  Rig rig(VGPU_QUEUE_PM4);
  rig.place(kFree + 4,
            {kWriteData, kToMemory, kFree, 0, 1, kIndirectBuffer, kFree + 4, 0, 9 | kChain});
  rig.submit({kIndirectBuffer, kFree + 4, 0, 9});
  ASSERT_TRUE(eventually([&] { return rig.shared(kFree) == 1; }));
  rig.change(VGPU_QUEUE_SUSPENDED);
  EXPECT_TRUE(rig.falls_asleep());
}

TEST(Aql, IdleQueueSleepsInTheDriver) {
  Rig rig(VGPU_QUEUE_AQL);
  EXPECT_TRUE(rig.falls_asleep());
  rig.launch(Rig::dispatch(1));
  ASSERT_TRUE(rig.drains());
  EXPECT_TRUE(rig.falls_asleep());
  EXPECT_EQ(rig.at<uint16_t>(Rig::kRing), aql::kInvalid);
}

TEST(Aql, SlotsMayBeFilledOutOfOrder) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.at<aql::DispatchPacket>(Rig::kRing + 64) = Rig::dispatch(1);
  rig.ring(1);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(rig.shared<uint64_t>(Rig::kTail), 0);
  rig.launch(Rig::dispatch(1));  // Its doorbell goes backwards.
  EXPECT_TRUE(eventually([&] { return rig.shared<uint64_t>(Rig::kTail) == 2; }));
}

TEST(Aql, CompletionFillsTheMailboxAndInterrupts) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.at<aql::Signal>(kFree) = {1, 3, kFree + 64, 9, 0, 0, 0};
  aql::DispatchPacket packet = Rig::dispatch(1);
  packet.completion_signal = kFree;
  rig.launch(packet);
  ASSERT_TRUE(rig.falls_asleep());
  EXPECT_EQ(rig.signal_value(kFree), 2);
  EXPECT_EQ(rig.at<uint64_t>(kFree + 64), 9);
  EXPECT_THAT(rig.reports().interrupts, ElementsAre(9));
}

TEST(Aql, UserSgprsFollowTheDescriptor) {
  using Descriptor = aql::KernelDescriptor;
  isa::Dispatch seen;
  Rig rig(VGPU_QUEUE_AQL, [&](const isa::Dispatch& dispatch, const isa::Placement&) {
    seen = dispatch;
    return Progress::kFinished;
  });
  rig.at<Descriptor>(Rig::kDescriptor).entry_offset = -256;
  rig.at<Descriptor>(Rig::kDescriptor).properties =
      1 << Descriptor::kDispatchPointer | 1 << Descriptor::kQueuePointer |
      1 << Descriptor::kKernargPointer | 1 << Descriptor::kWorkgroupCountX;
  aql::DispatchPacket packet = Rig::dispatch(3);
  packet.kernarg_address = 0x7'0000'0008;
  rig.launch(packet);
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(seen.entry, Rig::kDescriptor - 256);
  EXPECT_THAT(std::vector(&seen.user_sgprs[0], &seen.user_sgprs[8]),
              ElementsAre(Rig::kRing, 0, Rig::kTail - 128, 0, 8, 7, 3, 0));
}

// As in "Preloaded Kernel Arguments" of LLVM's AMDGPU guide.
TEST(Aql, OnlyGfx90aPreloadsArgumentsAndSkipsTheKernelsFirstBlock) {
  for (const bool preloads : {true, false}) {
    isa::Dispatch seen;
    Rig rig(VGPU_QUEUE_AQL, [&](const isa::Dispatch& dispatch, const isa::Placement&) {
      seen = dispatch;
      return Progress::kFinished;
    });
    rig.become(preloads ? "mi210" : "mi50");
    auto& descriptor = rig.at<aql::KernelDescriptor>(Rig::kDescriptor);
    descriptor.properties = 1 << aql::KernelDescriptor::kKernargPointer;
    descriptor.kernarg_preload = 3 | 1 << 7;
    rig.place(kFree, {10, 11, 12, 13, 14});
    aql::DispatchPacket packet = Rig::dispatch(1);
    packet.kernarg_address = kFree;
    rig.launch(packet);
    ASSERT_TRUE(rig.drains());
    EXPECT_EQ(seen.entry, Rig::kDescriptor + (preloads ? 256 : 0));
    const std::vector<uint32_t> with = {kFree, 0, 11, 12, 13, 0}, without = {kFree, 0, 0, 0, 0, 0};
    EXPECT_EQ(std::vector(&seen.user_sgprs[0], &seen.user_sgprs[6]), preloads ? with : without);
  }
}

TEST(Aql, SingleUseScratchIsAskedForAndGivenBack) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.at<aql::KernelDescriptor>(Rig::kDescriptor).rsrc2 = 1;
  aql::DispatchPacket packet = Rig::dispatch(1);
  packet.private_segment_size = 32;
  rig.launch(packet);
  rig.launch(Rig::dispatch(1));

  const auto request = rig.signal_value(Rig::kInactiveSignal);
  ASSERT_TRUE(eventually([&] { return request == aql::kNeedScratchWave64; }));
  EXPECT_EQ(rig.tail().read_index, 0);
  rig.tail().tmpring_size = 1 | 2 << 12;
  rig.tail().properties = aql::QueueTail::kUseScratchOnce;
  request = 0;

  ASSERT_TRUE(eventually([&] { return request == aql::kScratchUsed; }));
  EXPECT_EQ(rig.tail().read_index, 1);
  std::atomic_ref(rig.tail().properties) = 0;
  EXPECT_TRUE(rig.drains());
}

TEST(Aql, ShaderErrorTakesTheRouteThatTheClientChose) {
  const Slice illegal = [](const isa::Dispatch&, const isa::Placement&) -> Progress {
    throw isa::ShaderError(isa::ShaderError::Kind::kIllegalInstruction, 8, "v_odd at 0x8");
  };
  for (const bool exceptions : {false, true}) {
    Rig rig(VGPU_QUEUE_AQL, illegal);
    rig.change(VGPU_QUEUE_ACTIVE, [&](vgpu_queue_info& info) {
      info.flags = exceptions ? VGPU_QUEUE_INFO_EXCEPTIONS : 0;
      info.save_area_address = kFree;
    });
    rig.launch(Rig::dispatch(1));
    EXPECT_THAT(rig.error(), HasSubstr("v_odd at 0x8"));
    EXPECT_EQ(rig.signal_value(Rig::kInactiveSignal), exceptions ? 0 : 1 << 30);
    EXPECT_EQ(rig.reports().exceptions, std::vector<uint32_t>(exceptions ? 1 : 0, 4));
  }
}

// Whatever a ring holds, the engine lives and the queue can be suspended or has stopped.
TEST(Rings, RandomPacketsNeverTrapTheEngine) {
  std::mt19937 random(1);
  const auto pick = [&](std::initializer_list<uint32_t> values) {
    return values.begin()[random() % values.size()];
  };
  for (int round = 0; round < 600; ++round) {
    const auto format = static_cast<vgpu_queue_format>(round % 3);
    std::array<uint32_t, 16> words = {};
    for (uint32_t& word : words)
      word = pick({0, 0, 1, kFree, Rig::kDescriptor, ~0U, 1U << random() % 32, uint32_t(random())});
    Rig rig(format);
    if (format == VGPU_QUEUE_AQL) {
      words[0] = pick({0, 2, 2, 3, 5}) | pick({1, 2, 3}) << 16;
      rig.launch(std::bit_cast<aql::DispatchPacket>(words));
    } else {
      words[0] = format == VGPU_QUEUE_PM4
                     ? pm4(pick({0x15, 0x37, 0x3c, 0x3f, 0x49, 0x76}), 1 + random() % 8)
                     : pick({1, 0x401, 2, 5, 6, 8, 10, 11, 0x20d}) | (words[0] & 0xffff0000);
      rig.submit(std::vector(words.begin(), words.end()));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    rig.change(VGPU_QUEUE_SUSPENDED);
    ASSERT_TRUE(eventually([&] { return rig.reports().asleep || !rig.reports().log.empty(); }))
        << "round " << round;
  }
}

}  // namespace
}  // namespace kfdkit::engine
