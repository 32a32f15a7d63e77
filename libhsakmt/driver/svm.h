// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <memory>
#include <span>

#include "libhsakmt/base/address.h"
#include "libhsakmt/driver/driver.h"

namespace hsakmt {

// The attributes are part of the ioctl's argument, whose size must fit into 14 bits of the ioctl's
// number.
constexpr size_t kMostSvmAttributes =
    (_IOC_SIZEMASK - sizeof(kfd_ioctl_svm_args)) / sizeof(kfd_ioctl_svm_attribute);

// One ioctl that sets or gets the shared virtual memory (SVM) attributes of `pages`. Attributes
// name GPUs by the driver's ids.
class SvmRequest {
 public:
  SvmRequest(kfd_ioctl_svm_op operation, Range pages, size_t attribute_count);
  SvmRequest(SvmRequest&&) = delete;

  // The caller fills these in before send(), and finds the driver's answers in them afterwards.
  std::span<kfd_ioctl_svm_attribute> attributes() { return {args_->attrs, args_->nattr}; }
  void send(const Driver& driver);

 private:
  // Real calls have a handful of attributes, which fit on the stack. Room for the maximum, 16 KiB,
  // would be too much for threads with small stacks.
  std::array<uint64_t, 32> few_;
  std::unique_ptr<uint64_t[]> many_;
  kfd_ioctl_svm_args* args_;
};

// The same for attributes that the caller has in an array.
void svm_call(const Driver& driver, kfd_ioctl_svm_op operation, Range pages,
              std::span<kfd_ioctl_svm_attribute> attributes);

}  // namespace hsakmt
