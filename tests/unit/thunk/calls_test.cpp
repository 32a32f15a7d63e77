// SPDX-License-Identifier: MIT
// Queues, events, sharing, debugging and profiling: what reaches the driver, and what comes back.
#include <unistd.h>

#include <span>

#include "common/gfx.h"
#include "tests/unit/thunk/fixture.h"

namespace {

using testing::ElementsAre;

class Calls : public Thunk {
 protected:
  template <class Args>
  Args last(unsigned long request) const {
    const std::vector<Args> all = kfd.sent<Args>(request);
    return all.at(all.size() - 1);
  }
  kfd_ioctl_create_queue_args last_queue() const {
    return last<kfd_ioctl_create_queue_args>(AMDKFD_IOC_CREATE_QUEUE);
  }
};

struct ChipSizes {
  uint32_t gfx, cus, engines, dies;
  uint32_t control_stack, context, mapping, end_of_pipe;
};

void PrintTo(const ChipSizes& chip, std::ostream* out) { *out << chip.gfx; }

// The sizes are those that Linux's kfd_queue.c insists on: in 6.12, or in 7.3 for newer targets.
class QueueSizes : public Calls, public testing::WithParamInterface<ChipSizes> {};
constexpr ChipSizes kChips[] = {{80002, 32, 4, 1, 0x3000, 0xaa3000, 0xaad000, 0x8000},
                                {80003, 36, 4, 1, 0x3000, 0xbf7000, 0xc03000, 0x1000},
                                {90000, 64, 4, 1, 0x5000, 0x1545000, 0x1555000, 0x1000},
                                {90006, 60, 4, 1, 0x5000, 0x13f1000, 0x1401000, 0x1000},
                                {90012, 7, 1, 1, 0x1000, 0x254000, 0x257000, 0x1000},
                                {90008, 120, 8, 1, 0x9000, 0x45e1000, 0x4601000, 0x1000},
                                {90010, 104, 8, 1, 0x9000, 0x3c91000, 0x3cb1000, 0x1000},
                                {90402, 304, 32, 8, 0x3000, 0x1621000, 0xb167000, 0x1000},
                                {100102, 20, 1, 1, 0x2000, 0x6a6000, 0x6ab000, 0x1000},
                                {100300, 80, 4, 1, 0x7000, 0x1a97000, 0x1aab000, 0x1000},
                                {110000, 96, 6, 1, 0xa000, 0x2bea000, 0x2c02000, 0x1000},
                                {110002, 32, 2, 1, 0x4000, 0xaa4000, 0xaac000, 0x1000},
                                {110501, 40, 2, 1, 0x4000, 0x124c000, 0x1256000, 0x1000},
                                {110700, 32, 2, 1, 0x4000, 0xaa4000, 0xaac000, 0x1000},
                                {120001, 64, 4, 1, 0x7000, 0x1d47000, 0x1d57000, 0x1000},
                                {120500, 32, 2, 1, 0x7000, 0x1407000, 0x1417000, 0x1000}};
INSTANTIATE_TEST_SUITE_P(Targets, QueueSizes, testing::ValuesIn(kChips),
                         [](const auto& chip) { return kfdkit::Gfx{chip.param.gfx}.name(); });

TEST_P(QueueSizes, AreLinuxs) {
  const ChipSizes& chip = GetParam();
  start_with({{.gfx = chip.gfx, .cus = chip.cus, .engines = chip.engines, .dies = chip.dies}});
  HsaEvent* event = create_event();
  const HsaQueueResource queue = create_queue(HSA_QUEUE_COMPUTE, 1, event);
  const kfd_ioctl_create_queue_args args = last_queue();
  EXPECT_EQ(args.ctl_stack_size, chip.control_stack);
  EXPECT_EQ(args.ctx_save_restore_size, chip.context);
  EXPECT_EQ(kfd.buffer_at(args.ctx_save_restore_address).args.size, chip.mapping);
  EXPECT_EQ(args.eop_buffer_size, chip.end_of_pipe);
  EXPECT_EQ(kfd.buffer_at(args.eop_buffer_address).args.size, chip.end_of_pipe);
  for (uint32_t die = 0; die < chip.dies; ++die) {
    const auto& header = *reinterpret_cast<const HsaUserContextSaveAreaHeader*>(
        args.ctx_save_restore_address + uint64_t{die} * chip.context);
    EXPECT_EQ(die * chip.context + header.DebugOffset, chip.dies * chip.context);
    EXPECT_EQ(header.ErrorEventId, event->EventId);
    EXPECT_EQ(address(header.ErrorReason), address(queue.ErrorReason));
  }
}

// The versions are all that kgd2kfd_probe() in Linux 7.3 can report.
TEST_F(Calls, EveryTargetOfLinuxIsShownAndGetsAQueue) {
  constexpr uint32_t kVersions[] = {70000,  70001,  80001,  80002,  80003,  90000,  90002,  90004,
                                    90006,  90008,  90010,  90012,  90402,  90500,  100100, 100101,
                                    100102, 100103, 100300, 100301, 100302, 100303, 100304, 100305,
                                    100306, 110000, 110001, 110002, 110003, 110500, 110501, 110502,
                                    110503, 110504, 110700, 110701, 120000, 120001, 120500};
  std::vector<FakeGpu> gpus;
  for (const uint32_t gfx : kVersions)
    gpus.push_back({.gfx = gfx, .cus = 2});
  EXPECT_EQ(stderr_of([&] { start_with(gpus); }), "");
  for (uint32_t node = 1; node <= gpus.size(); ++node) {
    const auto version = properties(node).EngineId.ui32;
    EXPECT_EQ(version.Major * 10000 + version.Minor * 100 + version.Stepping, gpus[node - 1].gfx);
    EXPECT_OK(hsaKmtDestroyQueue(create_queue(HSA_QUEUE_COMPUTE, node).QueueId));
  }
}

// The size is what Linux's kfd_queue.c computes for 32 CUs of gfx950 with 160 KiB of LDS each.
TEST_F(Calls, TheSaveAreaHoldsTheTargetsLdsIfTheNodeReportsNone) {
  start_with({{.gfx = 90500, .cus = 32, .engines = 4, .more = "lds_size_in_kb 160\n"},
              {.gfx = 90500, .cus = 32, .engines = 4, .more = "lds_size_in_kb 0\n"}});
  ASSERT_EQ(properties(2).LDSSizeInKB, 0);
  for (const uint32_t node : {1, 2}) {
    create_queue(HSA_QUEUE_COMPUTE_AQL, node);
    EXPECT_EQ(last_queue().ctx_save_restore_size, 0x15a3000) << node;
  }
}

TEST_F(Calls, ReportedSaveAreaSizesWin) {
  start_with({{.gfx = 100102, .cus = 20, .more = "cwsr_size 6971392\nctl_stack_size 8192\n"},
              {.gfx = 100102, .cus = 20, .more = "cwsr_size 8388608\nctl_stack_size 16384\n"}});
  create_queue(HSA_QUEUE_COMPUTE_AQL, 1);
  EXPECT_EQ(kfd.buffer_at(last_queue().ctx_save_restore_address).args.size, 0x6ab000);
  create_queue(HSA_QUEUE_COMPUTE_AQL, 2);
  EXPECT_EQ(last_queue().ctl_stack_size, 16384);
  EXPECT_EQ(kfd.buffer_at(last_queue().ctx_save_restore_address).args.size, 0x805000);
}

TEST_F(Calls, Gfx1151GetsTheSmallerSaveAreaOnWhichSomeKernelsInsist) {
  constexpr uint32_t kWith256KiBOfVgprs = 0xd4c000;
  start_with({{.gfx = 110501, .cus = 40, .engines = 2},
              {.gfx = 110501, .cus = 40, .engines = 2, .more = "cwsr_size 19185664\n"}});
  kfd.on<kfd_ioctl_create_queue_args>(AMDKFD_IOC_CREATE_QUEUE, [](auto& args) {
    return args.ctx_save_restore_size == kWith256KiBOfVgprs ? FakeKfd::kGoOn : -EINVAL;
  });
  EXPECT_THAT(stderr_of([] { create_queue(HSA_QUEUE_COMPUTE_AQL); }),
              testing::HasSubstr("update Linux"));
  const size_t buffers = kfd.buffers.size();
  EXPECT_EQ(stderr_of([] { create_queue(HSA_QUEUE_COMPUTE_AQL); }), "");
  EXPECT_EQ(kfd.buffers.size(), buffers + 2) << "the refused area is released";
  const uint64_t area = last_queue().ctx_save_restore_address;
  EXPECT_EQ(kfd.buffer_at(area).args.size, 0xd56000);
  EXPECT_EQ(reinterpret_cast<const HsaUserContextSaveAreaHeader*>(area)->DebugOffset,
            kWith256KiBOfVgprs);
  EXPECT_THROW(create_queue(HSA_QUEUE_COMPUTE_AQL, 2), std::runtime_error)
      << "a size that the driver reports is not second-guessed";
}

// Linux's kfd_queue_buffer_svm_get() requires the whole area to be accessible and always mapped.
TEST_F(Calls, SaveAreaIsSharedVirtualMemoryThatStartsInVram) {
  start_with({{.cus = 104, .engines = 8, .capability = kSvmCapable}});
  std::map<uint32_t, uint32_t> attributes;
  kfd.on<kfd_ioctl_svm_args>(AMDKFD_IOC_SVM, [&](kfd_ioctl_svm_args& args) {
    const auto* header = reinterpret_cast<const HsaUserContextSaveAreaHeader*>(args.start_addr);
    EXPECT_EQ(header->DebugOffset, 0x3c91000) << "a later write would undo the prefetch";
    for (const kfd_ioctl_svm_attribute& attribute : std::span(&args.attrs[0], args.nattr))
      attributes[attribute.type] = attribute.value;
    return 0;
  });
  const HSA_QUEUEID queue = create_queue(HSA_QUEUE_COMPUTE_AQL).QueueId;
  const uint64_t area = last_queue().ctx_save_restore_address;
  EXPECT_EQ(last<kfd_ioctl_svm_args>(AMDKFD_IOC_SVM).start_addr, area);
  EXPECT_EQ(last<kfd_ioctl_svm_args>(AMDKFD_IOC_SVM).size, 0x3cb1000);
  EXPECT_EQ(attributes[KFD_IOCTL_SVM_ATTR_ACCESS], FakeKfd::gpu_id(1));
  EXPECT_EQ(attributes[KFD_IOCTL_SVM_ATTR_PREFETCH_LOC], FakeKfd::gpu_id(1));
  EXPECT_TRUE(attributes[KFD_IOCTL_SVM_ATTR_SET_FLAGS] & KFD_IOCTL_SVM_FLAG_GPU_ALWAYS_MAPPED);
  EXPECT_THROW(kfd.buffer_at(area), std::runtime_error);
  in_child([&] { EXPECT_FALSE(readable(reinterpret_cast<void*>(area))); });
  ASSERT_OK(hsaKmtDestroyQueue(queue));
  EXPECT_FALSE(readable(reinterpret_cast<void*>(area)));

  kfd.refuse(AMDKFD_IOC_SVM, ENOMEM);
  create_queue(HSA_QUEUE_COMPUTE_AQL);
  EXPECT_EQ(kfd.buffer_at(last_queue().ctx_save_restore_address).args.size, 0x3cb1000);
}

TEST_F(Calls, SaveAreaIsAUserPointerWhereNothingCanBeAlwaysMapped) {
  kfd.minor_version = 10;
  start_with({{.capability = kSvmCapable}});
  create_queue(HSA_QUEUE_COMPUTE_AQL);
  EXPECT_TRUE(kfd.sent_bytes(AMDKFD_IOC_SVM).empty());
}

TEST_F(Calls, DoorbellsGoByOffsetFromGfx9AndByIdBefore) {
  start_with({{.gfx = 90000}, {.gfx = 80003}});
  for (const uint32_t id : {0, 1}) {
    const uint64_t doorbell = create_queue(HSA_QUEUE_SDMA, 1).QueueDoorBell;
    EXPECT_EQ(kfd.buffer_at(doorbell - 0x1000 - 8 * id).args.size, 2 * kPage);
  }
  EXPECT_EQ(kfd.buffer_at(create_queue(HSA_QUEUE_SDMA, 2).QueueDoorBell - 4 * 2).args.size, kPage);
}

TEST_F(Calls, QueueKeepsItsMemoryUntilTheDriverLetsGo) {
  start_with();
  const HsaQueueResource queue = create_queue(HSA_QUEUE_SDMA);
  kfd.refuse(AMDKFD_IOC_DESTROY_QUEUE, ETIME);
  EXPECT_EQ(hsaKmtDestroyQueue(queue.QueueId), HSAKMT_STATUS_ERROR);
  EXPECT_TRUE(readable(queue.Queue_read_ptr));
  kfd.refuse(AMDKFD_IOC_DESTROY_QUEUE, 0);
  EXPECT_OK(hsaKmtDestroyQueue(queue.QueueId));
  EXPECT_FALSE(readable(queue.Queue_read_ptr));
  create_queue(HSA_QUEUE_SDMA);
  EXPECT_EQ(hsaKmtDestroyQueue(queue.QueueId), HSAKMT_STATUS_INVALID_PARAMETER);
}

TEST_F(Calls, PrioritiesSpreadOverTheDriversRange) {
  start_with();
  const HSA_QUEUEID queue = create_queue(HSA_QUEUE_SDMA).QueueId;
  std::vector<uint32_t> sent;
  for (int priority = -3; priority <= 3; ++priority) {
    ASSERT_OK(hsaKmtUpdateQueue(queue, 100, HSA_QUEUE_PRIORITY(priority), nullptr, 0, nullptr));
    sent.push_back(last<kfd_ioctl_update_queue_args>(AMDKFD_IOC_UPDATE_QUEUE).queue_priority);
  }
  EXPECT_THAT(sent, ElementsAre(0, 3, 5, 7, 9, 11, 15));
}

TEST_F(Calls, TrapHandlerReachesItsGpu) {
  start_with({{}, {}});
  char* code = allocate(2 * kPage);
  ASSERT_OK(hsaKmtSetTrapHandler(2, code, kPage, code + kPage, kPage));
  EXPECT_THAT(last<kfd_ioctl_set_trap_handler_args>(AMDKFD_IOC_SET_TRAP_HANDLER),
              testing::FieldsAre(address(code), address(code + kPage), FakeKfd::gpu_id(2), 0));
}

TEST_F(Calls, OlderDriverRefusesNewerCalls) {
  kfd.minor_version = 3;
  start_with({{.capability = kSvmCapable | kDebugFirmware}});
  char* memory = allocate(kPage);
  HSAuint64 number = 0;
  int fd = 0;
  void* result = nullptr;
  for (const HSAKMT_STATUS status :
       {hsaKmtAvailableMemory(1, &number), hsaKmtSVMSetAttr(memory, kPage, 0, nullptr),
        hsaKmtSetXNACKMode(1), hsaKmtExportDMABufHandle(memory, kPage, &fd, &number),
        hsaKmtDbgDisable(), hsaKmtCheckRuntimeDebugSupport(), hsaKmtPcSamplingSupport(),
        hsaKmtAllocMemory(1, kPage, {.ui32 = {.NonPaged = 1, .Contiguous = 1}}, &result)})
    EXPECT_EQ(status, HSAKMT_STATUS_NOT_SUPPORTED);
  EXPECT_OK(hsaKmtRegisterMemory(&number, sizeof(number)));
  EXPECT_TRUE(kfd.sent_bytes(AMDKFD_IOC_SVM).empty());
}

TEST_F(Calls, NewerMinorVersionWorksAndAnotherMajorDoesNot) {
  kfd.add_cpus(0, {0, 1});
  kfd.add_gpu();
  kfd.on<kfd_ioctl_get_version_args>(AMDKFD_IOC_GET_VERSION, [](auto& args) {
    args.major_version = 2;
    return 0;
  });
  EXPECT_EQ(hsaKmtOpenKFD(), HSAKMT_STATUS_DRIVER_MISMATCH);
  kfd.refuse(AMDKFD_IOC_GET_VERSION, 0);
  kfd.minor_version = 40;
  start();
  EXPECT_OK(hsaKmtDestroyQueue(create_queue(HSA_QUEUE_COMPUTE_AQL).QueueId));
}

TEST_F(Calls, FailureNamesTheCallTheErrnoAndTheRemedy) {
  set("HSAKMT_DEBUG_LEVEL", "3");
  start_with();
  char* memory = allocate(kPage);
  ASSERT_OK(hsaKmtMapMemoryToGPU(memory, kPage, nullptr));
  EXPECT_EQ(stderr_of([&] { hsaKmtFreeMemory(memory, kPage); }),
            "hsakmt: hsaKmtFreeMemory: the driver refused FREE_MEMORY_OF_GPU (unmap the memory "
            "first): Device or resource busy (EBUSY)\n");
}

// Linux raises a ring's size to KFD_MIN_QUEUE_RING_SIZE, which is 1,024, and reports success.
TEST_F(Calls, RingThatTheDriverEnlargesDrawsANotice) {
  start_with();
  char* ring = allocate(kPage);
  const auto messages_for = [&](uint64_t size) {
    HsaQueueResource queue{};
    return stderr_of([&] {
      EXPECT_OK(hsaKmtCreateQueue(1, HSA_QUEUE_SDMA, 100, HSA_QUEUE_PRIORITY_NORMAL, ring, size,
                                  nullptr, &queue));
    });
  };
  EXPECT_THAT(messages_for(512), testing::HasSubstr("a ring of 512 bytes is too small"));
  EXPECT_EQ(messages_for(1024), "");
}

// Linux reuses the ids of signal events, which are below 4,096. Other ids start at 2^30.
TEST_F(Calls, EventStartsAfreshWhateverItsId) {
  start_with();
  const HsaEvent* first = create_event();
  const uint32_t first_id = first->EventId;
  for (const uint32_t id : {4095U, 4096U, 1U << 30}) {
    kfd.on<kfd_ioctl_create_event_args>(AMDKFD_IOC_CREATE_EVENT, [=](auto& args) {
      args.event_id = id;
      return 0;
    });
    for (int round = 0; round < 2; ++round) {
      HsaEvent* event = create_event();
      EXPECT_EQ(+event->EventId, id);
      EXPECT_EQ(+event->EventData.HWData2, 0);
      event->EventData.HWData2 = 1;
      ASSERT_OK(hsaKmtDestroyEvent(event));
      EXPECT_EQ(last<kfd_ioctl_destroy_event_args>(AMDKFD_IOC_DESTROY_EVENT).event_id, id);
    }
  }
  EXPECT_EQ(+first->EventId, first_id);
}

TEST_F(Calls, DebugLevelLogsEachIoctlOnceAndDoesNotRepeatIt) {
  set("HSAKMT_DEBUG_LEVEL", "7");
  start_with();
  HsaEvent* event = create_event();
  const auto set_event = [&] {
    errno = EINTR;  // left over from some other call
    EXPECT_OK(hsaKmtSetEvent(event));
  };
  EXPECT_EQ(stderr_of(set_event), "hsakmt: ioctl SET_EVENT = 0\n");
  EXPECT_EQ(kfd.sent_bytes(AMDKFD_IOC_SET_EVENT).size(), 1);
}

TEST_F(Calls, WaitCarriesAgesAndExceptions) {
  start_with({{}, {}});
  std::vector<HsaEvent*> events = {create_event(HSA_EVENTTYPE_MEMORY),
                                   create_event(HSA_EVENTTYPE_HW_EXCEPTION)};
  while (events.size() < 40)
    events.push_back(create_event());
  int interruptions = 2;
  kfd.on<kfd_ioctl_wait_events_args>(AMDKFD_IOC_WAIT_EVENTS, [&](auto& args) {
    if (interruptions-- > 0)
      return -EINTR;
    const std::span data(reinterpret_cast<kfdx_event_data*>(args.events_ptr), args.num_events);
    data[0].memory_exception_data = {
        .failure = {.ReadOnly = 1}, .va = 0x5000, .gpu_id = FakeKfd::gpu_id(2)};
    data[1].hw_exception_data = {.reset_cause = 1, .memory_lost = 1, .gpu_id = FakeKfd::gpu_id(1)};
    data.back().last_event_age += data.back().event_id;
    return 0;
  });
  std::vector<uint64_t> ages(events.size(), 5);
  ASSERT_OK(hsaKmtWaitOnMultipleEvents_Ext(events.data(), events.size(), false, 1, ages.data()));
  EXPECT_EQ(ages.back(), 5 + events.back()->EventId);
  const HsaMemoryAccessFault fault = events[0]->EventData.EventData.MemoryAccessFault;
  EXPECT_EQ(fault.NodeId, 2);
  EXPECT_EQ(+fault.VirtualAddress, 0x5000);
  EXPECT_EQ(fault.Failure.ReadOnly, 1);
  EXPECT_EQ(fault.Flags, HSA_EVENTID_MEMORY_FATAL_PROCESS);
  EXPECT_THAT(events[1]->EventData.EventData.HwException,
              testing::FieldsAre(1, 0, 1, HSA_EVENTID_HW_EXCEPTION_ECC));
}

TEST_F(Calls, ImportedDmaBufBringsAllItsMetadata) {
  start_with({{}, {}});
  kfd.on<kfd_ioctl_get_dmabuf_info_args>(AMDKFD_IOC_GET_DMABUF_INFO, [](auto& args) {
    if (std::exchange(args.metadata_size, 200) < 200)
      return -EINVAL;
    memset(reinterpret_cast<void*>(args.metadata_ptr), 'm', 200);
    args.size = kMiB;
    args.gpu_id = FakeKfd::gpu_id(2);
    return 0;
  });
  kfd.on<kfd_ioctl_import_dmabuf_args>(AMDKFD_IOC_IMPORT_DMABUF, [&](auto& args) {
    kfd.buffers[args.handle = 77] = {};
    return 0;
  });
  HsaGraphicsResourceInfo info{};
  HSAuint32 node = 1;
  ASSERT_OK(hsaKmtRegisterGraphicsHandleToNodes(3, &info, 1, &node));
  EXPECT_EQ(std::string(static_cast<const char*>(info.Metadata), info.MetadataSizeInBytes),
            std::string(200, 'm'));
  EXPECT_EQ(info.NodeId, 2);
  ASSERT_OK(hsaKmtMapMemoryToGPU(info.MemoryAddress, kMiB, nullptr));
  EXPECT_THAT(kfd.buffers.at(77).mapped, ElementsAre(FakeKfd::gpu_id(1)));
  EXPECT_OK(hsaKmtDeregisterMemory(info.MemoryAddress));
  EXPECT_FALSE(kfd.buffers.contains(77));
}

TEST_F(Calls, SvmAttributesNameNodesOutsideAndGpusInside) {
  start_with({{}, {}});
  kfd.on<kfd_ioctl_svm_args>(AMDKFD_IOC_SVM, [](kfd_ioctl_svm_args& args) {
    kfd_ioctl_svm_attribute* attributes = args.attrs;
    EXPECT_EQ(attributes[0].value, FakeKfd::gpu_id(2));
    attributes[0].type = KFD_IOCTL_SVM_ATTR_NO_ACCESS;
    attributes[1].value = FakeKfd::gpu_id(1);
    return 0;
  });
  char* memory = allocate(kPage);
  std::vector<HSA_SVM_ATTRIBUTE> attributes(2044);
  attributes[0] = {HSA_SVM_ATTR_ACCESS, 2};
  ASSERT_OK(hsaKmtSVMGetAttr(memory, kPage, attributes.size(), attributes.data()));
  EXPECT_THAT(attributes[0], testing::FieldsAre(HSA_SVM_ATTR_NO_ACCESS, 2));
  EXPECT_THAT(attributes[1], testing::FieldsAre(HSA_SVM_ATTR_PREFERRED_LOC, 1));
  EXPECT_EQ(hsaKmtSVMSetAttr(memory, kPage, 2045, attributes.data()),
            HSAKMT_STATUS_INVALID_PARAMETER);
}

TEST_F(Calls, RuntimeIsAnnouncedBeforeASnapshot) {
  kfd.add_cpus(0, {0, 1});
  kfd.add_gpu({.capability = kDebugFirmware});
  kfd.on<kfdx_runtime_enable_args>(KFDX_IOC_RUNTIME_ENABLE, [](auto& args) {
    args.capabilities_mask = KFDX_RUNTIME_CAPS_CORE_DUMP;
    return 0;
  });
  ASSERT_OK(hsaKmtOpenKFD());
  HSAuint32 mask = 0;
  ASSERT_OK(hsaKmtRuntimeEnable(&mask, true));
  EXPECT_THAT(last<kfdx_runtime_enable_args>(KFDX_IOC_RUNTIME_ENABLE),
              testing::FieldsAre(address(&mask), 3, 0));
  ASSERT_OK(hsaKmtGetRuntimeCapabilities(&mask));
  EXPECT_EQ(mask, KFDX_RUNTIME_CAPS_CORE_DUMP);
  kfd.refuse(KFDX_IOC_RUNTIME_ENABLE, EBUSY);
  EXPECT_EQ(hsaKmtRuntimeEnable(&mask, true), HSAKMT_STATUS_UNAVAILABLE);
}

TEST_F(Calls, ExceptionsAloneAreNoDebugSupport) {
  start_with({{.capability = kDebugFirmware}});
  EXPECT_EQ(hsaKmtCheckRuntimeDebugSupport(), HSAKMT_STATUS_NOT_SUPPORTED);
}

TEST_F(Calls, DebugSupportIsFoundWhereLinuxReportsIt) {
  constexpr uint32_t kTrapDebugSupport = 0x8000;  // As in Linux's kfd_sysfs.h.
  start_with({{.capability = kDebugFirmware | kTrapDebugSupport}});
  EXPECT_OK(hsaKmtCheckRuntimeDebugSupport());
}

TEST_F(Calls, RuntimeUsesTheOutOfTreeDebuggerOfOlderDrivers) {
  kfd.minor_version = 11;
  start_with();
  kfd.refuse(KFDX_IOC_OLD_DBG_TRAP, ENOTTY);
  EXPECT_EQ(hsaKmtRuntimeEnable(nullptr, true), HSAKMT_STATUS_NOT_SUPPORTED);
  kfd.on<kfdx_old_dbg_trap_args>(KFDX_IOC_OLD_DBG_TRAP, [](auto& args) {
    args.data1 = KFDX_OLD_DBG_MAJOR;
    return 0;
  });
  ASSERT_OK(hsaKmtRuntimeEnable(nullptr, true));
  const auto args = last<kfdx_old_dbg_trap_args>(KFDX_IOC_OLD_DBG_TRAP);
  EXPECT_THAT((std::vector{args.op, args.data1, args.data2}), ElementsAre(13, 1, 1));
}

TEST_F(Calls, CoreDumpGetsEveryQueueSuspended) {
  start_with();
  std::vector<uint32_t> suspended;
  kfd.on<kfdx_dbg_trap_args>(KFDX_IOC_DBG_TRAP, [&](kfdx_dbg_trap_args& args) {
    if (args.op == KFDX_DBG_TRAP_SUSPEND_QUEUES) {
      const auto* ids = reinterpret_cast<const uint32_t*>(args.suspend_queues.queue_array_ptr);
      suspended.assign(ids, ids + args.suspend_queues.num_queues);
      return static_cast<int>(suspended.size());
    }
    const uint32_t room = std::exchange(args.snapshot.num_entries, 20);
    for (uint32_t i = 0; i < std::min(room, 20U); ++i)
      reinterpret_cast<kfdx_queue_snapshot*>(args.snapshot.buffer_ptr)[i].queue_id = 100 + i;
    return 0;
  });
  void* entries = nullptr;
  HSAuint32 count = 0;
  HSAuint32 size = 0;
  ASSERT_OK(hsaKmtDbgGetQueueData(&entries, &count, &size, true));
  ASSERT_EQ(count * size, 20 * sizeof(kfdx_queue_snapshot));
  EXPECT_EQ(static_cast<kfdx_queue_snapshot*>(entries)[19].queue_id, 119);
  EXPECT_EQ(suspended.at(19), 119);
  free(entries);

  HSA_QUEUEID queues[] = {create_queue(HSA_QUEUE_SDMA).QueueId,
                          create_queue(HSA_QUEUE_SDMA).QueueId};
  uint32_t ids[2] = {9, 9};
  kfdx_dbg_trap_args raw{.op = KFDX_DBG_TRAP_SUSPEND_QUEUES,
                         .suspend_queues = {0, address(ids), 2}};
  auto* args = reinterpret_cast<kfd_ioctl_dbg_trap_args*>(&raw);
  HSAuint64 result = 0;
  ASSERT_OK(hsaKmtDebugTrapIoctl(args, queues, &result));
  EXPECT_EQ(result, 2);
  EXPECT_THAT(suspended, ElementsAre(0, 1));
  kfd.refuse(KFDX_IOC_DBG_TRAP, EAGAIN);
  EXPECT_EQ(hsaKmtDebugTrapIoctl(args, nullptr, &result), HSAKMT_STATUS_ERROR);
  EXPECT_EQ(errno, EAGAIN);
}

TEST_F(Calls, FirstDebuggerInterfaceSendsItsMessage) {
  start_with();
  std::vector<uint32_t> words;
  kfd.on<kfd_ioctl_dbg_address_watch_args>(
      AMDKFD_IOC_DBG_ADDRESS_WATCH_DEPRECATED, [&](auto& args) {
        const auto* first = reinterpret_cast<const uint32_t*>(args.content_ptr);
        words.assign(first, first + (args.buf_size_in_bytes - sizeof(args)) / 4);
        return 0;
      });
  HSA_DBG_WATCH_MODE mode = HSA_DBG_WATCH_ATOMIC;
  void* watched = reinterpret_cast<void*>(0x7000);
  HSAuint64 mask = 0xff;
  ASSERT_OK(hsaKmtDbgAddressWatch(1, 1, &mode, &watched, &mask, nullptr));
  EXPECT_THAT(words, ElementsAre(1, 2, 0x7000, 0, 0xff, 0));
}

TEST_F(Calls, StreamingCountersReportTheDriversAnswer) {
  start_with();
  ASSERT_OK(hsaKmtSPMAcquire(1));
  kfd.on<kfdx_spm_args>(KFDX_IOC_RLC_SPM, [](kfdx_spm_args& args) {
    args = {.timeout = args.timeout / 2, .bytes_copied = args.buf_size - 1, .has_data_loss = 1};
    return 0;
  });
  HSAuint32 milliseconds = 10;
  HSAuint32 copied = 0;
  bool lost = false;
  ASSERT_OK(hsaKmtSPMSetDestBuffer(1, 64, &milliseconds, &copied, &lost, &lost));
  EXPECT_EQ(std::tuple(milliseconds, copied, lost), std::tuple(5, 63, true));
  kfd.refuse(KFDX_IOC_RLC_SPM, EINVAL);
  EXPECT_EQ(hsaKmtSPMRelease(1), HSAKMT_STATUS_ERROR);
  EXPECT_EQ(last<kfdx_spm_args>(KFDX_IOC_RLC_SPM).op, KFDX_SPM_RELEASE);
}

TEST_F(Calls, PcSamplingReportsTheDriversAnswer) {
  start_with();
  std::vector<uint32_t> operations;
  kfd.on<kfdx_pc_sample_args>(KFDX_IOC_PC_SAMPLE, [&](kfdx_pc_sample_args& args) {
    operations.push_back(args.op);
    args.trace_id = 4;
    args.num_sample_info = 2;
    return args.op == KFDX_PCS_QUERY_CAPABILITIES ? -ENOSPC
           : args.op == KFDX_PCS_STOP             ? -EALREADY
                                                  : 0;
  });
  HSAuint32 needed = 0;
  HsaPcSamplingInfo info{};
  HsaPcSamplingTraceId trace = 0;
  EXPECT_EQ(hsaKmtPcSamplingQueryCapabilities(1, &info, 1, &needed),
            HSAKMT_STATUS_BUFFER_TOO_SMALL);
  EXPECT_EQ(needed, 2);
  ASSERT_OK(hsaKmtPcSamplingCreate(1, &info, &trace));
  EXPECT_OK(hsaKmtPcSamplingStart(1, trace));
  EXPECT_OK(hsaKmtPcSamplingDestroy(1, trace));
  EXPECT_EQ(last<kfdx_pc_sample_args>(KFDX_IOC_PC_SAMPLE).trace_id, 4);
  EXPECT_THAT(operations, ElementsAre(KFDX_PCS_QUERY_CAPABILITIES, KFDX_PCS_CREATE, KFDX_PCS_START,
                                      KFDX_PCS_STOP, KFDX_PCS_DESTROY));
  EXPECT_OK(hsaKmtPcSamplingSupport());
  kfd.refuse(KFDX_IOC_PC_SAMPLE, ENOTTY);
  EXPECT_EQ(hsaKmtPcSamplingSupport(), HSAKMT_STATUS_NOT_SUPPORTED);
}

TEST_F(Calls, PcSamplingIsDetectedWhicheverErrnoUnknownIoctlsGet) {
  start_with();
  for (const int unknown : {ENOTTY, EINVAL}) {
    kfd.refuse(_IO(AMDKFD_IOCTL_BASE, 0xff), unknown);
    kfd.refuse(KFDX_IOC_PC_SAMPLE, unknown);
    EXPECT_EQ(hsaKmtPcSamplingSupport(), HSAKMT_STATUS_NOT_SUPPORTED) << unknown;
    kfd.on<kfdx_pc_sample_args>(KFDX_IOC_PC_SAMPLE,
                                [](auto& args) { return args.gpu_id ? -ENOSPC : -EINVAL; });
    EXPECT_OK(hsaKmtPcSamplingSupport()) << unknown;
  }
}

// In AMD's pmc_table.c, Fiji's VGT block has the counters 0 to 145, and that of Polaris one more.
TEST_F(Calls, FijiAndPolarisHaveCountersOfTheirOwn) {
  start_with({{.gfx = 80003, .device_id = 0x7300}, {.gfx = 80003, .device_id = 0x67df}});
  const auto vgt_counters = [](uint32_t node) -> uint32_t {
    HsaCounterProperties* table = nullptr;
    EXPECT_OK(hsaKmtPmcGetCounterProperties(node, &table));
    if (!table)
      return 0;
    HsaCounterBlockProperties* block = table->Blocks;
    for (uint32_t i = 0; i < table->NumBlocks; ++i) {
      if (block->BlockId.Data1 == HSA_PROFILEBLOCK_AMD_VGT.Data1)
        return block->NumCounters;
      HsaCounter* first = block->Counters;
      block = reinterpret_cast<HsaCounterBlockProperties*>(first + block->NumCounters);
    }
    return 0;
  };
  EXPECT_EQ(vgt_counters(1), 146);
  EXPECT_EQ(vgt_counters(2), 147);
}

TEST_F(Calls, IommuCountersAreReadThroughPerf) {
  const std::string iommu = "/sys/bus/event_source/devices/amd_iommu_0/";
  kfd.write(iommu + "type", "9\n");
  kfd.write(iommu + "events/mem_pass_untrans", "csource=0x01\n");
  kfd.write(iommu + "events/smi_recv", "csource=0x17\n");
  kfd.write("/sys/devices/virtual/kfd/kfd/topology/nodes/0/perf/iommu/max_concurrent", "2\n");
  start_with({{.gfx = 70000}});
  HsaCounterProperties* table = nullptr;
  ASSERT_OK(hsaKmtPmcGetCounterProperties(1, &table));
  ASSERT_EQ(table->NumBlocks, 2);
  HsaCounter* first = table->Blocks[0].Counters;
  auto* block = reinterpret_cast<HsaCounterBlockProperties*>(first + table->Blocks[0].NumCounters);
  ASSERT_EQ(block->NumCounters, 2);

  HsaPmcTraceRoot root{};
  std::vector<HsaCounter> too_many(3, block->Counters[0]);
  EXPECT_EQ(hsaKmtPmcRegisterTrace(1, 3, too_many.data(), &root), HSAKMT_STATUS_INVALID_PARAMETER);
  ASSERT_OK(hsaKmtPmcRegisterTrace(1, 2, block->Counters, &root));
  const size_t descriptors = open_descriptors();
  uint64_t counts[2] = {};
  ASSERT_OK(hsaKmtPmcAcquireTraceAccess(1, root.TraceId));
  ASSERT_OK(hsaKmtPmcStartTrace(root.TraceId, counts, sizeof(counts)));
  ASSERT_OK(hsaKmtPmcQueryTrace(root.TraceId));
  EXPECT_OK(hsaKmtPmcStopTrace(root.TraceId));
  EXPECT_OK(hsaKmtPmcUnregisterTrace(1, root.TraceId));
  EXPECT_THAT(kfd.perf_configs, ElementsAre(0x900000001, 0x900000017));
  EXPECT_THAT(counts, ElementsAre(1000, 23000));
  EXPECT_EQ(open_descriptors(), descriptors);
}

}  // namespace
