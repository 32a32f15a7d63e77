// SPDX-License-Identifier: MIT
#include "tests/unit/thunk/fixture.h"

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "common/system_error.h"

namespace {

void check(HSAKMT_STATUS status, const char* what) {
  if (status != HSAKMT_STATUS_SUCCESS)
    throw std::runtime_error(std::string(what) + " gave status " + std::to_string(status));
}

}  // namespace

Thunk::~Thunk() {
  for (const char* variable : variables_)
    unsetenv(variable);
}

void Thunk::set(const char* variable, const char* value) {
  variables_.push_back(variable);
  setenv(variable, value, 1);
}

uint32_t Thunk::start() {
  HsaSystemProperties system{};
  check(hsaKmtOpenKFD(), "opening");
  check(hsaKmtAcquireSystemProperties(&system), "the snapshot");
  return system.NumNodes;
}

void Thunk::start_with(const std::vector<FakeGpu>& gpus) {
  kfd.add_cpus(0, {0, 1});
  for (const FakeGpu& gpu : gpus)
    kfd.add_gpu(gpu);
  start();
}

HsaNodeProperties Thunk::properties(uint32_t node) {
  HsaNodeProperties result{};
  check(hsaKmtGetNodeProperties(node, &result), "reading a node");
  return result;
}

std::vector<HsaMemoryProperties> Thunk::banks(uint32_t node) {
  std::vector<HsaMemoryProperties> result(properties(node).NumMemoryBanks);
  check(hsaKmtGetNodeMemoryProperties(node, result.size(), result.data()), "reading banks");
  return result;
}

char* Thunk::allocate(uint64_t size, uint32_t node, HsaMemFlags flags) {
  void* result = nullptr;
  check(hsaKmtAllocMemory(node, size, flags, &result), "allocating");
  return static_cast<char*>(result);
}

HsaPointerInfo Thunk::query(const void* pointer) {
  HsaPointerInfo info;
  memset(&info, 0xff, sizeof(info));
  const HSAKMT_STATUS status = hsaKmtQueryPointerInfo(pointer, &info);
  EXPECT_EQ(status, info.Type == HSA_POINTER_UNKNOWN ? HSAKMT_STATUS_ERROR : HSAKMT_STATUS_SUCCESS);
  return info;
}

HsaQueueResource Thunk::create_queue(HSA_QUEUE_TYPE type, uint32_t node, HsaEvent* error_event) {
  static HSAint64 ring[512];
  HsaQueueResource resource{.QueueWptrValue = 8, .QueueRptrValue = 16, .ErrorReason = ring};
  check(hsaKmtCreateQueue(node, type, 100, HSA_QUEUE_PRIORITY_NORMAL, ring, sizeof(ring),
                          error_event, &resource),
        "creating a queue");
  return resource;
}

HsaEvent* Thunk::create_event(HSA_EVENTTYPE type) {
  HsaEventDescriptor descriptor{.EventType = type};
  HsaEvent* event = nullptr;
  check(hsaKmtCreateEvent(&descriptor, false, false, &event), "creating an event");
  return event;
}

std::string Thunk::stderr_of(const std::function<void()>& body) {
  testing::internal::CaptureStderr();
  EXPECT_NO_THROW(body());
  return testing::internal::GetCapturedStderr();
}

void Thunk::in_child(const std::function<void()>& body) {
  fflush(stdout);
  const pid_t child = kfdkit::checked(fork(), "fork");
  if (child == 0) {
    EXPECT_NO_THROW(body());
    fflush(stdout);
    _exit(HasFailure());
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0) << "in the child";
}

bool Thunk::readable(const void* pointer) {
  int ends[2];
  kfdkit::checked(pipe(ends), "pipe");
  const bool result = write(ends[1], pointer, 1) == 1;
  close(ends[0]);
  close(ends[1]);
  return result;
}

size_t Thunk::open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

size_t Thunk::mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}
