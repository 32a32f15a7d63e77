// SPDX-License-Identifier: MIT
//
// Unloading queues and loading them again. Once Rig::unload() has returned, the engine has
// destroyed all that it held for the queue, so these tests see only what the progress and the save
// area keep.
#include <gmock/gmock.h>
#include <kfdkit/gpu_profiles.h>

#include <bit>
#include <random>

#include "tests/kfdtest/support/relay.h"
#include "tests/unit/engine/rig.h"
#include "tests/unit/isa/toolchain.h"
#include "tools/isa-survey/code_object.h"

namespace kfdkit::engine {
namespace {

namespace relay = kfdkit::test::relay;
using testing::HasSubstr;

constexpr uint32_t kWord = Rig::kFree;

void unload_and_resume(Rig& rig) {
  ASSERT_TRUE(rig.unload());
  rig.resume();
}

// Gives the engine time to run on.
void let_it_run() { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }

// The GPU clock, which is CLOCK_BOOTTIME at 100 MHz, read in the middle of a pause.
uint64_t ticks_during_a_pause() {
  timespec now = {};
  let_it_run();
  clock_gettime(CLOCK_BOOTTIME, &now);
  let_it_run();
  return now.tv_sec * 100'000'000 + now.tv_nsec / 10;
}

TEST(Unloading, RingsGoOnFromTheirReadPointer) {
  // Together, the packets wrap the ring. Running one of them twice would show.
  for (const vgpu_queue_format format : {VGPU_QUEUE_SDMA, VGPU_QUEUE_PM4}) {
    Rig rig(format);
    for (uint32_t round = 1; round <= 100; ++round) {
      if (format == VGPU_QUEUE_SDMA)
        rig.submit({10 | 15 << 25, kWord, 0, 1, 0, 0, 0, 0});
      else
        rig.write_dword(kWord + 4 * round, round);
      ASSERT_TRUE(rig.drains());
      rig.at(kWord + 4 * round) = 0;
      unload_and_resume(rig);
    }
    ASSERT_TRUE(rig.falls_asleep());
    EXPECT_EQ(rig.at(kWord), format == VGPU_QUEUE_SDMA ? 100 : 0);
    EXPECT_THAT(std::span(&rig.at(kWord + 4), 100), testing::Each(0)) << "a packet ran again";
    EXPECT_EQ(rig.reports().log, "");
  }
}

TEST(Unloading, AnOverlappingCopyRepeatsNoRow) {
  // Row y + 1 is copied to row y, for all rows. Repeating a row would move its data twice.
  constexpr uint32_t kRows = 0x4000;
  Rig rig(VGPU_QUEUE_SDMA);
  const std::span rows(&rig.at(kWord), kRows + 1);
  std::iota(rows.begin(), rows.end(), 0);
  rig.unload_at_status_read(kRows / 2);
  rig.submit({0x401 | 2U << 29, kWord + 4, 0, 0, 0, 0, kWord, 0, 0, 0, 0, (kRows - 1) << 16, 0});
  ASSERT_TRUE(rig.is_unloaded());
  EXPECT_EQ(rows[0], 1);
  EXPECT_EQ(rows[kRows - 1], kRows - 1);
  rig.resume();
  ASSERT_TRUE(rig.drains());
  for (uint32_t row = 0; row < kRows; ++row)
    ASSERT_EQ(rows[row], row + 1);
}

TEST(Unloading, Pm4KeepsItsRegistersAndItsPlaceInNestedBuffers) {
  constexpr uint32_t kOuter = kWord + 0x100, kInner = kWord + 0x200;
  std::atomic<uint32_t> items = 0;
  Rig rig(VGPU_QUEUE_PM4, [&](const isa::Dispatch&, const isa::Placement& placement) {
    items += placement.size[0];
    return Progress::kFinished;
  });
  // The outer buffer interrupts, calls the inner one, and dispatches. The inner one waits.
  rig.place(kOuter, {pm4(0x49, 7), 0, 2 << 24, 0, 0, 0, 0, 9, pm4(0x3f, 3), kInner, 0, 7,
                     pm4(0x15, 4), 2, 1, 1, 1});
  rig.place(kInner, {pm4(0x3c, 6), 0x13, kWord, 0, 1, ~0U, 4});
  rig.submit({pm4(0x76, 4), 0x207, 33, 1, 1});
  rig.submit({pm4(0x3f, 3), kOuter, 0, 17});
  ASSERT_TRUE(rig.drains()) << "the interrupt releases the ring's packet";
  ASSERT_TRUE(rig.polls());
  rig.place(Rig::kRing, std::vector<uint32_t>(9));
  unload_and_resume(rig);

  rig.shared(kWord) = 1;
  rig.write_dword(kWord + 4, 5);
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(items, 2 * 33);
  EXPECT_EQ(rig.at(kWord + 4), 5);
  EXPECT_EQ(rig.reports().interrupts.size(), 1);
}

TEST(Unloading, ABarrierRemembersTheSignalsThatItSawAtZero) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.signal_value(kWord + 64) = 1;
  rig.launch(std::bit_cast<aql::DispatchPacket>(
      aql::BarrierPacket{aql::kBarrierAnd, {kWord, kWord + 64}, 0, 0}));
  ASSERT_TRUE(rig.polls());
  ASSERT_TRUE(rig.unload());
  rig.signal_value(kWord) = 1;
  rig.signal_value(kWord + 64) = 0;
  rig.resume();
  EXPECT_TRUE(rig.drains());
}

TEST(Unloading, ARequestForScratchIsNotRepeated) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.at<aql::Signal>(Rig::kInactiveSignal).mailbox = kWord;
  rig.at<aql::KernelDescriptor>(Rig::kDescriptor).rsrc2 = 1;
  aql::DispatchPacket packet = Rig::dispatch(1);
  packet.private_segment_size = 16;
  rig.launch(packet);
  ASSERT_TRUE(eventually([&] { return !rig.reports().interrupts.empty(); }));
  unload_and_resume(rig);
  ASSERT_TRUE(rig.polls());
  rig.tail().tmpring_size = 1 | 1 << 12;
  rig.signal_value(Rig::kInactiveSignal) = 0;
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(rig.reports().interrupts.size(), 1);
}

TEST(Unloading, AQueueGoesOnWaitingForItsScratchToBeReleased) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.at<aql::Signal>(Rig::kInactiveSignal).mailbox = kWord;
  rig.at<aql::KernelDescriptor>(Rig::kDescriptor).rsrc2 = 1;
  rig.tail().tmpring_size = 1 | 1 << 12;
  rig.tail().properties = aql::QueueTail::kUseScratchOnce;
  rig.launch(Rig::dispatch(1));
  ASSERT_TRUE(eventually([&] { return !rig.reports().interrupts.empty(); }));
  ASSERT_TRUE(rig.unload());
  rig.launch(Rig::dispatch(1));
  rig.resume();
  ASSERT_TRUE(rig.polls());
  EXPECT_EQ(rig.shared<uint64_t>(Rig::kTail), 1);
  rig.shared(Rig::kTail + offsetof(aql::QueueTail, properties)) = 0;
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(rig.reports().interrupts.size(), 1);
}

TEST(Unloading, ASlotOfRawPm4RepeatsNoPacket) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.become("rx580");
  rig.place(Rig::kRing, {pm4(0x10, 3), 0, 0, 0, pm4(0x37, 4), 5 << 8, kWord + 4, 0, 7, pm4(0x3c, 6),
                         0x13, kWord, 0, 1, ~0U, 4});
  rig.shared<uint64_t>(Rig::kWritePointer) = 1;
  rig.ring(1);
  ASSERT_TRUE(eventually([&] { return rig.shared(kWord + 4) == 7; }));
  ASSERT_TRUE(rig.unload());
  rig.at(kWord + 4) = 0;
  rig.at(kWord) = 1;
  rig.resume();
  ASSERT_TRUE(eventually([&] { return rig.shared<uint64_t>(Rig::kTail) == 1; }));
  EXPECT_EQ(rig.at(kWord + 4), 0);
}

TEST(Unloading, AProfiledPacketKeepsItsStartTime) {
  constexpr uint64_t kCompletion = kWord + 64;
  Rig rig(VGPU_QUEUE_AQL);
  rig.tail().properties = aql::QueueTail::kProfiling;
  rig.signal_value(kWord) = 1;
  const uint64_t before = ticks_during_a_pause();
  rig.launch(std::bit_cast<aql::DispatchPacket>(
      aql::BarrierPacket{aql::kBarrierOr, {kWord}, 0, kCompletion}));
  ASSERT_TRUE(rig.polls());
  ASSERT_TRUE(rig.unload());
  const uint64_t unloaded = ticks_during_a_pause();
  rig.signal_value(kWord) = 0;
  rig.resume();
  ASSERT_TRUE(rig.drains());
  const aql::Signal& signal = rig.at<aql::Signal>(kCompletion);
  EXPECT_GT(signal.start_time, before);
  EXPECT_LT(signal.start_time, unloaded);
  EXPECT_GT(signal.end_time, unloaded);
}

// Workgroup 0 waits at a GWS barrier for workgroup 1, which waits for a gate in memory. If the
// unload lost the barrier's round or the wave's ticket, workgroup 0 would pass the closed gate.
TEST(Unloading, AWaveKeepsItsAgprsAndItsPlaceAtAGwsBarrier) {
  constexpr uint32_t kGate = kWord, kArrived = kWord + 4, kResults = kWord + 0x100;
  constexpr uint32_t kCode = kWord + 0x1000;
  Rig rig(VGPU_QUEUE_AQL, ShaderConfig{isa::make_core, 1});
  rig.change(VGPU_QUEUE_ACTIVE, [](vgpu_queue_info& info) { info.flags |= VGPU_QUEUE_INFO_GWS; });
  rig.place(kCode, isa::test::assemble({"gfx90a"}, R"(
      v_lshl_add_u32 v0, s2, 6, v0
      v_accvgpr_write_b32 a3, v0
      v_mov_b32 v2, 1
      v_mov_b32 v4, 0
      s_mov_b32 m0, 0
      s_cmp_eq_u32 s2, 0
      s_cbranch_scc0 gate
      ds_gws_init v4 gds
      ds_gws_barrier v2 gds  ; Passes at once, and begins a round for two waves.
      global_store_dword v4, v2, s[0:1] offset:4
      s_branch meet
    gate:
      s_load_dword s3, s[0:1], 0 glc
      s_waitcnt lgkmcnt(0)
      s_cmp_eq_u32 s3, 0
      s_cbranch_scc1 gate
    meet:
      ds_gws_barrier v2 gds
      s_load_dword s3, s[0:1], 0 glc
      s_waitcnt lgkmcnt(0)
      v_accvgpr_read_b32 v1, a3
      v_add_u32 v1, s3, v1
      v_lshlrev_b32 v0, 2, v0
      global_store_dword v0, v1, s[0:1] offset:0x100
      s_endpgm)"));
  auto& descriptor = rig.at<aql::KernelDescriptor>(Rig::kDescriptor);
  descriptor.entry_offset = kCode - Rig::kDescriptor;
  descriptor.rsrc1 = 1 | 1 << 6;       // 16 vector registers and 16 SGPRs.
  descriptor.rsrc2 = 2 << 1 | 1 << 7;  // Two user SGPRs, and then the workgroup's id.
  descriptor.rsrc3 = 1;                // The AGPRs begin after 8 VGPRs.
  descriptor.properties = 1 << aql::KernelDescriptor::kKernargPointer;
  aql::DispatchPacket packet = Rig::dispatch(2);
  packet.kernarg_address = kGate;
  rig.launch(packet);
  ASSERT_TRUE(eventually([&] { return rig.shared(kArrived) == 1; })) << rig.reports().log;
  ASSERT_TRUE(rig.polls());
  unload_and_resume(rig);
  ASSERT_TRUE(rig.polls());

  rig.shared(kGate) = 1000;
  ASSERT_TRUE(rig.drains()) << rig.reports().log;
  for (uint32_t item = 0; item < 128; ++item)
    ASSERT_EQ(rig.at(kResults + 4 * item), 1000 + item);
}

TEST(Unloading, AFailedQueueStaysStopped) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.launch(Rig::dispatch(1, 2000));
  const std::string error = rig.error();
  ASSERT_THAT(error, HasSubstr("2000x1x1"));
  rig.at<aql::DispatchPacket>(Rig::kRing) = Rig::dispatch(1);
  unload_and_resume(rig);
  ASSERT_TRUE(rig.falls_asleep());
  EXPECT_EQ(rig.tail().read_index, 0);
  EXPECT_EQ(rig.reports().log, error);
}

TEST(Unloading, ProgressOfAnotherVersionIsRefused) {
  Rig rig(VGPU_QUEUE_AQL);
  ASSERT_TRUE(rig.falls_asleep());
  ASSERT_TRUE(rig.unload());
  rig.edit_saved([](vgpu_queue_saved& saved) { saved.progress[0] = 99; });
  rig.resume();
  EXPECT_THAT(rig.error(), HasSubstr("saved in version 99"));
}

// A client overwrites a packet while its queue is unloaded.
class ReplacedPacket : public testing::Test {
 protected:
  static constexpr uint32_t kWritten = kWord + 4;
  static constexpr uint32_t kBuffer = kWord + 0x100;
  static constexpr uint32_t kCompletion = kWord + 0x200;
  static constexpr uint32_t kNeverZero = kWord + 0x240;
  static constexpr uint32_t kRunsPm4 = aql::kVendor | aql::kIndirectPm4 << 16;

  static Progress endless(const isa::Dispatch&, const isa::Placement&) {
    return Progress::kRunning;
  }

  // Unloads the queue in its wait, and expects it to refuse `dwords` at `address`.
  static void expect_refusal(Rig& rig, uint64_t address, const std::vector<uint32_t>& dwords) {
    ASSERT_TRUE(rig.polls());
    ASSERT_TRUE(rig.unload());
    const uint64_t read_pointer = rig.tail().read_index;
    rig.place(address, dwords);
    rig.shared(kWord) = 1;
    rig.resume();
    EXPECT_THAT(rig.error(), HasSubstr("the packet has changed since it was preempted"));
    EXPECT_EQ(rig.tail().read_index, read_pointer);
    EXPECT_EQ(rig.at(kWritten), 0);
  }

  const std::vector<uint32_t> write_ = {pm4(0x37, 4), 5 << 8, kWritten, 0, 7};
  const std::vector<uint32_t> wait_ = {pm4(0x3c, 6), 0x13, kWord, 0, 1, ~0U, 4};
  const std::vector<uint32_t> shape_ = {pm4(0x76, 4), 0x207, 64, 1, 1};
  const std::vector<uint32_t> dispatch_ = {pm4(0x15, 4), 1, 1, 1, 1};
  const std::vector<uint32_t> empty_barrier_ = {aql::kBarrierAnd, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
};

TEST_F(ReplacedPacket, DoesNotInheritAPlaceInAPm4Buffer) {
  const std::vector<uint32_t> other_buffer = {kRunsPm4, pm4(0x3f, 3), kBuffer + 0x80, 0, 0};
  for (const auto& replacement : {empty_barrier_, other_buffer}) {
    Rig rig(VGPU_QUEUE_AQL);
    rig.place(kBuffer, wait_);
    rig.place(kBuffer + 28, write_);
    rig.place(Rig::kRing, {kRunsPm4, pm4(0x3f, 3), kBuffer, 0, 12});
    rig.ring(0);
    expect_refusal(rig, Rig::kRing, replacement);
  }
}

TEST_F(ReplacedPacket, DoesNotInheritTheSignalsThatABarrierSaw) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.signal_value(kNeverZero) = 1;
  rig.place(Rig::kRing, {aql::kBarrierAnd, 0, kCompletion, 0, kNeverZero, 0});
  rig.ring(0);
  expect_refusal(rig, Rig::kRing, {aql::kBarrierAnd, 0, kNeverZero, 0, 0, 0});
}

TEST_F(ReplacedPacket, DoesNotInheritAPlaceInASlot) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.become("rx580");
  rig.place(Rig::kRing, {pm4(0x10, 8)});
  rig.place(Rig::kRing + 36, wait_);
  rig.shared<uint64_t>(Rig::kWritePointer) = 1;
  rig.ring(1);
  expect_refusal(rig, Rig::kRing, empty_barrier_);
}

TEST_F(ReplacedPacket, DoesNotWaitInPlaceOfADispatch) {
  Rig rig(VGPU_QUEUE_AQL, endless);
  rig.signal_value(kNeverZero) = 1;
  rig.launch(Rig::dispatch(1));
  expect_refusal(rig, Rig::kRing, {aql::kBarrierAnd, 0, kNeverZero, 0, 0, 0, 0, 0, 0, 0});
}

TEST_F(ReplacedPacket, DoesNotRunInPlaceOfADispatchInAPm4Ring) {
  const std::vector<uint32_t> disabled = {pm4(0x15, 4), 1, 1, 1, 0};
  for (const auto& replacement : {write_, wait_, disabled}) {
    Rig rig(VGPU_QUEUE_PM4, endless);
    rig.submit(shape_);
    rig.submit(dispatch_);
    expect_refusal(rig, Rig::kRing + 20, replacement);
  }
}

TEST_F(ReplacedPacket, DoesNotRunInPlaceOfADispatchInAPm4Buffer) {
  Rig rig(VGPU_QUEUE_PM4, endless);
  rig.place(kBuffer, dispatch_);
  rig.submit(shape_);
  rig.submit({pm4(0x3f, 3), kBuffer, 0, 5});
  expect_refusal(rig, kBuffer, write_);
}

TEST_F(ReplacedPacket, DoesNotInheritThePartsOfACopy) {
  const std::vector<uint32_t> fence = {5, kWritten, 0, 7};
  const std::vector<uint32_t> other_source = {0x401, kBuffer + 4};
  for (const auto& replacement : {fence, other_source}) {
    Rig rig(VGPU_QUEUE_SDMA);
    rig.unload_at_status_read(0x2000);
    rig.submit({0x401, kBuffer, 0, 0, 0, 0, kBuffer, 0, 0, 0, 0, 0x3fff << 16, 0});
    ASSERT_TRUE(rig.is_unloaded());
    rig.place(Rig::kRing, replacement);
    rig.resume();
    EXPECT_THAT(rig.error(), HasSubstr("the packet has changed since it was preempted"));
    EXPECT_EQ(rig.at(kWritten), 0);
  }
}

TEST_F(ReplacedPacket, RunsWithItsOwnStartTimeIfTheOldOneHadDoneNothing) {
  Rig rig(VGPU_QUEUE_AQL);
  rig.tail().properties = aql::QueueTail::kProfiling;
  rig.signal_value(kNeverZero) = 1;
  rig.launch(std::bit_cast<aql::DispatchPacket>(
      aql::BarrierPacket{aql::kBarrierOr, {kNeverZero}, 0, kCompletion}));
  ASSERT_TRUE(rig.polls());
  ASSERT_TRUE(rig.unload());
  const uint64_t unloaded = ticks_during_a_pause();
  rig.place(Rig::kRing, empty_barrier_);
  rig.resume();
  ASSERT_TRUE(rig.drains());
  EXPECT_GT(rig.at<aql::Signal>(kCompletion).start_time, unloaded);
}

// Threads claim short workgroups in ranges, so an unloaded grid has gaps that must not be lost.
TEST(Unloading, EachOfManyShortWorkgroupsRunsOnce) {
  constexpr uint32_t kWorkgroups = 100'003;
  std::vector<std::atomic<int>> runs(kWorkgroups);
  Rig rig(
      VGPU_QUEUE_AQL,
      [&](const isa::Dispatch&, const isa::Placement& placement) {
        ++runs.at(placement.id[0]);
        return Progress::kFinished;
      },
      3);
  rig.unload_at_status_read(5000);
  rig.launch(Rig::dispatch(kWorkgroups));
  for (int round = 0; round < 10; ++round) {
    ASSERT_TRUE(rig.is_unloaded());
    ASSERT_EQ(rig.tail().read_index, 0);
    if (round != 9)
      rig.unload_at_status_read(round % 2 == 0 ? 10 : 5000);
    rig.resume();
  }
  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), kWorkgroups);
}

// The kernel of relay.cl on the real shader core, with scratch for fewer workgroups than it has.
class Relay {
 public:
  static constexpr uint32_t kWorkgroups = 14;
  static constexpr uint32_t kResident = 4;
  static constexpr uint64_t kGate = Rig::kFree;
  static constexpr uint64_t kArguments = kGate + 0x100;
  static constexpr uint64_t kResults = kGate + 0x1000;
  static constexpr uint64_t kImage = kGate + 0x10000;
  static constexpr uint64_t kScratch = kGate + 0x20000;

  Relay(const kfdkit_gpu_profile& gpu, size_t threads)
      : rig(VGPU_QUEUE_AQL, ShaderConfig{isa::make_core, threads}) {
    const kfdkit_target& target = *kfdkit_find_target(gpu.gfx_target_version);
    rig.become(gpu.name);
    waves = relay::kItems / target.cu->wave_size;
    rig.tail().tmpring_size = kResident * waves | 2 << 12;
    rig.tail().scratch_location = kScratch;
    rig.tail().scratch_descriptor = relay::scratch_descriptor(
        kScratch, 1 << 20, has_isa_trait(target, KFDKIT_ISA_BUFFER_OOB_SELECT));
    rig.at<std::array<uint64_t, 2>>(kArguments) = {kGate, kResults};

    aql::DispatchPacket packet = Rig::dispatch(kWorkgroups, relay::kItems);
    packet.kernel_object = load_kernel(target);
    packet.group_segment_size = rig.at(packet.kernel_object);
    packet.private_segment_size = rig.at(packet.kernel_object + 4);
    EXPECT_NE(packet.group_segment_size, 0);
    EXPECT_NE(packet.private_segment_size, 0);
    packet.kernarg_address = kArguments;
    rig.shared<uint64_t>(Rig::kWritePointer) = 1;  // A 32-bit doorbell does not count packets.
    rig.launch(packet);
  }

  // Leaves the queue unloaded, with as many workgroups saved as can be resident.
  bool unload_when_full() {
    return eventually([&] {
      rig.resume();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      return rig.unload() && stack().size() > kResident * waves;
    });
  }
  bool finish() {
    rig.shared(kGate) = kWorkgroups + relay::kLaps;
    rig.resume();
    return rig.drains();
  }
  std::vector<uint32_t> results() const {
    return {&rig.at(kResults), &rig.at(kResults) + kWorkgroups * relay::kItems};
  }

  // These find the waves through the save area's header, as a debugger does.
  std::span<uint32_t> stack() const { return {&rig.at(Rig::kSaveArea + header(0)), header(1) / 4}; }
  std::span<uint32_t> records() const {
    return {&rig.at(Rig::kSaveArea + header(2) - header(3)), header(3) / 4};
  }

  Rig rig;
  uint32_t waves = 0;  // In each workgroup.

 private:
  uint32_t header(size_t word) const { return rig.at(Rig::kSaveArea + 4 * word); }

  // Returns the address of the kernel's descriptor.
  uint64_t load_kernel(const kfdkit_target& target) const {
    const std::string path = fmt::format(RELAY_FOLDER "/relay-{}-{}.hsaco", target.name, getpid());
    if (std::system(fmt::format(COMPILE_RELAY " -mcpu={} -o '{}'", target.name, path).c_str()) != 0)
      throw std::runtime_error("cannot compile relay.cl");
    const Mapping file = isa::map_file(path);
    std::filesystem::remove(path);
    const auto objects = isa::CodeObject::find_all({file.data(), file.size()});
    const isa::CodeObject& object = objects.at(0);
    std::ranges::copy(object.image(), &rig.at<std::byte>(kImage));
    for (const auto& symbol : object.symbols()) {
      if (symbol.name == "relay.kd")
        return kImage + symbol.address;
    }
    throw std::runtime_error("relay.cl has no kernel");
  }
};

class PreemptedGrid : public testing::TestWithParam<size_t> {};

TEST_P(PreemptedGrid, GivesTheSameResult) {
  for (const size_t threads : {1, 3}) {
    Relay grid(kfdkit_gpu_profiles[GetParam()], threads);
    // While the gate is this low, the grid cannot finish.
    for (uint32_t gate = 0; gate < Relay::kWorkgroups - Relay::kResident; ++gate) {
      grid.rig.shared(Relay::kGate) = gate;
      ASSERT_TRUE(grid.unload_when_full()) << grid.rig.reports().log;
    }
    ASSERT_TRUE(grid.finish()) << grid.rig.reports().log;
    EXPECT_EQ(grid.results(), relay::expected(Relay::kWorkgroups));
  }
}

INSTANTIATE_TEST_SUITE_P(, PreemptedGrid, testing::Range<size_t>(0, std::size(kfdkit_gpu_profiles)),
                         [](const auto& info) { return kfdkit_gpu_profiles[info.param].name; });

// Offsets from the end of the records on gfx90a, in words. The highest record is that of a first
// wave: below a gap of 16 words it has the LDS, then the trap temporaries and hardware registers.
constexpr size_t kLdsFromTop = 16 + 256;
constexpr size_t kTtmpsFromTop = kLdsFromTop + 16;
constexpr size_t kHardwareFromTop = kTtmpsFromTop + 16;

struct Damage {
  const char* name;
  void (*edit)(std::span<uint32_t> stack, uint32_t* top);
  const char* message;
};

void PrintTo(const Damage& damage, std::ostream* out) { *out << damage.name; }

const Damage kDamages[] = {
    {"OtherRegisterCount", [](auto stack, auto) { ++stack[2]; }, "not that of this dispatch"},
    {"NoFirstWave", [](auto stack, auto) { stack[3] ^= 1 << 17; }, "not list whole workgroups"},
    {"NoLastWave", [](auto stack, auto) { stack.back() ^= 1 << 16; }, "lists less than it holds"},
    {"WorkgroupId", [](auto, auto top) { *(top - kTtmpsFromTop + 8) = 99; }, "disagree on its id"},
    {"WaveIndex", [](auto, auto top) { *(top - kTtmpsFromTop + 11) = 63; }, "beyond the last"},
    {"ScratchSlot", [](auto, auto top) { *(top - kHardwareFromTop + 13) = 3000; }, "scratch slot"},
    {"MisalignedPc", [](auto, auto top) { *(top - kHardwareFromTop + 1) |= 1; }, "misaligned PC"},
    {"UnmappedPc", [](auto, auto top) { *(top - kHardwareFromTop + 2) = 99; }, "cannot execute"},
};

class DamagedSaveArea : public testing::TestWithParam<Damage> {};

TEST_P(DamagedSaveArea, IsAnErrorOfTheQueue) {
  Relay grid(kfdkit_gpu_profiles[0], 1);
  ASSERT_TRUE(grid.unload_when_full()) << grid.rig.reports().log;
  GetParam().edit(grid.stack(), std::to_address(grid.records().end()));
  grid.rig.shared(Relay::kGate) = 100;
  grid.rig.resume();
  EXPECT_THAT(grid.rig.error(), HasSubstr(GetParam().message));
}

INSTANTIATE_TEST_SUITE_P(, DamagedSaveArea, testing::ValuesIn(kDamages),
                         testing::PrintToStringParamName());

TEST(SaveArea, AReplacedPacketIsAnErrorOfTheQueue) {
  for (const bool other_type : {false, true}) {
    Relay grid(kfdkit_gpu_profiles[0], 1);
    ASSERT_TRUE(grid.unload_when_full()) << grid.rig.reports().log;
    auto& packet = grid.rig.at<aql::DispatchPacket>(Rig::kRing);
    packet.grid_size[0] *= 2;
    if (other_type)
      packet = std::bit_cast<aql::DispatchPacket>(aql::BarrierPacket{aql::kBarrierAnd, {}, 0, 0});
    grid.rig.resume();
    EXPECT_THAT(grid.rig.error(), HasSubstr("has changed since it was preempted"));
  }
}

// Whatever the area holds, the engine survives: the queue fails, finishes or can be unloaded again.
TEST(SaveArea, RandomDamageNeverTrapsTheEngine) {
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    Relay grid(kfdkit_gpu_profiles[round % std::size(kfdkit_gpu_profiles)], 2);
    ASSERT_TRUE(grid.unload_when_full()) << grid.rig.reports().log;
    const std::span words = round % 3 == 0 ? grid.stack() : grid.records();
    for (size_t count = 1 + words.size() / (round + 2) / 8; count != 0; --count)
      words[random() % words.size()] ^= 1U << random() % 32;
    grid.rig.resume();
    let_it_run();
    EXPECT_TRUE(grid.rig.unload() || !grid.rig.reports().log.empty()) << "round " << round;
  }
}

}  // namespace
}  // namespace kfdkit::engine
