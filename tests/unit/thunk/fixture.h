// SPDX-License-Identifier: MIT
#pragma once

#include <gmock/gmock.h>

#include "tests/unit/thunk/fake_kfd.h"

#define ASSERT_OK(call) ASSERT_EQ(call, HSAKMT_STATUS_SUCCESS)
#define EXPECT_OK(call) EXPECT_EQ(call, HSAKMT_STATUS_SUCCESS)

constexpr HsaMemFlags kHost{.ui32 = {.HostAccess = 1}};
constexpr HsaMemFlags kPinned{.ui32 = {.NonPaged = 1, .HostAccess = 1}};
constexpr HsaMemFlags kHidden{.ui32 = {.NonPaged = 1, .CoarseGrain = 1}};

inline uint64_t address(const volatile void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

// A test describes a machine to `kfd`, and then starts the library on it.
class Thunk : public testing::Test {
 public:
  ~Thunk() override;

 protected:
  // Sets an environment variable until the test ends.
  void set(const char* variable, const char* value);
  // Opens and takes a snapshot. Returns the number of nodes.
  static uint32_t start();
  // Adds a node with two CPUs and these GPUs, and calls start().
  void start_with(const std::vector<FakeGpu>& gpus = {{}});

  static HsaNodeProperties properties(uint32_t node);
  static std::vector<HsaMemoryProperties> banks(uint32_t node);
  static char* allocate(uint64_t size, uint32_t node = 0, HsaMemFlags flags = kHost);
  static HsaPointerInfo query(const void* pointer);
  static HsaQueueResource create_queue(HSA_QUEUE_TYPE type, uint32_t node = 1,
                                       HsaEvent* error_event = nullptr);
  static HsaEvent* create_event(HSA_EVENTTYPE type = HSA_EVENTTYPE_SIGNAL);

  static std::string stderr_of(const std::function<void()>& body);
  // Runs the body in a forked child, whose failures become the test's.
  static void in_child(const std::function<void()>& body);
  static bool readable(const void* pointer);
  static size_t open_descriptors();
  static size_t mappings();

  FakeKfd kfd;

 private:
  std::vector<const char*> variables_;
};
