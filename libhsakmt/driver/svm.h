// SPDX-License-Identifier: MIT
#pragma once

#include <span>

#include "libhsakmt/base/address.h"
#include "libhsakmt/driver/driver.h"

namespace hsakmt {

// The attributes are part of the ioctl's argument, whose size must fit into 14 bits of the ioctl's
// number.
constexpr size_t kMostSvmAttributes =
    (_IOC_SIZEMASK - sizeof(kfd_ioctl_svm_args)) / sizeof(kfd_ioctl_svm_attribute);

// Sets or gets the shared virtual memory (SVM) attributes of `pages`. Attributes name GPUs by the
// driver's ids.
void svm_call(const Driver& driver, kfd_ioctl_svm_op operation, Range pages,
              std::span<kfd_ioctl_svm_attribute> attributes);

}  // namespace hsakmt
