// SPDX-License-Identifier: MIT
#pragma once

#include <string_view>

#include "tests/kfdtest/support/kfd.h"

namespace kfdkit::test {

// A kernel's descriptor, in GPU memory.
struct Kernel {
  bool wave32() const { return (properties & 1 << 10) != 0; }

  uint32_t lds_bytes;
  uint32_t scratch_bytes;  // For each work-item.
  uint32_t reserved0[2];
  int64_t entry_offset;
  uint32_t reserved1[5];
  uint32_t rsrc3;
  uint32_t rsrc1;
  uint32_t rsrc2;
  uint16_t properties;
};

// kernels.cl, loaded for one GPU.
class Code {
 public:
  // Whether kernels.cl was compiled for the GPU's instruction set.
  static bool exists_for(const Gpu& gpu);

  explicit Code(const Gpu& gpu);

  const Kernel& kernel(std::string_view name) const;

 private:
  std::span<const std::byte> file_;
  Buffer image_;
};

}  // namespace kfdkit::test
