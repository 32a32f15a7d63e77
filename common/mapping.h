// SPDX-License-Identifier: MIT
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "common/system_error.h"

namespace kfdkit {

// Owns one mmap() region.
class Mapping {
 public:
  Mapping() = default;
  Mapping(size_t size, int protection, int flags, int fd = -1, uint64_t offset = 0) : size_(size) {
    void* data = mmap(nullptr, size, protection, flags, fd, static_cast<off_t>(offset));
    if (data == MAP_FAILED)
      throw_errno("mmap");
    data_ = static_cast<std::byte*>(data);
  }
  Mapping(Mapping&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Mapping& operator=(Mapping other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Mapping() {
    if (data_)
      munmap(data_, size_);
  }

  // Zeroed memory that costs nothing until it is touched.
  static Mapping anonymous(size_t size, int protection = PROT_READ | PROT_WRITE) {
    return {size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE};
  }

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace kfdkit
