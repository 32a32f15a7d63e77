// SPDX-License-Identifier: MIT
#include "libhsakmt/driver/svm.h"

#include <algorithm>

namespace hsakmt {

SvmRequest::SvmRequest(kfd_ioctl_svm_op operation, Range pages, size_t attribute_count) {
  const size_t words = sizeof(kfd_ioctl_svm_args) / sizeof(uint64_t) + attribute_count;
  if (words > few_.size())
    many_ = std::make_unique<uint64_t[]>(words);
  args_ = new (many_ ? many_.get() : few_.data()) kfd_ioctl_svm_args;
  args_->start_addr = pages.start;
  args_->size = pages.size;
  args_->op = operation;
  args_->nattr = attribute_count;
}

void SvmRequest::send(const Driver& driver) {
  driver.call(AMDKFD_IOC_SVM + (attributes().size_bytes() << _IOC_SIZESHIFT), *args_);
}

void svm_call(const Driver& driver, kfd_ioctl_svm_op operation, Range pages,
              std::span<kfd_ioctl_svm_attribute> attributes) {
  SvmRequest request(operation, pages, attributes.size());
  std::ranges::copy(attributes, request.attributes().begin());
  request.send(driver);
  std::copy_n(request.attributes().begin(), attributes.size(), attributes.begin());
}

}  // namespace hsakmt
