// SPDX-License-Identifier: MIT
//
// Buffers, contexts and SDMA jobs on the render node, through libdrm.
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <xf86drm.h>

#include <thread>

#include "common/mapping.h"
#include "common/unique_fd.h"
#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {
namespace {

void check_drm(int result, const char* call) {
  if (result != 0)
    throw std::system_error(-result, std::generic_category(), call);
}

// A buffer of libdrm's that the CPU maps, and the GPU at the same address.
class GemBuffer {
 public:
  GemBuffer(amdgpu_device_handle device, uint32_t heap) {
    amdgpu_bo_alloc_request request = {kPage, kPage, heap, AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED};
    amdgpu_bo_handle made = nullptr;
    check_drm(amdgpu_bo_alloc(device, &request, &made), "amdgpu_bo_alloc");
    object_.reset(made);
    check_drm(amdgpu_bo_cpu_map(made, &view_), "amdgpu_bo_cpu_map");
    check_drm(change(AMDGPU_VA_OP_MAP), "amdgpu_bo_va_op");
  }

  amdgpu_bo_handle object() const { return object_.get(); }
  Address address() const { return view_; }
  uint32_t& operator[](size_t index) const { return static_cast<uint32_t*>(view_)[index]; }
  int change(uint32_t operation) const {
    return amdgpu_bo_va_op(object(), 0, kPage, address().value, 0, operation);
  }

 private:
  std::unique_ptr<amdgpu_bo, int (*)(amdgpu_bo_handle)> object_ = {nullptr, amdgpu_bo_free};
  void* view_ = nullptr;
};

// A context, and a buffer for the packets of its jobs.
class Submitter {
 public:
  explicit Submitter(amdgpu_device_handle device) : packets_(device, AMDGPU_GEM_DOMAIN_GTT) {
    amdgpu_context_handle made = nullptr;
    check_drm(amdgpu_cs_ctx_create(device, &made), "amdgpu_cs_ctx_create");
    context_.reset(made);
    amdgpu_bo_handle object = packets_.object();
    amdgpu_bo_list_handle list = nullptr;
    check_drm(amdgpu_bo_list_create(device, 1, &object, nullptr, &list), "amdgpu_bo_list_create");
    list_.reset(list);
  }

  // Submits one job, with an indirect buffer for each vector.
  int submit(const std::vector<std::vector<uint32_t>>& buffers,
             uint32_t engine = AMDGPU_HW_IP_DMA) {
    constexpr size_t kAlignment = 64;  // In dwords.

    std::vector<amdgpu_cs_ib_info> infos;
    for (const std::vector<uint32_t>& dwords : buffers) {
      std::copy(dwords.begin(), dwords.end(), &packets_[used_]);
      infos.push_back({0, Address(&packets_[used_]).value, static_cast<uint32_t>(dwords.size())});
      used_ += kAlignment;
    }
    amdgpu_cs_request request = {};
    request.ip_type = engine;
    request.resources = list_.get();
    request.number_of_ibs = infos.size();
    request.ibs = infos.data();
    const int result = amdgpu_cs_submit(context_.get(), 0, &request, 1);
    job_ = result == 0 ? request.seq_no : job_;
    return result;
  }

  // Returns 0 if the latest job has run, -ETIME if it has not, or its error.
  int wait(milliseconds limit = kPatience) const {
    amdgpu_cs_fence fence = {context_.get(), AMDGPU_HW_IP_DMA, 0, 0, job_};
    uint32_t done = 0;
    const int result =
        amdgpu_cs_query_fence_status(&fence, std::chrono::nanoseconds(limit).count(), 0, &done);
    return result == 0 && done == 0 ? -ETIME : result;
  }

  bool was_reset() const {
    uint64_t flags = 0;
    check_drm(amdgpu_cs_query_reset_state2(context_.get(), &flags), "amdgpu_cs_query_reset_state2");
    return (flags & AMDGPU_CTX_QUERY2_FLAGS_RESET) != 0;
  }

 private:
  const GemBuffer packets_;
  std::unique_ptr<amdgpu_context, int (*)(amdgpu_context_handle)> context_ = {nullptr,
                                                                              amdgpu_cs_ctx_free};
  std::unique_ptr<amdgpu_bo_list, int (*)(amdgpu_bo_list_handle)> list_ = {nullptr,
                                                                           amdgpu_bo_list_destroy};
  size_t used_ = 0;
  uint64_t job_ = 0;
};

std::vector<uint32_t> copy_packet(Address target, Address source, uint32_t bytes) {
  return {1, bytes - 1, 0, source.low(), source.high(), target.low(), target.high()};
}

std::vector<uint32_t> fence_packet(Address target, uint32_t value) {
  return {5, target.low(), target.high(), value};
}

// Waits until the dword has the value.
std::vector<uint32_t> poll_packet(Address address, uint32_t value) {
  return {8 | 3 << 28 | 1U << 31, address.low(), address.high(), value, ~0U, 0xfff0004};
}

// If the thunk opens the GPU through libdrm, the jobs here share KFD's GPU address space. With an
// older thunk they have their own. The cases must pass either way.
class RenderNode : public GpuTest {
 protected:
  // The device is opened on first use, because a child could not use a device that its parent had
  // opened.
  amdgpu_device_handle device() {
    if (device_)
      return device_.get();
    const UniqueFd node(drmOpenRender(gpu().properties.DrmRenderMinor));
    uint32_t major = 0, minor = 0;
    amdgpu_device_handle device = nullptr;
    check_drm(amdgpu_device_initialize(node.get(), &major, &minor, &device),
              "amdgpu_device_initialize");
    device_.reset(device);
    return device;
  }

 private:
  std::unique_ptr<amdgpu_device, int (*)(amdgpu_device_handle)> device_ = {
      nullptr, amdgpu_device_deinitialize};
};

TEST_F(RenderNode, JobsRunTheirBuffersInOrder) {
  drm_amdgpu_info_hw_ip sdma = {};
  ASSERT_EQ(amdgpu_query_hw_ip_info(device(), AMDGPU_HW_IP_DMA, 0, &sdma), 0);
  ASSERT_EQ(sdma.available_rings & 1, 1);

  const GemBuffer gtt(device(), AMDGPU_GEM_DOMAIN_GTT), vram(device(), AMDGPU_GEM_DOMAIN_VRAM);
  Submitter jobs(device());
  ASSERT_EQ(jobs.submit({poll_packet(&gtt[0], 1), fence_packet(&vram[0], 7),
                         copy_packet(&vram[1], &vram[0], 4)}),
            0);
  ASSERT_EQ(jobs.submit({copy_packet(&gtt[1], &vram[0], 8)}), 0);
  EXPECT_EQ(jobs.wait(milliseconds(20)), -ETIME);
  EXPECT_EQ(load(vram[0]), 0);

  store(gtt[0], 1);
  ASSERT_EQ(jobs.wait(), 0);
  EXPECT_EQ(std::vector(&gtt[1], &gtt[4]), (std::vector<uint32_t>{7, 7, 0}));
  EXPECT_FALSE(jobs.was_reset());
}

TEST_F(RenderNode, ABufferMayBeUnmappedOnceItsJobIsSubmitted) {
  const GemBuffer gate(device(), AMDGPU_GEM_DOMAIN_GTT), target(device(), AMDGPU_GEM_DOMAIN_GTT);
  Submitter jobs(device());
  ASSERT_EQ(jobs.submit({poll_packet(&gate[0], 1), fence_packet(&target[0], 7)}), 0);
  const std::jthread opener([&] {
    std::this_thread::sleep_for(milliseconds(50));
    store(gate[0], 1);
  });
  ASSERT_EQ(target.change(AMDGPU_VA_OP_UNMAP), 0);
  ASSERT_EQ(jobs.wait(), 0);
  EXPECT_EQ(target[0], 7);
}

TEST_F(RenderNode, KfdImportsABufferWithItsMetadata) {
  const GemBuffer buffer(device(), AMDGPU_GEM_DOMAIN_VRAM);
  amdgpu_bo_metadata metadata = {0, 0, 2 * sizeof(uint32_t), {11, 12}};
  ASSERT_EQ(amdgpu_bo_set_metadata(buffer.object(), &metadata), 0);
  amdgpu_bo_info described = {};
  ASSERT_EQ(amdgpu_bo_query_info(buffer.object(), &described), 0);
  EXPECT_EQ(described.alloc_size, kPage);
  EXPECT_EQ(described.preferred_heap, AMDGPU_GEM_DOMAIN_VRAM);
  EXPECT_EQ(described.metadata.umd_metadata[1], 12);

  uint32_t descriptor = 0;
  ASSERT_EQ(amdgpu_bo_export(buffer.object(), amdgpu_bo_handle_type_dma_buf_fd, &descriptor), 0);
  const UniqueFd dmabuf(static_cast<int>(descriptor));
  HsaGraphicsResourceInfo info = {};
  uint32_t node = gpu().node;
  ASSERT_KFD(hsaKmtRegisterGraphicsHandleToNodes(dmabuf.get(), &info, 1, &node));
  ASSERT_EQ(info.MetadataSizeInBytes, metadata.size_metadata);
  EXPECT_EQ(static_cast<const uint32_t*>(info.Metadata)[1], 12);

  ASSERT_KFD(hsaKmtMapMemoryToGPU(info.MemoryAddress, info.SizeInBytes, nullptr));
  SdmaQueue queue(gpu());
  queue.fence(info.MemoryAddress, 7);
  EXPECT_TRUE(queue.finish());
  EXPECT_EQ(buffer[0], 7);
  ASSERT_KFD(hsaKmtUnmapMemoryToGPU(info.MemoryAddress));
  ASSERT_KFD(hsaKmtDeregisterMemory(info.MemoryAddress));
}

TEST_F(RenderNode, AnErrorCancelsTheJobsAndLosesOnlyTheContextsSoFar) {
  if (!is_virtual())
    GTEST_SKIP() << "it would reset a real GPU";
  in_child([this] {
    const GemBuffer buffer(device(), AMDGPU_GEM_DOMAIN_GTT);
    const Mapping unmapped = Mapping::anonymous(kPage, PROT_NONE);
    const std::vector<uint32_t> cut_short = {5, buffer.address().low()};
    for (const auto& bad : {fence_packet(unmapped.data(), 1), {0xfe}, cut_short}) {
      buffer[0] = 0;
      Submitter jobs(device());
      ASSERT_EQ(jobs.submit({poll_packet(&buffer[0], 1), bad}), 0);
      ASSERT_EQ(jobs.submit({fence_packet(&buffer[1], 1)}), 0);
      store(buffer[0], 1);
      EXPECT_EQ(jobs.wait(), -ECANCELED);
      EXPECT_TRUE(jobs.was_reset());
      EXPECT_EQ(jobs.submit({fence_packet(&buffer[1], 1)}), -ECANCELED);
    }
    Submitter jobs(device());
    EXPECT_EQ(jobs.submit({{0}}, AMDGPU_HW_IP_COMPUTE), -EINVAL);
    ASSERT_EQ(jobs.submit({fence_packet(&buffer[2], 2)}), 0);
    ASSERT_EQ(jobs.wait(), 0);
    EXPECT_EQ(std::vector(&buffer[1], &buffer[3]), (std::vector<uint32_t>{0, 2}));
  });
}

}  // namespace
}  // namespace kfdkit::test
