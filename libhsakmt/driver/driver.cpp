// SPDX-License-Identifier: MIT
#include "libhsakmt/driver/driver.h"

#include <algorithm>
#include <cerrno>
#include <iterator>

#include "libhsakmt/driver/device_file.h"

namespace hsakmt {
namespace {

const char* ioctl_name(unsigned long request) {
  // clang-format off
  static constexpr const char* kLinux[] = {
      "?", "GET_VERSION", "CREATE_QUEUE", "DESTROY_QUEUE", "SET_MEMORY_POLICY",
      "GET_CLOCK_COUNTERS", "GET_PROCESS_APERTURES", "UPDATE_QUEUE", "CREATE_EVENT",
      "DESTROY_EVENT", "SET_EVENT", "RESET_EVENT", "WAIT_EVENTS", "DBG_REGISTER", "DBG_UNREGISTER",
      "DBG_ADDRESS_WATCH", "DBG_WAVE_CONTROL", "SET_SCRATCH_BACKING_VA", "GET_TILE_CONFIG",
      "SET_TRAP_HANDLER", "GET_PROCESS_APERTURES_NEW", "ACQUIRE_VM", "ALLOC_MEMORY_OF_GPU",
      "FREE_MEMORY_OF_GPU", "MAP_MEMORY_TO_GPU", "UNMAP_MEMORY_FROM_GPU", "SET_CU_MASK",
      "GET_QUEUE_WAVE_STATE", "GET_DMABUF_INFO", "IMPORT_DMABUF", "ALLOC_QUEUE_GWS", "SMI_EVENTS",
      "SVM", "SET_XNACK_MODE", "CRIU_OP", "AVAILABLE_MEMORY", "EXPORT_DMABUF", "RUNTIME_ENABLE",
      "DBG_TRAP"};
  static constexpr const char* kOutOfTree[] = {
      "IPC_IMPORT_HANDLE", "IPC_EXPORT_HANDLE", "OLD_DBG_TRAP", "CROSS_MEMORY_COPY", "RLC_SPM",
      "PC_SAMPLE"};
  // clang-format on
  const unsigned number = _IOC_NR(request);
  if (number < std::size(kLinux))
    return kLinux[number];
  return number - 0x80 < std::size(kOutOfTree) ? kOutOfTree[number - 0x80] : "?";
}

// What the driver means by an errno, in the cases where strerror()'s text would mislead.
const char* meaning(unsigned long request, int error) {
  struct Meaning {
    unsigned long request;
    int error;
    const char* text;
  };
  static constexpr Meaning kMeanings[] = {
      {AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, ENOMEM, " (the GPU's or the host's memory is used up)"},
      {AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, EFAULT, " (the range must be mapped and writable)"},
      {AMDKFD_IOC_FREE_MEMORY_OF_GPU, EBUSY, " (unmap the memory first)"},
      {AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, EBUSY, " (destroy the queue that uses the memory first)"},
      {AMDKFD_IOC_CREATE_QUEUE, EINVAL,
       " (the ring must be a whole allocation, and each pointer in a mapped allocation of one "
       "page)"},
      {AMDKFD_IOC_CREATE_EVENT, ENOSPC, " (a process can have 4095 signal events)"},
      {AMDKFD_IOC_ACQUIRE_VM, EBUSY, " (another copy of the thunk in this process has the GPU)"},
      {AMDKFD_IOC_SET_XNACK_MODE, EBUSY, " (set the mode before creating a queue)"},
  };
  for (const Meaning& entry : kMeanings) {
    if (entry.request == request && entry.error == error)
      return entry.text;
  }
  return "";
}

}  // namespace

Driver::Driver() : fd_(open_device("/dev/kfd", HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED)) {
  kfd_ioctl_get_version_args args{};
  call(AMDKFD_IOC_GET_VERSION, args);
  if (args.major_version != 1) {
    fail(HSAKMT_STATUS_DRIVER_MISMATCH, "the driver speaks KFD %u.%u, and this library 1.x",
         args.major_version, args.minor_version);
  }
  version_ = {args.major_version, args.minor_version};
}

void Driver::require_version(unsigned minor) const {
  if (!has(minor)) {
    fail(HSAKMT_STATUS_NOT_SUPPORTED, "this needs KFD 1.%u and the driver has 1.%u: update Linux",
         minor, version_.KernelInterfaceMinorVersion);
  }
}

int Driver::retry_and_log(unsigned long request, void* args, OnEagain on_eagain,
                          int result) const noexcept {
  while (result < 0 && (errno == EINTR || (errno == EAGAIN && on_eagain == kRetryEagain)))
    result = ioctl(fd(), request, args);
  if (result < 0)
    result = -errno;
  log(Level::kDebug, "ioctl %s = %d", ioctl_name(request), result);
  return result;
}

void Driver::call(unsigned long request, void* args,
                  std::initializer_list<ErrnoStatus> statuses) const {
  const int result = attempt(request, args);
  if (result >= 0)
    return;
  const auto* found = std::ranges::find(statuses, -result, &ErrnoStatus::error);
  refused(request, result, found == statuses.end() ? HSAKMT_STATUS_ERROR : found->status);
}

void Driver::refused(unsigned long request, int result, HSAKMT_STATUS status) {
  fail_errno(status, -result, "the driver refused %s%s", ioctl_name(request),
             meaning(request, -result));
}

}  // namespace hsakmt
