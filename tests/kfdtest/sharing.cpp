// SPDX-License-Identifier: MIT
//
// One buffer under several names: IPC handles, dma-bufs and GEM objects.
#include <amdgpu.h>
#include <amdgpu_drm.h>

#include "common/mapping.h"
#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {
namespace {

constexpr size_t kSize = 16 * kPage;

// A buffer that was imported, mapped on the first GPU.
class Import {
 public:
  explicit Import(void* data) : data_(data) {
    KFD_CHECK(hsaKmtMapMemoryToGPU(data, kSize, nullptr));
  }
  Import(const Import&) = delete;
  ~Import() {
    EXPECT_KFD(hsaKmtUnmapMemoryToGPU(data_));
    EXPECT_KFD(hsaKmtDeregisterMemory(data_));
  }

  void* data() const { return data_; }

 private:
  void* data_;
};

class Sharing : public GpuTest {
 protected:
  static void put(Address target, uint32_t seed, size_t size = kSize) {
    const Buffer source = Buffer::host(size);
    write_pattern(source.as(), seed);
    SdmaQueue queue(gpu());
    queue.copy(target, source.data(), size);
    ASSERT_TRUE(queue.finish());
  }

  static testing::AssertionResult holds(Address source, uint32_t seed, size_t size = kSize) {
    const Buffer seen = Buffer::host(size);
    SdmaQueue queue(gpu());
    queue.copy(seen.data(), source, size);
    if (!queue.finish())
      return testing::AssertionFailure() << "the copy does not finish";
    return has_pattern(seen.as(), seed);
  }
};

class Ipc : public Sharing {
 protected:
  struct Handle {
    HsaSharedMemoryHandle words;
  };

  void SetUp() override {
    Sharing::SetUp();
    if (IsSkipped() || is_virtual())
      return;
    Handle handle = {};
    if (hsaKmtShareMemory(Buffer::vram(gpu(), kSize).data(), kSize, &handle.words) !=
        HSAKMT_STATUS_SUCCESS)
      GTEST_SKIP() << "the driver has no IPC ioctls";
  }

  static Handle share(const Buffer& buffer) {
    Handle handle = {};
    KFD_CHECK(hsaKmtShareMemory(buffer.data(), buffer.size(), &handle.words));
    return handle;
  }

  static Import import(const Handle& handle) {
    void* data = nullptr;
    HSAuint64 size = 0;
    KFD_CHECK(hsaKmtRegisterSharedHandle(&handle.words, &data, &size));
    EXPECT_EQ(size, kSize);
    return Import(data);
  }
};

TEST_F(Ipc, BothProcessesSeeEachOthersWrites) {
  const Buffer buffer = Buffer::vram(gpu(), kSize);
  put(buffer.data(), 1);
  const Handle handle = share(buffer);
  in_child([&] {
    const Import shared = import(handle);
    EXPECT_TRUE(holds(shared.data(), 1));
    put(shared.data(), 2);
  });
  EXPECT_TRUE(holds(buffer.data(), 2));
}

TEST_F(Ipc, ImportOutlivesTheExporter) {
  Child exporter([](const Channel& parent) {
    const Buffer buffer = Buffer::vram(gpu(), kSize);
    put(buffer.data(), 3);
    parent.send(share(buffer));
    parent.receive();
  });
  const Import shared = import(exporter.channel().receive<Handle>());
  exporter.kill();
  EXPECT_TRUE(holds(shared.data(), 3));
}

TEST_F(Ipc, WrongAndStaleHandlesAreRefused) {
  std::optional buffer = Buffer::vram(gpu(), kSize);
  const Handle handle = share(*buffer);
  Handle wrong = handle;
  wrong.words[2] ^= 1;
  EXPECT_THROW(import(wrong), KfdError);
  buffer.reset();
  EXPECT_THROW(import(handle), KfdError);
}

class DmaBuf : public Sharing {
 protected:
  void SetUp() override {
    Sharing::SetUp();
    if (!IsSkipped() && (!hsaKmtExportDMABufHandle || driver_minor_version() < 12))
      GTEST_SKIP() << "the thunk or the driver cannot export a dma-buf";
  }

  static Import import(const UniqueFd& fd) {
    HsaGraphicsResourceInfo info = {};
    uint32_t node = gpu().node;
    KFD_CHECK(hsaKmtRegisterGraphicsHandleToNodes(fd.get(), &info, 1, &node));
    EXPECT_EQ(+info.SizeInBytes, kSize);
    return Import(info.MemoryAddress);
  }
};

TEST_F(DmaBuf, AnotherProcessImportsIt) {
  const Buffer buffer = Buffer::vram(gpu(), kSize);
  put(buffer.data(), 4);
  const UniqueFd fd = buffer.export_dma_buf();
  in_child([&] {
    const Import shared = import(fd);
    EXPECT_TRUE(holds(shared.data(), 4));
    put(shared.data(), 5);
  });
  EXPECT_TRUE(holds(buffer.data(), 5));
}

TEST_F(DmaBuf, KeepsAFreedBufferAlive) {
  std::optional buffer = Buffer::vram(gpu(), kSize);
  put(buffer->data(), 6);
  const UniqueFd fd = buffer->export_dma_buf();
  buffer.reset();
  EXPECT_EQ(lseek(fd.get(), 0, SEEK_END), kSize);
  EXPECT_TRUE(holds(import(fd).data(), 6));
}

TEST_F(DmaBuf, CpuMapsIt) {
  const Buffer buffer = Buffer::pinned(kSize);
  const Mapping view(kSize, PROT_READ, MAP_SHARED, buffer.export_dma_buf().get());
  put(buffer.data(), 7);
  EXPECT_TRUE(has_pattern({reinterpret_cast<uint32_t*>(view.data()), buffer.as().size()}, 7));
}

TEST_F(DmaBuf, OtherFilesAreRefused) {
  EXPECT_THROW(import(UniqueFd(memfd_create("not-a-dma-buf", 0))), KfdError);
}

// The calls behind ROCr's virtual-memory API.
class Gem : public DmaBuf {
 protected:
  using Object = std::unique_ptr<amdgpu_bo, int (*)(amdgpu_bo_handle)>;

  void SetUp() override {
    DmaBuf::SetUp();
    if (!IsSkipped() && driver_minor_version() < 15)
      GTEST_SKIP() << "the driver cannot map GEM objects for compute";
  }

  static Object import_object(const Buffer& buffer) {
    HsaAMDGPUDeviceHandle device = nullptr;
    KFD_CHECK(hsaKmtGetAMDGPUDeviceHandle(gpu().node, &device));
    amdgpu_bo_import_result result = {};
    EXPECT_EQ(
        amdgpu_bo_import(static_cast<amdgpu_device_handle>(device),
                         amdgpu_bo_handle_type_dma_buf_fd, buffer.export_dma_buf().get(), &result),
        0);
    return {result.buf_handle, amdgpu_bo_free};
  }

  static int change(const Object& object, uint32_t operation, Address address, size_t offset,
                    size_t size) {
    return amdgpu_bo_va_op(object.get(), offset, size, address.value, 0, operation);
  }
};

TEST_F(Gem, MapsMemoryWithoutAnAddressAtSeveralPlaces) {
  HsaMemFlags flags = {};
  flags.ui32.NonPaged = flags.ui32.NoAddress = 1;
  const Buffer handle(gpu().node, kSize, flags);
  const Object object = import_object(handle);
  const Mapping whole = Mapping::anonymous(kSize, PROT_NONE);
  const Mapping last_page = Mapping::anonymous(kPage, PROT_NONE);

  ASSERT_EQ(change(object, AMDGPU_VA_OP_MAP, whole.data(), 0, kSize), 0);
  ASSERT_EQ(change(object, AMDGPU_VA_OP_MAP, last_page.data(), kSize - kPage, kPage), 0);
  EXPECT_NE(change(object, AMDGPU_VA_OP_MAP, last_page.data(), 0, kPage), 0) << "it is taken";
  put(last_page.data(), 8, kPage);
  EXPECT_TRUE(holds(whole.data() + kSize - kPage, 8, kPage));
}

TEST_F(Gem, CpuMapsTheObject) {
  const Buffer buffer = Buffer::pinned(kSize);
  const Object object = import_object(buffer);
  void* view = nullptr;
  ASSERT_EQ(amdgpu_bo_cpu_map(object.get(), &view), 0);
  write_pattern({static_cast<uint32_t*>(view), buffer.as().size()}, 9);
  EXPECT_TRUE(holds(buffer.data(), 9));
}

TEST_F(Gem, UnmappedAddressFaults) {
  in_child([] {
    const Buffer buffer = Buffer::vram(gpu(), kSize);
    const Object object = import_object(buffer);
    const Mapping place = Mapping::anonymous(kSize, PROT_NONE);
    const FaultWatcher faults;
    SdmaQueue queue(gpu());
    ASSERT_EQ(change(object, AMDGPU_VA_OP_MAP, place.data(), 0, kSize), 0);
    queue.fence(place.data(), 1);
    ASSERT_TRUE(queue.finish());

    ASSERT_EQ(change(object, AMDGPU_VA_OP_UNMAP, place.data(), 0, kSize), 0);
    queue.fence(place.data(), 2);
    const std::optional<HsaMemoryAccessFault> fault = faults.wait();
    ASSERT_TRUE(fault);
    EXPECT_EQ(+fault->VirtualAddress, Address(place.data()).value);
  });
}

}  // namespace
}  // namespace kfdkit::test
