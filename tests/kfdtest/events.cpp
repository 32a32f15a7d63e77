// SPDX-License-Identifier: MIT
//
// Events, and the errors that a process learns of through them.
#include <fcntl.h>
#include <kfdkit/kfd_ext.h>
#include <sys/ioctl.h>

#include <deque>
#include <future>

#include "common/mapping.h"
#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {
namespace {

class Events : public GpuTest {};

TEST_F(Events, AutoResetEventIsConsumedByOneWait) {
  const Event event;
  EXPECT_FALSE(event.wait({}));
  ASSERT_KFD(hsaKmtSetEvent(event.get()));
  EXPECT_TRUE(event.wait({}));
  EXPECT_FALSE(event.wait(kGlance));
}

TEST_F(Events, ManualResetEventStaysSet) {
  const Event event(HSA_EVENTTYPE_SIGNAL, Event::kManualReset);
  ASSERT_KFD(hsaKmtSetEvent(event.get()));
  EXPECT_TRUE(event.wait({}));
  EXPECT_TRUE(event.wait({}));
  ASSERT_KFD(hsaKmtResetEvent(event.get()));
  EXPECT_FALSE(event.wait({}));
}

TEST_F(Events, WaitForAnyOrForAll) {
  const Event first(HSA_EVENTTYPE_SIGNAL, Event::kManualReset), second;
  HsaEvent* both[] = {first.get(), second.get()};
  ASSERT_KFD(hsaKmtSetEvent(first.get()));
  EXPECT_KFD(hsaKmtWaitOnMultipleEvents(both, 2, false, 0));
  EXPECT_EQ(hsaKmtWaitOnMultipleEvents(both, 2, true, 10), HSAKMT_STATUS_WAIT_TIMEOUT);

  SdmaQueue queue(gpu());
  queue.signal(second);
  EXPECT_KFD(hsaKmtWaitOnMultipleEvents(both, 2, true, kPatience.count()));
}

TEST_F(Events, InterruptWakesOnlyItsOwnEvent) {
  const std::deque<Event> events(100);
  Pm4Queue pm4(gpu());
  SdmaQueue sdma(gpu());
  pm4.signal(events[17]);
  sdma.signal(events[83]);
  ASSERT_TRUE(events[17].wait());
  ASSERT_TRUE(events[83].wait());
  for (const Event& event : events)
    EXPECT_FALSE(event.wait({}));
}

TEST_F(Events, AgesLetEveryWaiterSeeOneSet) {
  if (!hsaKmtWaitOnEvent_Ext || driver_minor_version() < KFDX_MINOR_EVENT_AGE)
    GTEST_SKIP() << "the thunk or the driver has no event ages";
  const Event event;
  const auto wait_from_the_start = [&] {
    uint64_t age = 1;
    KFD_CHECK(hsaKmtWaitOnEvent_Ext(event.get(), kPatience.count(), &age));
    return age;
  };
  auto early = std::async(std::launch::async, wait_from_the_start);
  EXPECT_EQ(early.wait_for(kGlance), std::future_status::timeout);
  SdmaQueue queue(gpu());
  queue.signal(event);
  EXPECT_EQ(early.get(), 2);

  uint64_t age = wait_from_the_start();
  EXPECT_EQ(age, 2) << "a late waiter misses nothing";
  EXPECT_EQ(hsaKmtWaitOnEvent_Ext(event.get(), 10, &age), HSAKMT_STATUS_WAIT_TIMEOUT);
}

// For cases that cause a GPU error. Each runs in a child process, and the parent then checks that
// its own queue still works and that it was told of no fault.
class Guilty : public GpuTest {
 protected:
  static void alone(const std::function<void()>& body) {
    const Buffer buffer = Buffer::host(kPage);
    const FaultWatcher faults;
    AqlQueue bystander(gpu());
    in_child(body);
    bystander.fill(buffer.data(), 1, kPage);
    ASSERT_TRUE(bystander.finish());
    EXPECT_TRUE(all_equal(buffer.as(), 1));
    EXPECT_FALSE(faults.wait({}));
  }
};

class Faults : public Guilty {
 protected:
  enum Cause { kNotPresent, kReadOnly };

  // Reserves a page that no GPU maps, so that no later allocation can take its address.
  static Mapping hole() { return Mapping::anonymous(kPage, PROT_NONE); }

  static void expect_fault(const FaultWatcher& faults, Address page, Cause cause) {
    const std::optional<HsaMemoryAccessFault> fault = faults.wait();
    ASSERT_TRUE(fault);
    EXPECT_EQ(+fault->NodeId, gpu().node);
    EXPECT_EQ(+fault->VirtualAddress, page.value);
    EXPECT_EQ(+fault->Failure.NotPresent, cause == kNotPresent);
    EXPECT_EQ(+fault->Failure.ReadOnly, cause == kReadOnly);
    EXPECT_EQ(fault->Flags, HSA_EVENTID_MEMORY_FATAL_PROCESS);
  }

  template <class AnyQueue>
  static void expect_not_present(const std::function<void(AnyQueue&, uint64_t page)>& touch) {
    alone([&] {
      const Mapping page = hole();
      const FaultWatcher faults;
      AnyQueue queue(gpu());
      touch(queue, Address(page.data()).value);
      expect_fault(faults, page.data(), kNotPresent);
    });
  }
};

TEST_F(Faults, KernelStore) {
  expect_not_present<AqlQueue>([](AqlQueue& queue, uint64_t page) { queue.fill(page + 8, 1, 4); });
}

TEST_F(Faults, KernelLoad) {
  expect_not_present<AqlQueue>([](AqlQueue& queue, uint64_t page) { queue.copy(page, page, 4); });
}

TEST_F(Faults, InstructionFetch) {
  expect_not_present<AqlQueue>(
      [](AqlQueue& queue, uint64_t page) { queue.dispatch("jump", 1, {page}); });
}

TEST_F(Faults, Pm4Write) {
  expect_not_present<Pm4Queue>([](Pm4Queue& queue, uint64_t page) { queue.write(page, 1); });
}

TEST_F(Faults, SdmaFill) {
  expect_not_present<SdmaQueue>([](SdmaQueue& queue, uint64_t page) { queue.fill(page, 1, 64); });
}

TEST_F(Faults, WriteToReadOnlyMemory) {
  alone([] {
    HsaMemFlags flags = {};
    flags.ui32.HostAccess = flags.ui32.NonPaged = flags.ui32.ReadOnly = 1;
    Buffer constant(0, kPage, flags);
    constant.map();
    const Buffer copy = Buffer::host(kPage);
    copy[0] = 1;

    const FaultWatcher faults;
    AqlQueue queue(gpu());
    queue.copy(copy.data(), constant.data(), kPage);
    ASSERT_TRUE(queue.finish());
    EXPECT_EQ(copy[0], 0);
    queue.fill(constant.data(), 1, kPage);
    expect_fault(faults, constant.data(), kReadOnly);
    EXPECT_TRUE(all_equal(constant.as(), 0));
  });
}

TEST_F(Faults, UseAfterUnmapStopsEveryQueueOfTheProcess) {
  alone([] {
    Buffer buffer = Buffer::pinned(kPage);
    const FaultWatcher faults;
    AqlQueue queue(gpu());
    Pm4Queue sibling(gpu());
    queue.fill(buffer.data(), 1, kPage);
    ASSERT_TRUE(queue.finish());

    buffer.unmap();
    queue.fill(buffer.data(), 2, kPage);
    expect_fault(faults, buffer.data(), kNotPresent);
    EXPECT_TRUE(all_equal(buffer.as(), 1));
    EXPECT_FALSE(sibling.finish(kGlance));
  });
}

struct BadWork {
  const char* name;
  const char* kernel;
  void (*spoil)(hsa_kernel_dispatch_packet_t& packet);
  uint32_t inactive_signal;
  HSA_DBG_TRAP_EXCEPTION_CODE exception;
};

void PrintTo(const BadWork& work, std::ostream* stream) { *stream << work.name; }

constexpr BadWork kBadWork[] = {
    {"NoDimensions", "empty", [](auto& packet) { packet.setup = 0; }, 2,
     HSA_DBG_EC_QUEUE_PACKET_DISPATCH_DIM_INVALID},
    {"TooMuchLds", "empty", [](auto& packet) { packet.group_segment_size = kMiB; }, 4,
     HSA_DBG_EC_QUEUE_PACKET_DISPATCH_GROUP_SEGMENT_SIZE_INVALID},
    {"NoCode", "empty", [](auto& packet) { packet.kernel_object = 0; }, 8,
     HSA_DBG_EC_QUEUE_PACKET_DISPATCH_CODE_INVALID},
    {"UnknownType", "empty", [](auto& packet) { packet.header |= 0x40; }, 32,
     HSA_DBG_EC_QUEUE_PACKET_UNSUPPORTED},
    {"HugeWorkgroup", "empty", [](auto& packet) { packet.workgroup_size_x = 2048; }, 64,
     HSA_DBG_EC_QUEUE_PACKET_DISPATCH_WORK_GROUP_SIZE_INVALID},
    {"UnknownVendorFormat", "empty",
     [](auto& packet) {
       packet.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC;
       packet.setup = 0x7f;
     },
     256, HSA_DBG_EC_QUEUE_PACKET_VENDOR_UNSUPPORTED},
    {"IllegalInstruction", "illegal", nullptr, 1U << 30, HSA_DBG_EC_QUEUE_WAVE_ILLEGAL_INSTRUCTION},
    {"Abort", "abort_trap", nullptr, 1U << 31, HSA_DBG_EC_QUEUE_WAVE_ABORT},
    {"Trap", "other_trap", nullptr, 1U << 31, HSA_DBG_EC_QUEUE_WAVE_TRAP},
};

class QueueErrors : public Guilty, public testing::WithParamInterface<BadWork> {
 protected:
  void SetUp() override {
    Guilty::SetUp();
    if (!IsSkipped() && !GetParam().spoil && !is_virtual())
      GTEST_SKIP() << "silicon leaves a wave's errors to a trap handler, and the suite has none";
  }

  // Submits the bad packet between two good ones, and checks that the queue stops at it.
  static void provoke(const std::function<void(AqlQueue&)>& expect_report) {
    const Buffer buffer = Buffer::host(kPage);
    AqlQueue queue(gpu());
    queue.fill(&buffer[0], 1, sizeof(uint32_t));
    auto packet = queue.make_dispatch(GetParam().kernel, 64);
    if (GetParam().spoil)
      GetParam().spoil(packet);
    queue.submit(packet);
    queue.fill(&buffer[1], 1, sizeof(uint32_t));

    expect_report(queue);
    EXPECT_FALSE(queue.finish(kGlance));
    EXPECT_EQ(buffer[0], 1);
    EXPECT_EQ(buffer[1], 0);
  }
};

TEST_P(QueueErrors, GoToTheInactiveSignal) {
  alone([] {
    provoke([](AqlQueue& queue) {
      EXPECT_TRUE(queue.inactive_signal().wait(GetParam().inactive_signal))
          << "the signal is " << queue.inactive_signal().value();
      EXPECT_EQ(queue.wait_for_exception({}), 0);
    });
  });
}

TEST_P(QueueErrors, GoToTheErrorEventOfAnEnabledRuntime) {
  if (driver_minor_version() < KFDX_MINOR_DEBUGGER)
    GTEST_SKIP() << "the driver has no RUNTIME_ENABLE";
  alone([] {
    // The ioctl is made directly, because the thunk makes it only for GPUs that support a debugger.
    const UniqueFd kfd(checked(open("/dev/kfd", O_RDWR), "/dev/kfd"));
    kfdx_runtime_enable_args enable = {0, KFDX_RUNTIME_MODE_ENABLE, 0};
    checked(ioctl(kfd.get(), KFDX_IOC_RUNTIME_ENABLE, &enable), "RUNTIME_ENABLE");
    provoke([](AqlQueue& queue) {
      EXPECT_EQ(queue.wait_for_exception(), HSA_EC_MASK(GetParam().exception));
      EXPECT_EQ(queue.inactive_signal().value(), 0);
    });
  });
}

INSTANTIATE_TEST_SUITE_P(, QueueErrors, testing::ValuesIn(kBadWork),
                         testing::PrintToStringParamName());

class Hangs : public Guilty {};

// An SDMA queue has no signal or event for errors, so a bad packet hangs it until a GPU reset.
TEST_F(Hangs, UnknownSdmaPacketIsReportedAsAReset) {
  if (!is_virtual())
    GTEST_SKIP() << "this would reset a real GPU for everybody";
  alone([] {
    const Event reset(HSA_EVENTTYPE_HW_EXCEPTION);
    SdmaQueue queue(gpu());
    queue.submit({0xfe});
    EXPECT_TRUE(reset.wait());
  });
}

}  // namespace
}  // namespace kfdkit::test
