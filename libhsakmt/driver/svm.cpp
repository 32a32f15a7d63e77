// SPDX-License-Identifier: MIT
#include "libhsakmt/driver/svm.h"

#include <algorithm>
#include <array>
#include <vector>

namespace hsakmt {

void svm_call(const Driver& driver, kfd_ioctl_svm_op operation, Range pages,
              std::span<kfd_ioctl_svm_attribute> attributes) {
  // Real calls have a handful of attributes, which fit on the stack. Room for the maximum, 16 KiB,
  // would be too much for threads with small stacks.
  constexpr size_t kHeaderWords = sizeof(kfd_ioctl_svm_args) / sizeof(uint64_t);
  std::array<uint64_t, 32> few;
  std::vector<uint64_t> many;
  if (kHeaderWords + attributes.size() > few.size())
    many.resize(kHeaderWords + attributes.size());

  auto& args = *new (many.empty() ? few.data() : many.data()) kfd_ioctl_svm_args;
  args.start_addr = pages.start;
  args.size = pages.size;
  args.op = operation;
  args.nattr = attributes.size();
  std::ranges::copy(attributes, args.attrs);
  driver.call(AMDKFD_IOC_SVM + (attributes.size_bytes() << _IOC_SIZESHIFT), args);
  std::copy_n(args.attrs, attributes.size(), attributes.begin());
}

}  // namespace hsakmt
