// SPDX-License-Identifier: MIT
// Regression tests for problems that users have reported. These need a real driver; those that a
// model of the driver can show are in tests/unit/thunk.
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "common/system_error.h"
#include "common/unique_fd.h"
#include "tests/kfdtest/support/queue.h"

namespace kfdkit::test {
namespace {

struct Usage {
  HSAuint64 free_vram = 0;
  ptrdiff_t descriptors = 0;
  ptrdiff_t mappings = 0;

  bool operator==(const Usage&) const = default;
};

Usage usage(const Gpu& gpu) {
  Usage now;
  KFD_CHECK(hsaKmtAvailableMemory(gpu.node, &now.free_vram));
  now.descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  std::ifstream maps("/proc/self/maps");
  now.mappings = std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
  return now;
}

TEST(Reports, ChildReadsLargeHostMemoryAndTheParentsQueueStillWorks) {
  SdmaQueue queue(open_gpus().at(0));
  const Buffer buffers[] = {Buffer::host(kPage), Buffer::host(4 * kMiB)};
  for (uint32_t round = 1; round <= 3; ++round) {
    for (const Buffer& buffer : buffers)
      queue.fill(buffer.data(), round, buffer.size());
    ASSERT_TRUE(queue.finish());
    const auto filled = [&](const Buffer& buffer) {
      return buffer.as().front() == round && buffer.as().back() == round;
    };
    EXPECT_TRUE(std::ranges::all_of(buffers, filled));
    const pid_t child = checked(fork(), "fork");
    if (child == 0)
      _exit(filled(buffers[1]) && hsaKmtOpenKFD() == HSAKMT_STATUS_SUCCESS ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

TEST(Reports, MemoryIsReleasedWhileItsAddressesStayReserved) {
  const Gpu& gpu = open_gpus().at(0);
  constexpr size_t kSize = 2 * kMiB;
  const Buffer reserved(0, size_t{64} << 30, {.ui32 = {.OnlyAddress = 1}});  // as ROCr does
  HsaAMDGPUDeviceHandle handle = nullptr;
  KFD_CHECK(hsaKmtGetAMDGPUDeviceHandle(gpu.node, &handle));
  usage(gpu);  // lets the C++ library map what it needs for this
  const Usage before = usage(gpu);

  for (int round = 0; round < 1000; ++round) {
    {
      const Buffer memory(gpu.node, kSize, {.ui32 = {.NonPaged = 1, .NoAddress = 1}});
      int fd = -1;
      HSAuint64 offset = 0;
      KFD_CHECK(hsaKmtExportDMABufHandle(memory.data(), kSize, &fd, &offset));
      const UniqueFd exported(fd);
      amdgpu_bo_import_result imported{};
      ASSERT_EQ(amdgpu_bo_import(static_cast<amdgpu_device_handle>(handle),
                                 amdgpu_bo_handle_type_dma_buf_fd, fd, &imported),
                0);
      for (const int operation : {AMDGPU_VA_OP_MAP, AMDGPU_VA_OP_UNMAP})
        ASSERT_EQ(amdgpu_bo_va_op(imported.buf_handle, 0, kSize, reserved.address(), 0, operation),
                  0);
      ASSERT_EQ(amdgpu_bo_free(imported.buf_handle), 0);
    }
    if (round % 100 == 99) {
      ASSERT_TRUE(eventually([&] { return usage(gpu) == before; })) << "after round " << round;
    }
  }
}

}  // namespace
}  // namespace kfdkit::test
