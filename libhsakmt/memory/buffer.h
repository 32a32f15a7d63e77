// SPDX-License-Identifier: MIT
#pragma once

#include <utility>

#include "libhsakmt/driver.h"
#include "libhsakmt/gpu_set.h"

namespace hsakmt {

// The driver's flag is a negative int.
constexpr auto kWritable = static_cast<uint32_t>(KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE);

// Owns one of the driver's memory handles.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Driver& driver, uint64_t handle, uint64_t mmap_offset = 0)
      : driver_(&driver), handle_(handle), mmap_offset_(mmap_offset) {}
  // `args.mmap_offset` carries the CPU address of a user pointer.
  Buffer(const Driver& driver, kfd_ioctl_alloc_memory_of_gpu_args args) : driver_(&driver) {
    args.flags |= KFD_IOC_ALLOC_MEM_FLAGS_NO_SUBSTITUTE;
    driver.call(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, args, HSAKMT_STATUS_NO_MEMORY);
    handle_ = args.handle;
    mmap_offset_ = args.mmap_offset;
  }
  Buffer(Buffer&& other) noexcept
      : driver_(other.driver_),
        handle_(std::exchange(other.handle_, 0)),
        mmap_offset_(other.mmap_offset_) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(driver_, other.driver_);
    std::swap(handle_, other.handle_);
    std::swap(mmap_offset_, other.mmap_offset_);
    return *this;
  }
  ~Buffer() {
    kfd_ioctl_free_memory_of_gpu_args args{.handle = handle_};
    if (handle_)
      driver_->attempt(AMDKFD_IOC_FREE_MEMORY_OF_GPU, &args);
  }

  explicit operator bool() const { return handle_ != 0; }
  uint64_t handle() const { return handle_; }
  uint64_t mmap_offset() const { return mmap_offset_; }

  // Unlike the destructor, this reports a refusal, and then the buffer stays.
  void free() {
    kfd_ioctl_free_memory_of_gpu_args args{.handle = handle_};
    if (handle_)
      driver_->call(AMDKFD_IOC_FREE_MEMORY_OF_GPU, args);
    handle_ = 0;
  }

  // The driver goes through the GPUs in order, and stops at the first that fails.
  struct Progress {
    unsigned long request;
    int result;
    uint32_t done;

    void check() const {
      if (result < 0)
        Driver::refused(request, result, HSAKMT_STATUS_ERROR);
    }
  };
  Progress map(const GpuSet& gpus) const {
    return on_each<kfd_ioctl_map_memory_to_gpu_args>(AMDKFD_IOC_MAP_MEMORY_TO_GPU, gpus);
  }
  Progress unmap(const GpuSet& gpus) const {
    return on_each<kfd_ioctl_unmap_memory_from_gpu_args>(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, gpus);
  }

 private:
  template <class Args>
  Progress on_each(unsigned long request, const GpuSet& gpus) const {
    Args args{.handle = handle_,
              .device_ids_array_ptr = reinterpret_cast<uintptr_t>(gpus.ids.data()),
              .n_devices = static_cast<uint32_t>(gpus.ids.size())};
    const int result = driver_->attempt(request, &args);
    return {request, result, args.n_success};
  }

  const Driver* driver_ = nullptr;
  uint64_t handle_ = 0;
  uint64_t mmap_offset_ = 0;
};

}  // namespace hsakmt
