// SPDX-License-Identifier: MIT
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "libhsakmt/driver/driver.h"
#include "libhsakmt/driver/gpu_set.h"

namespace hsakmt {

// Linux's header defines this flag as 1 << 31, which is a negative int.
constexpr auto kWritable = static_cast<uint32_t>(KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE);

// Owns one of the driver's buffer objects. A user pointer that is too large for one buffer object
// is split into a chain of pieces, which are mapped and freed together.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Driver& driver, uint64_t handle, uint64_t mmap_offset = 0)
      : driver_(&driver), handle_(handle), mmap_offset_(mmap_offset) {}
  // `args.mmap_offset` carries the CPU address of a user pointer.
  Buffer(const Driver& driver, kfd_ioctl_alloc_memory_of_gpu_args args);
  Buffer(Buffer&& other) noexcept
      : driver_(other.driver_),
        handle_(std::exchange(other.handle_, 0)),
        mmap_offset_(other.mmap_offset_),
        rest_(std::move(other.rest_)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(driver_, other.driver_);
    std::swap(handle_, other.handle_);
    std::swap(mmap_offset_, other.mmap_offset_);
    std::swap(rest_, other.rest_);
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

  // Frees the buffer. Unlike the destructor, this throws if the driver refuses, and the buffer then
  // remains valid.
  void free();

  // The outcome of mapping or unmapping. The driver goes through the GPUs in order and stops at the
  // first failure, so `done` is the number of GPUs that it changed.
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
    return change(AMDKFD_IOC_MAP_MEMORY_TO_GPU, AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, gpus.ids);
  }
  Progress unmap(const GpuSet& gpus) const {
    return change(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, AMDKFD_IOC_MAP_MEMORY_TO_GPU, gpus.ids);
  }

 private:
  Progress change(unsigned long request, unsigned long undo,
                  std::span<const uint32_t> gpu_ids) const;
  Progress change_piece(unsigned long request, std::span<const uint32_t> gpu_ids) const;

  const Driver* driver_ = nullptr;
  uint64_t handle_ = 0;
  uint64_t mmap_offset_ = 0;
  std::unique_ptr<Buffer> rest_;  // the pieces after this one
};

}  // namespace hsakmt
