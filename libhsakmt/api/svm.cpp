// SPDX-License-Identifier: MIT
#include "libhsakmt/api/svm.h"

#include <cerrno>

#include "libhsakmt/driver/svm.h"

namespace hsakmt::api {
namespace {

using Attributes = std::vector<kfd_ioctl_svm_attribute>;

bool is_location(uint32_t type) {
  return type == HSA_SVM_ATTR_PREFERRED_LOC || type == HSA_SVM_ATTR_PREFETCH_LOC;
}

bool is_access(uint32_t type) {
  return type == HSA_SVM_ATTR_ACCESS || type == HSA_SVM_ATTR_ACCESS_IN_PLACE ||
         type == HSA_SVM_ATTR_NO_ACCESS;
}

// Translates node ids to the driver's GPU ids, makes the ioctl, and returns the driver's answers.
Attributes exchange_attributes(const Context& context, kfd_ioctl_svm_op operation, Range range,
                               const HSA_SVM_ATTRIBUTE* given, size_t count) {
  context.driver.require_version(KFDX_MINOR_SVM);
  require(range.start && range.size && (range.start | range.size) % kPageSize == 0,
          "the range must be one or more whole pages");
  require(given || !count, "attributes is NULL");
  if (count > kMostSvmAttributes)
    fail(HSAKMT_STATUS_INVALID_PARAMETER, "one call takes %zu attributes", kMostSvmAttributes);

  Attributes attributes(count);
  for (size_t i = 0; i < count; ++i) {
    auto [type, value] = given[i];
    if (is_access(type))
      value = context.held_machine().gpu(value, HSAKMT_STATUS_INVALID_NODE_UNIT).id;
    else if (type == HSA_SVM_ATTR_PREFERRED_LOC && value == INVALID_NODEID)
      value = KFD_IOCTL_SVM_LOCATION_UNDEFINED;
    else if (is_location(type) && operation == KFD_IOCTL_SVM_OP_SET_ATTR)
      value = context.gpu_id_at(value);
    attributes[i] = {type, value};
  }
  svm_call(context.driver, operation, range, attributes);
  return attributes;
}

// Returns the mode that is now in force. A negative `mode` changes nothing.
int32_t exchange_xnack(const Driver& driver, int32_t mode) {
  driver.require_version(KFDX_MINOR_SVM);
  kfd_ioctl_set_xnack_mode_args args{.xnack_enabled = mode};
  driver.call(AMDKFD_IOC_SET_XNACK_MODE, &args, {{EPERM, HSAKMT_STATUS_NOT_SUPPORTED}});
  return args.xnack_enabled;
}

}  // namespace

void set_svm_attributes(Context& context, void* address, uint64_t size, unsigned count,
                        const HSA_SVM_ATTRIBUTE* attributes) {
  exchange_attributes(context, KFD_IOCTL_SVM_OP_SET_ATTR, {address_of(address), size}, attributes,
                      count);
}

void get_svm_attributes(Context& context, void* address, uint64_t size, unsigned count,
                        HSA_SVM_ATTRIBUTE* attributes) {
  const Attributes answers = exchange_attributes(context, KFD_IOCTL_SVM_OP_GET_ATTR,
                                                 {address_of(address), size}, attributes, count);
  for (size_t i = 0; i < count; ++i) {
    auto [type, value] = answers[i];
    // System memory and "undefined" need no translation: they equal node 0 and INVALID_NODEID.
    if ((is_location(type) || is_access(type)) && value != KFD_IOCTL_SVM_LOCATION_SYSMEM &&
        value != KFD_IOCTL_SVM_LOCATION_UNDEFINED)
      value = context.latest_machine().known_gpu(value, HSAKMT_STATUS_INVALID_NODE_UNIT).node;
    attributes[i] = {type, value};
  }
}

void set_xnack_mode(Context& context, int32_t enable) { exchange_xnack(context.driver, enable); }

void get_xnack_mode(Context& context, HSAint32* enabled) {
  required(enabled, "enabled") = -1;  // what the caller sees if the ioctl fails
  *enabled = exchange_xnack(context.driver, -1);
}

}  // namespace hsakmt::api
