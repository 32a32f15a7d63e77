// SPDX-License-Identifier: MIT
// Sharing buffers between processes: as dma-bufs, or by the IPC handles of AMD's out-of-tree
// driver.
#include <fcntl.h>

#include <algorithm>

#include "libhsakmt/memory/memory.h"

namespace hsakmt {
namespace {

// The 32-bit words of an HsaSharedMemoryHandle. The layout must be that of AMD's library, because
// the other process may be using that library, and because ROCr itself changes the size word.
enum HandleWord { kName = 0, kAperture = 4, kApertureIndex = 5, kPages = 6, kGpuId = 7 };
enum Aperture : uint32_t { kGeneral = 1, kCoherent = 2, kWithoutAddress = 5 };

// An imported buffer may be a tiled image, which needs this alignment.
constexpr uint64_t kImageAlignment = 256 << 10;

kfd_ioctl_get_dmabuf_info_args inspect_dmabuf(const Driver& driver, int fd,
                                              std::vector<std::byte>& metadata) {
  for (size_t room = 64;;) {
    metadata.resize(room);
    kfd_ioctl_get_dmabuf_info_args args{.metadata_ptr = address_of(metadata.data()),
                                        .metadata_size = static_cast<uint32_t>(room),
                                        .dmabuf_fd = static_cast<uint32_t>(fd)};
    const int result = driver.attempt(AMDKFD_IOC_GET_DMABUF_INFO, &args);
    if (result >= 0)
      return args;
    if (args.metadata_size <= room)
      Driver::refused(AMDKFD_IOC_GET_DMABUF_INFO, result, HSAKMT_STATUS_ERROR);
    room = args.metadata_size;
  }
}

}  // namespace

int Memory::export_dmabuf(Range range, uint64_t& offset) {
  const LockedAllocation allocation = index_.containing(range.start);
  require(allocation && allocation.backing().buffer &&
              allocation.backing().addresses.range().contains(range),
          "the range is not inside one buffer");
  kfdx_export_dmabuf_args args{.handle = allocation.backing().buffer.handle(), .flags = O_CLOEXEC};
  driver_.call(KFDX_IOC_EXPORT_DMABUF, args);
  offset = range.start - allocation.backing().addresses.start();
  return static_cast<int>(args.dmabuf_fd);
}

HsaGraphicsResourceInfo Memory::import_dmabuf(const Machine& machine, int fd, const GpuSet* gpus,
                                              bool addressable) {
  Backing backing;
  const kfd_ioctl_get_dmabuf_info_args info = inspect_dmabuf(driver_, fd, backing.metadata);
  const Gpu& gpu = machine.known_gpu(info.gpu_id, HSAKMT_STATUS_ERROR);
  const uint64_t size = align_up(info.size, kPageSize);
  backing.addresses = failing_as(HSAKMT_STATUS_ERROR, [&] {
    return addressable ? space_.take({.size = size, .alignment = kImageAlignment})
                       : space_.take_placeholder(size);
  });
  kfd_ioctl_import_dmabuf_args args{.va_addr = backing.addresses.gpu_address(),
                                    .gpu_id = gpu.id,
                                    .dmabuf_fd = static_cast<uint32_t>(fd)};
  driver_.call(AMDKFD_IOC_IMPORT_DMABUF, args);
  backing.buffer = Buffer(driver_, args.handle);

  HsaGraphicsResourceInfo result{};
  result.MemoryAddress = pointer_to(backing.addresses.start());
  result.SizeInBytes = info.size;
  result.Metadata = backing.metadata.data();
  result.MetadataSizeInBytes = info.metadata_size;
  result.NodeId = gpu.node;
  const HsaMemFlags flags{.ui32 = {.ReadOnly = !(info.flags & kWritable),
                                   .HostAccess = !!(info.flags & KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC),
                                   .CoarseGrain = 1}};
  add_to_index({HSA_POINTER_REGISTERED_GRAPHICS, gpu.node, flags, {}, gpus}, std::move(backing));
  return result;
}

void Memory::export_ipc(const Machine& machine, Range range, HsaSharedMemoryHandle& handle) {
  const LockedAllocation allocation = index_.containing(range.start);
  require(allocation && allocation.backing().buffer &&
              allocation.backing().addresses.start() == range.start,
          "no buffer starts at that address");
  // The driver shares the whole buffer, and the importer must make room for all of it.
  const Addresses& addresses = allocation.backing().addresses;
  const uint64_t pages = addresses.range().size / kPageSize;
  require(range.size <= addresses.range().size, "the size exceeds the buffer's");
  require(pages <= UINT32_MAX, "a handle cannot describe 16 TiB or more");

  const uint64_t buffer = allocation.backing().buffer.handle();
  const Gpu& gpu = machine.known_gpu(buffer >> 32, HSAKMT_STATUS_INVALID_NODE_UNIT);
  kfdx_ipc_export_args args{.handle = buffer, .gpu_id = gpu.id, .flags = allocation->flags};
  driver_.call(KFDX_IOC_IPC_EXPORT_HANDLE, args);
  std::ranges::copy(args.share_handle, &handle[kName]);
  const bool coherent = space_.is_reserved() && space_.coherent_range().contains(range.start);
  handle[kAperture] = addresses.is_placeholder() ? kWithoutAddress
                      : coherent                 ? kCoherent
                                                 : kGeneral;
  handle[kApertureIndex] = 0;
  handle[kPages] = pages;
  handle[kGpuId] = gpu.id;
}

Range Memory::import_ipc(const Machine& machine, const HsaSharedMemoryHandle& handle,
                         const GpuSet* gpus) {
  const uint32_t aperture = handle[kAperture];
  require(aperture == kGeneral || aperture == kCoherent || aperture == kWithoutAddress,
          "the handle does not come from hsaKmtShareMemory()");
  const uint64_t size = handle[kPages] * kPageSize;
  Backing backing{.addresses =
                      aperture == kWithoutAddress
                          ? space_.take_placeholder(size)
                          : space_.take({.size = size, .coherent = aperture == kCoherent})};
  kfdx_ipc_import_args args{.va_addr = backing.addresses.gpu_address(), .gpu_id = handle[kGpuId]};
  std::copy_n(&handle[kName], std::size(args.share_handle), args.share_handle);
  driver_.call(KFDX_IOC_IPC_IMPORT_HANDLE, args);
  backing.buffer = Buffer(driver_, args.handle, args.mmap_offset);

  const Gpu& gpu = machine.known_gpu(args.gpu_id, HSAKMT_STATUS_ERROR);
  if (args.mmap_offset && !backing.addresses.is_placeholder()) {
    backing.device_fd = gpu.render->fd();
    backing.protection = PROT_READ | PROT_WRITE;
    map_device_pages(backing.addresses.range(), backing.protection, backing.device_fd,
                     args.mmap_offset);
  }
  const Index::Description description{
      HSA_POINTER_REGISTERED_SHARED, gpu.node, {.Value = args.flags}, {}, gpus};
  return {add_to_index(description, std::move(backing)), size};
}

}  // namespace hsakmt
