// SPDX-License-Identifier: MIT
#include "libhsakmt/memory/svm.h"

#include <cerrno>

#include "libhsakmt/api/api.h"

using namespace hsakmt;

namespace {

using Attributes = std::vector<kfd_ioctl_svm_attribute>;

bool is_location(uint32_t type) {
  return type == HSA_SVM_ATTR_PREFERRED_LOC || type == HSA_SVM_ATTR_PREFETCH_LOC;
}

bool is_access(uint32_t type) {
  return type == HSA_SVM_ATTR_ACCESS || type == HSA_SVM_ATTR_ACCESS_IN_PLACE ||
         type == HSA_SVM_ATTR_NO_ACCESS;
}

// Makes the call with node ids turned into the driver's.
Attributes exchange(const Process& process, kfd_ioctl_svm_op operation, Range range,
                    const HSA_SVM_ATTRIBUTE* given, size_t count) {
  process.driver.require_version(KFDX_MINOR_SVM);
  require(range.start && range.size && (range.start | range.size) % kPageSize == 0,
          "the range must be one or more whole pages");
  require(given || !count, "attributes is NULL");
  if (count > kMostSvmAttributes)
    fail(HSAKMT_STATUS_INVALID_PARAMETER, "one call takes %zu attributes", kMostSvmAttributes);

  Attributes attributes(count);
  for (size_t i = 0; i < count; ++i) {
    auto [type, value] = given[i];
    if (is_access(type))
      value = process.snapshot().gpu(value, HSAKMT_STATUS_INVALID_NODE_UNIT).id;
    else if (type == HSA_SVM_ATTR_PREFERRED_LOC && value == INVALID_NODEID)
      value = KFD_IOCTL_SVM_LOCATION_UNDEFINED;
    else if (is_location(type) && operation == KFD_IOCTL_SVM_OP_SET_ATTR)
      value = driver_id(process, value);
    attributes[i] = {type, value};
  }
  svm_call(process.driver, operation, range, attributes);
  return attributes;
}

int32_t exchange_xnack(int32_t mode) {
  const Driver& driver = Process::opened().driver;
  driver.require_version(KFDX_MINOR_SVM);
  kfd_ioctl_set_xnack_mode_args args{.xnack_enabled = mode};
  driver.call(AMDKFD_IOC_SET_XNACK_MODE, &args, {{EPERM, HSAKMT_STATUS_NOT_SUPPORTED}});
  return args.xnack_enabled;
}

}  // namespace

HSAKMT_STATUS hsaKmtSVMSetAttr(void* address, HSAuint64 size, unsigned int count,
                               HSA_SVM_ATTRIBUTE* attributes) {
  return guarded([&] {
    exchange(Process::opened(), KFD_IOCTL_SVM_OP_SET_ATTR, {address_of(address), size}, attributes,
             count);
  });
}

HSAKMT_STATUS hsaKmtSVMGetAttr(void* address, HSAuint64 size, unsigned int count,
                               HSA_SVM_ATTRIBUTE* attributes) {
  return guarded([&] {
    Process& process = Process::opened();
    const Attributes answers = exchange(process, KFD_IOCTL_SVM_OP_GET_ATTR,
                                        {address_of(address), size}, attributes, count);
    for (size_t i = 0; i < count; ++i) {
      auto [type, value] = answers[i];
      // System memory and "undefined" have the same numbers as node 0 and INVALID_NODEID.
      if ((is_location(type) || is_access(type)) && value != KFD_IOCTL_SVM_LOCATION_SYSMEM &&
          value != KFD_IOCTL_SVM_LOCATION_UNDEFINED)
        value = process.machine().known_gpu(value, HSAKMT_STATUS_INVALID_NODE_UNIT).node;
      attributes[i] = {type, value};
    }
  });
}

HSAKMT_STATUS hsaKmtSetXNACKMode(HSAint32 enable) {
  return guarded([&] { exchange_xnack(enable); });
}

HSAKMT_STATUS hsaKmtGetXNACKMode(HSAint32* enabled) {
  return guarded([&] {
    required(enabled, "enabled") = -1;  // which asks, and is the answer after a failure
    *enabled = exchange_xnack(-1);
  });
}
