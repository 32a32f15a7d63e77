// SPDX-License-Identifier: MIT
// What differs between ROCm releases: the layouts of nodes and links, and the calls added
// after 6.2.
#include <array>

#include "libhsakmt/abi/layouts.h"
#include "tests/unit/thunk/fixture.h"

namespace {

constexpr uint32_t kUntouched = 0xeeeeeeee;
constexpr int kAbsent = -1;

// Sizes and offsets in bytes, as the compiler gives them for AMD's header of that release. Those of
// 7.2 were read from the machine code of Debian's ROCr 7.2.4, whose headers are not packaged.
struct ReleaseLayout {
  const char* name;
  HSAKMT_STATUS (*get_node)(HSAuint32, void*);
  HSAKMT_STATUS (*get_links)(HSAuint32, HSAuint32, void*);
  int node_size, link_count, capability2, wave_size, engine, override, gpu_id, save_area;
  int link_size, sdma_engines, link_flags;
};

void PrintTo(const ReleaseLayout& layout, std::ostream* out) { *out << layout.name; }

constexpr ReleaseLayout kReleaseLayouts[] = {
    {"rocm62", plain_node_properties, plain_link_properties,  //
     356, 16, kAbsent, 44, 68, kAbsent, 348, kAbsent, 48, kAbsent, 44},
    {"rocm63", hsakmt_node_properties_603, hsakmt_link_properties_603,  //
     360, 16, kAbsent, 44, 68, 72, 352, kAbsent, 52, 44, 48},
    {"rocm64", hsakmt_node_properties_604, hsakmt_link_properties_603,  //
     364, 20, kAbsent, 48, 72, 76, 356, kAbsent, 52, 44, 48},
    {"rocm70", hsakmt_node_properties_700, hsakmt_link_properties_603,  //
     368, 20, 36, 52, 76, 80, 360, kAbsent, 52, 44, 48},
    {"rocm72", hsakmt_node_properties_702, hsakmt_link_properties_603,  //
     376, 20, 36, 52, 76, 80, 360, 368, 52, 44, 48}};

class EachRelease : public Thunk, public testing::WithParamInterface<ReleaseLayout> {
 protected:
  EachRelease() { words_.fill(kUntouched); }

  void* buffer() { return words_.data(); }
  uint32_t at(int offset) const { return words_.at(offset / 4); }
  void expect_if_present(int offset, uint32_t value) const {
    if (offset != kAbsent) {
      EXPECT_EQ(at(offset), value) << "at " << offset;
    }
  }
  void expect_size(int size) const {
    for (int offset = 0; offset < static_cast<int>(sizeof(words_)); offset += 4)
      EXPECT_EQ(at(offset) != kUntouched, offset < size) << "at " << offset;
  }

 private:
  std::array<uint32_t, 128> words_;
};

INSTANTIATE_TEST_SUITE_P(Layouts, EachRelease, testing::ValuesIn(kReleaseLayouts),
                         [](const auto& layout) { return layout.param.name; });

// An HSA_ENGINE_ID has the firmware in bits 0 to 9, and then the major, minor and stepping.
constexpr uint32_t kGfx1031 = 10 << 10 | 3 << 16 | 1 << 24;
constexpr uint32_t kGfx1030 = 10 << 10 | 3 << 16;

TEST_P(EachRelease, GetsANodeInItsOwnLayout) {
  const ReleaseLayout& layout = GetParam();
  start_with({{.gfx = 100301,
               .more = "capability2 1\nwave_front_size 32\nfw_version 77\ncwsr_size 40960\n"
                       "ctl_stack_size 8192\n"}});
  ASSERT_OK(layout.get_node(1, buffer()));
  expect_size(layout.node_size);
  EXPECT_EQ(at(layout.link_count), 1);
  EXPECT_EQ(at(layout.wave_size), 32);
  EXPECT_EQ(at(layout.engine), kGfx1031 | 77);
  EXPECT_EQ(at(layout.gpu_id), FakeKfd::gpu_id(1));
  expect_if_present(layout.capability2, 1);
  expect_if_present(layout.override, 0);
  expect_if_present(layout.save_area, 40960);
  expect_if_present(layout.save_area == kAbsent ? kAbsent : layout.save_area + 4, 8192);
}

TEST_P(EachRelease, GetsAnOverrideWhereItLooksForOne) {
  const ReleaseLayout& layout = GetParam();
  set("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
  start_with({{.gfx = 100301, .more = "fw_version 77\n"}});
  ASSERT_OK(layout.get_node(1, buffer()));
  EXPECT_EQ(at(layout.engine), (layout.override == kAbsent ? kGfx1030 : kGfx1031) | 77);
  expect_if_present(layout.override, kGfx1030);
}

TEST_P(EachRelease, GetsLinksInItsOwnLayout) {
  const ReleaseLayout& layout = GetParam();
  kfd.add_cpus(0, {0, 1});
  kfd.add_gpu();
  kfd.add_gpu();
  kfd.link(1, 2, HSA_IOLINK_TYPE_XGMI, 15, "recommended_sdma_engine_id_mask 12\nflags 17\n");
  start();
  ASSERT_OK(layout.get_links(1, 2, buffer()));
  expect_size(2 * layout.link_size);
  const int second = layout.link_size;
  EXPECT_EQ(at(second), HSA_IOLINK_TYPE_XGMI);
  EXPECT_EQ(at(second + layout.link_flags), 17);
  expect_if_present(layout.sdma_engines == kAbsent ? kAbsent : second + layout.sdma_engines, 12);
}

TEST_P(EachRelease, GetsNothingFromACallThatFails) {
  start_with();
  EXPECT_EQ(GetParam().get_node(2, buffer()), HSAKMT_STATUS_INVALID_NODE_UNIT);
  EXPECT_EQ(GetParam().get_links(1, 2, buffer()), HSAKMT_STATUS_INVALID_PARAMETER);
  expect_size(0);
  EXPECT_EQ(GetParam().get_node(1, nullptr), HSAKMT_STATUS_INVALID_PARAMETER);
  EXPECT_EQ(GetParam().get_links(1, 1, nullptr), HSAKMT_STATUS_INVALID_PARAMETER);
}

class AddedCalls : public Thunk {
 protected:
  HSAKMT_STATUS create_ext(HSA_QUEUE_TYPE type, uint32_t engine) {
    queue.Queue_read_ptr_aql = &read_index;
    queue.Queue_write_ptr_aql = &write_index;
    return hsaKmtCreateQueueExt(1, type, 100, HSA_QUEUE_PRIORITY_NORMAL, engine, ring, sizeof(ring),
                                nullptr, &queue);
  }

  HsaQueueResource queue{};
  HSAuint64 read_index = 0;
  HSAuint64 write_index = 0;
  HSAuint64 ring[512]{};
};

TEST_F(AddedCalls, OnlyOneTypeOfQueueUsesTheEngine) {
  start_with();
  ASSERT_OK(create_ext(HSA_QUEUE_SDMA_BY_ENG_ID, 3));
  ASSERT_OK(create_ext(HSA_QUEUE_SDMA, 3));
  ASSERT_OK(create_ext(HSA_QUEUE_COMPUTE_AQL, 3));
  // Linux's kfd_ioctl.h has the type in word 10 and the engine in word 22, and the types 4, 1
  // and 2.
  const std::vector<std::string> sent = kfd.sent_bytes(AMDKFD_IOC_CREATE_QUEUE);
  const auto word = [&](size_t call, size_t index) {
    uint32_t value = 0;
    sent.at(call).copy(reinterpret_cast<char*>(&value), 4, 4 * index);
    return value;
  };
  EXPECT_THAT((std::array{word(0, 10), word(1, 10), word(2, 10)}), testing::ElementsAre(4, 1, 2));
  EXPECT_THAT((std::array{word(0, 22), word(1, 22), word(2, 22)}), testing::ElementsAre(3, 0, 0));
  EXPECT_EQ(hsaKmtCreateQueue(1, HSA_QUEUE_SDMA_BY_ENG_ID, 100, HSA_QUEUE_PRIORITY_NORMAL, ring,
                              sizeof(ring), nullptr, &queue),
            HSAKMT_STATUS_INVALID_PARAMETER);
}

TEST_F(AddedCalls, AnOlderDriverCannotChooseTheEngine) {
  kfd.minor_version = 16;
  start_with();
  EXPECT_EQ(create_ext(HSA_QUEUE_SDMA_BY_ENG_ID, 0), HSAKMT_STATUS_NOT_SUPPORTED);
  EXPECT_THAT(kfd.queues, testing::IsEmpty());
  EXPECT_OK(create_ext(HSA_QUEUE_SDMA, 0));
}

// The values are those that ROCr stores itself when it has its built-in thunk.
TEST_F(AddedCalls, TheDoorbellGetsTheLastAqlPacketOrTheWritePointer) {
  start_with();
  ASSERT_OK(create_ext(HSA_QUEUE_COMPUTE_AQL, 0));
  *queue.Queue_DoorBell_aql = 99;
  EXPECT_OK(hsaKmtQueueRingDoorbell(queue.QueueId));
  EXPECT_EQ(*queue.Queue_DoorBell_aql, 99) << "there is no packet yet";
  write_index = (1ULL << 32) + 5;
  EXPECT_OK(hsaKmtQueueRingDoorbell(queue.QueueId));
  EXPECT_EQ(*queue.Queue_DoorBell_aql, (1ULL << 32) + 4);

  ASSERT_OK(create_ext(HSA_QUEUE_SDMA, 0));
  *queue.Queue_write_ptr_aql = 64;
  EXPECT_OK(hsaKmtQueueRingDoorbell(queue.QueueId));
  EXPECT_EQ(*queue.Queue_DoorBell_aql, 64);
  ASSERT_OK(hsaKmtDestroyQueue(queue.QueueId));
  EXPECT_EQ(hsaKmtQueueRingDoorbell(queue.QueueId), HSAKMT_STATUS_INVALID_PARAMETER);
}

TEST_F(AddedCalls, ANarrowDoorbellIsNotRung) {
  start_with({{.gfx = 80003}});
  ASSERT_OK(create_ext(HSA_QUEUE_COMPUTE_AQL, 0));
  write_index = 5;
  EXPECT_EQ(hsaKmtQueueRingDoorbell(queue.QueueId), HSAKMT_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(*queue.Queue_DoorBell, 0);
}

TEST_F(AddedCalls, ADmaBufWithoutNodesGetsAddressesOnRequest) {
  start_with();
  kfd.on<kfd_ioctl_get_dmabuf_info_args>(AMDKFD_IOC_GET_DMABUF_INFO, [](auto& args) {
    args.size = kMiB;
    args.gpu_id = FakeKfd::gpu_id(1);
    return 0;
  });
  uint64_t imported_at = 0;
  kfd.on<kfd_ioctl_import_dmabuf_args>(AMDKFD_IOC_IMPORT_DMABUF, [&](auto& args) {
    imported_at = args.va_addr;
    kfd.buffers[args.handle = 77] = {};
    return 0;
  });
  HsaGraphicsResourceInfo info{};
  ASSERT_OK(hsaKmtRegisterGraphicsHandleToNodesExt(3, &info, 0, nullptr, {.Value = 0}));
  EXPECT_EQ(imported_at, 0);
  EXPECT_OK(hsaKmtDeregisterMemory(info.MemoryAddress));

  ASSERT_OK(hsaKmtRegisterGraphicsHandleToNodesExt(3, &info, 0, nullptr, {.Value = 1}));
  EXPECT_EQ(imported_at, address(info.MemoryAddress));
  ASSERT_OK(hsaKmtMapMemoryToGPU(info.MemoryAddress, kMiB, nullptr));
  EXPECT_THAT(kfd.buffers.at(77).mapped, testing::ElementsAre(FakeKfd::gpu_id(1)));
}

TEST_F(AddedCalls, WhatTheDriverLacksIsReported) {
  bool simulated = true;
  EXPECT_OK(hsaKmtModelEnabled(&simulated));
  EXPECT_FALSE(simulated);
  EXPECT_EQ(hsaKmtModelEnabled(nullptr), HSAKMT_STATUS_INVALID_PARAMETER);

  set("HSAKMT_DEBUG_LEVEL", "3");
  start_with();
  char* vram = allocate(kPage, 1, kHidden);
  EXPECT_THAT(stderr_of([&] {
                EXPECT_EQ(hsaKmtAisReadWriteFile(vram, kPage, 0, 0, HSA_AIS_READ, nullptr, nullptr),
                          HSAKMT_STATUS_NOT_SUPPORTED);
              }),
              testing::HasSubstr("between VRAM and a file"));
}

class HighPrecision : public Thunk {
 protected:
  // Linux's kfd_ioctl.h has the flags in the last of eight words.
  uint32_t flags_with(uint32_t minor_version, const char* setting) {
    kfd.minor_version = minor_version;
    set("HSA_HIGH_PRECISION_MODE", setting);
    start_with({{.gfx = 90500}});
    return kfd.sent<std::array<uint32_t, 8>>(AMDKFD_IOC_SET_MEMORY_POLICY).at(0).back();
  }
};

TEST_F(HighPrecision, IsAskedFor) { EXPECT_EQ(flags_with(18, "1"), 1); }
TEST_F(HighPrecision, IsOffByDefault) { EXPECT_EQ(flags_with(18, ""), 0); }
TEST_F(HighPrecision, IsNotSentWhereTheFieldIsPadding) { EXPECT_EQ(flags_with(17, "1"), 0); }

}  // namespace
