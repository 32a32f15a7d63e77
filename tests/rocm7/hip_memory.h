// SPDX-License-Identifier: MIT
#pragma once

#include <hip/hip_runtime_api.h>

#include <format>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <vector>

inline void check(hipError_t status, std::source_location where = std::source_location::current()) {
  if (status != hipSuccess)
    throw std::runtime_error(std::format("line {}: {}", where.line(), hipGetErrorName(status)));
}

// A copy of an array in the memory of the current GPU.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values) : size_(values.size()) {
    void* memory = nullptr;
    check(hipMalloc(&memory, size_ * sizeof(T)));
    memory_.reset(memory);
    check(hipMemcpy(memory, values.data(), size_ * sizeof(T), hipMemcpyHostToDevice));
  }

  T* get() const { return static_cast<T*>(memory_.get()); }

  std::vector<T> download() const {
    std::vector<T> values(size_);
    check(hipMemcpy(values.data(), get(), size_ * sizeof(T), hipMemcpyDeviceToHost));
    return values;
  }

 private:
  size_t size_;
  std::unique_ptr<void, hipError_t (*)(void*)> memory_{nullptr, hipFree};
};
