// SPDX-License-Identifier: MIT
#pragma once

#include <span>

#include "libhsakmt/base/address.h"
#include "libhsakmt/driver.h"

namespace hsakmt {

// The ioctl's number has 14 bits for the size of its argument, which includes the attributes.
constexpr size_t kMostSvmAttributes =
    (_IOC_SIZEMASK - sizeof(kfd_ioctl_svm_args)) / sizeof(kfd_ioctl_svm_attribute);

// Sets or gets attributes, which name GPUs by the driver's ids.
void svm_call(const Driver& driver, kfd_ioctl_svm_op operation, Range pages,
              std::span<kfd_ioctl_svm_attribute> attributes);

}  // namespace hsakmt
