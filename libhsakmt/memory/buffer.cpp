// SPDX-License-Identifier: MIT
#include "libhsakmt/memory/buffer.h"

#include "libhsakmt/base/address.h"

namespace hsakmt {
namespace {

// Linux's memory manager for GPUs, TTM, fails on a user pointer of 512 GiB.
constexpr uint64_t kLargestUserPointer = (512ULL << 30) - kHugePageSize;

}  // namespace

Buffer::Buffer(const Driver& driver, kfd_ioctl_alloc_memory_of_gpu_args args) : driver_(&driver) {
  if ((args.flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) && args.size > kLargestUserPointer) {
    kfd_ioctl_alloc_memory_of_gpu_args rest = args;
    args.size = kLargestUserPointer;
    rest.va_addr += args.size;
    rest.mmap_offset += args.size;
    rest.size -= args.size;
    rest_ = std::make_unique<Buffer>(driver, rest);
  }
  args.flags |= KFD_IOC_ALLOC_MEM_FLAGS_NO_SUBSTITUTE;
  driver.call(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, args, HSAKMT_STATUS_NO_MEMORY);
  handle_ = args.handle;
  mmap_offset_ = args.mmap_offset;
}

void Buffer::free() {
  if (rest_) {
    rest_->free();
    rest_.reset();
  }
  kfd_ioctl_free_memory_of_gpu_args args{.handle = handle_};
  if (handle_)
    driver_->call(AMDKFD_IOC_FREE_MEMORY_OF_GPU, args);
  handle_ = 0;
}

Buffer::Progress Buffer::change_piece(unsigned long request,
                                      std::span<const uint32_t> gpu_ids) const {
  // This serves for unmapping too, because the arguments of both ioctls have the same layout.
  kfd_ioctl_map_memory_to_gpu_args args{.handle = handle_,
                                        .device_ids_array_ptr = address_of(gpu_ids.data()),
                                        .n_devices = static_cast<uint32_t>(gpu_ids.size())};
  const int result = driver_->attempt(request, &args);
  return {request, result, args.n_success};
}

Buffer::Progress Buffer::change(unsigned long request, unsigned long undo,
                                std::span<const uint32_t> gpu_ids) const {
  const Progress first = change_piece(request, gpu_ids);
  if (!rest_ || first.done == 0)
    return first;
  const Progress rest = rest_->change(request, undo, gpu_ids.first(first.done));
  // The caller records one set of GPUs for the whole buffer. If the later pieces got less far than
  // this one, undo the difference.
  if (rest.done < first.done)
    change_piece(undo, gpu_ids.subspan(rest.done, first.done - rest.done));
  return rest.result < 0 ? rest : first;
}

}  // namespace hsakmt
