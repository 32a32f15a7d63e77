// SPDX-License-Identifier: MIT
// Two contexts in one process, driven through the bodies in libhsakmt/api/ without the exported
// functions. These tests also run under ThreadSanitizer.
#include <array>
#include <thread>

#include "libhsakmt/api/memory.h"
#include "libhsakmt/api/queues.h"
#include "libhsakmt/api/runtime.h"
#include "libhsakmt/api/topology.h"
#include "tests/unit/thunk/fixture.h"

namespace {

namespace api = hsakmt::api;
using hsakmt::Context;

class TwoContexts : public Thunk {
 protected:
  void SetUp() override {
    kfd.add_cpus(0, {0, 1});
    kfd.add_gpu({.capability = kSvmCapable});
    first = open_context({});
    second = open_context({.disable_cache = true, .use_svm = false});
  }

  static Context* open_context(const hsakmt::Settings& settings) {
    auto* context = new Context(settings);
    HsaSystemProperties system;
    api::acquire_system_properties(*context, &system);
    return context;
  }

  static void* allocate_in(Context& context) {
    void* memory = nullptr;
    api::allocate_memory(context, 0, kPage, 0, kHost, &memory);
    return memory;
  }

  static bool knows(Context& context, const void* pointer) {
    HsaPointerInfo info;
    return api::query_pointer(context, pointer, &info) == HSAKMT_STATUS_SUCCESS;
  }

  template <class Body>
  static HSAKMT_STATUS status(Body body) {
    return hsakmt::status_of(body);
  }

  Context* first = nullptr;
  Context* second = nullptr;
};

TEST_F(TwoContexts, EachHasItsOwnDescriptorAndMemory) {
  ASSERT_NE(first->driver.fd(), second->driver.fd());
  void* of_first = allocate_in(*first);
  EXPECT_EQ(kfd.last_ioctl_fd, first->driver.fd());
  void* of_second = allocate_in(*second);
  EXPECT_EQ(kfd.last_ioctl_fd, second->driver.fd());
  ASSERT_NE(of_first, of_second);

  EXPECT_TRUE(knows(*first, of_first) && knows(*second, of_second));
  EXPECT_FALSE(knows(*first, of_second) || knows(*second, of_first));
  EXPECT_EQ(status([&] { api::free_memory(*second, of_first); }),
            HSAKMT_STATUS_MEMORY_NOT_REGISTERED);
  api::free_memory(*first, of_first);
  EXPECT_FALSE(readable(of_first));
  EXPECT_TRUE(readable(of_second));
}

TEST_F(TwoContexts, EachFollowsItsOwnSettings) {
  const auto is_uncached = [&](Context& context) {
    const FakeKfd::Buffer& buffer = kfd.buffer_at(address(allocate_in(context)));
    return (buffer.args.flags & KFD_IOC_ALLOC_MEM_FLAGS_UNCACHED) != 0;
  };
  const auto has_svm = [](Context& context) {
    return api::get_node_properties(context, 1).Capability.ui32.SVMAPISupported != 0;
  };
  EXPECT_TRUE(!is_uncached(*first) && has_svm(*first));
  EXPECT_TRUE(is_uncached(*second) && !has_svm(*second));
}

TEST_F(TwoContexts, EachHasItsOwnQueuesSnapshotAndRuntime) {
  HsaQueueResource queue{};
  api::create_queue(*first, 1, HSA_QUEUE_SDMA, 100, HSA_QUEUE_PRIORITY_NORMAL, {},
                    allocate_in(*first), kPage, nullptr, &queue);
  EXPECT_EQ(status([&] { api::destroy_queue(*second, queue.QueueId); }),
            HSAKMT_STATUS_INVALID_PARAMETER);
  EXPECT_OK(status([&] { api::destroy_queue(*first, queue.QueueId); }));

  api::enable_runtime(*first, nullptr, false);
  EXPECT_TRUE(first->runtime.is_rocm5());
  EXPECT_FALSE(second->runtime.is_rocm5());

  first->snapshots.release();
  EXPECT_EQ(status([&] { allocate_in(*first); }), HSAKMT_STATUS_INVALID_NODE_UNIT);
  EXPECT_OK(status([&] { allocate_in(*second); }));
}

// The type's number, the field's place and the version are those of Linux's kfd_ioctl.h.
TEST_F(TwoContexts, AnSdmaQueueChoosesItsEngineIfTheDriverIsNewEnough) {
  const auto create = [](Context& context, uint32_t type) {
    const hsakmt::Machine& machine = context.held_machine();
    HsaQueueResource queue{};
    return status([&] {
      context.queues.create(machine, context.memory(), machine.gpus.at(0),
                            {.type = type,
                             .ring = address(allocate_in(context)),
                             .ring_size = kPage,
                             .sdma_engine = 3},
                            queue);
    });
  };
  EXPECT_OK(create(*first, KFD_IOC_QUEUE_TYPE_SDMA));
  EXPECT_EQ(create(*first, KFD_IOC_QUEUE_TYPE_COMPUTE), HSAKMT_STATUS_INVALID_PARAMETER);
  kfd.minor_version = 16;
  EXPECT_EQ(create(*open_context({}), KFD_IOC_QUEUE_TYPE_SDMA), HSAKMT_STATUS_NOT_SUPPORTED);

  ASSERT_THAT(kfd.sent_bytes(AMDKFD_IOC_CREATE_QUEUE), testing::ElementsAre(testing::SizeIs(96)));
  const auto words = kfd.sent<std::array<uint32_t, 24>>(AMDKFD_IOC_CREATE_QUEUE).at(0);
  EXPECT_EQ(words[10], 4) << "queue_type";
  EXPECT_EQ(words[22], 3) << "sdma_engine_id";
}

TEST_F(TwoContexts, TheExportedFunctionsUseNeither) {
  void* memory = allocate_in(*first);
  start();
  EXPECT_EQ(query(memory).Type, HSA_POINTER_UNKNOWN);
  ASSERT_OK(hsaKmtCloseKFD());
  EXPECT_OK(status([&] { api::free_memory(*first, memory); }));
}

TEST_F(TwoContexts, BothWorkAtOnce) {
  const size_t buffers = kfd.buffers.size();
  const auto work = [](Context* mine, Context* other) {
    for (int round = 0; round < 200; ++round) {
      void* memory = allocate_in(*mine);
      api::map_memory(*mine, memory, kPage, nullptr);
      EXPECT_TRUE(knows(*mine, memory));
      EXPECT_FALSE(knows(*other, memory));
      api::unmap_memory(*mine, memory);
      api::free_memory(*mine, memory);
    }
  };
  {
    const std::jthread thread(work, first, second);
    work(second, first);
  }
  EXPECT_EQ(kfd.buffers.size(), buffers);
}

}  // namespace
