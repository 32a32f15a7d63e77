// SPDX-License-Identifier: MIT
#include "libhsakmt/driver.h"

#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string>
#include <vector>

#include "libhsakmt/base/sync.h"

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

// What the driver means by an errno, where the usual text misleads.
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
       " (the ring must be a whole mapped allocation whose size is a power of two)"},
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

bool is_listed(const group& entry) {
  std::vector<char> buffer(16384);
  passwd storage{};
  passwd* user = nullptr;
  getpwuid_r(geteuid(), &storage, buffer.data(), buffer.size(), &user);
  for (char** member = entry.gr_mem; user && *member; ++member) {
    if (strcmp(*member, user->pw_name) == 0)
      return true;
  }
  return false;
}

std::string access_advice(const char* path) {
  struct stat status {};
  if (stat(path, &status) != 0)
    return "";
  std::vector<char> buffer(65536);
  group storage{};
  group* entry = nullptr;
  getgrgid_r(status.st_gid, &storage, buffer.data(), buffer.size(), &entry);
  const std::string name = entry ? entry->gr_name : std::to_string(status.st_gid);
  if ((status.st_mode & (S_IRGRP | S_IWGRP)) != (S_IRGRP | S_IWGRP))
    return " (its group '" + name + "' may not read and write it: check the udev rules)";
  if (entry && is_listed(*entry))
    return " (you are in its group '" + name + "', but this login is older: log in again)";
  return " (join its group '" + name + "', then log in again)";
}

kfdkit::UniqueFd open_device(const char* path, HSAKMT_STATUS failure) {
  kfdkit::UniqueFd fd(open(path, O_RDWR | O_CLOEXEC));
  if (fd)
    return fd;
  const int error = errno;
  std::string advice;
  if (error == EACCES)
    advice = access_advice(path);
  else if (error == ENOENT)
    advice = " (load the amdgpu module, or pass the device into the container)";
  else if (error == EPERM)
    advice = " (the container's device rules forbid it)";
  else if (error == ENOMEM)
    advice = " (often this means a GPU that the driver could not set up: see dmesg)";
  fail_errno(failure, error, "cannot open %s%s", path, advice.c_str());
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

int Driver::attempt(unsigned long request, void* args, Again again) const noexcept {
  assert_may_block();
  int result = 0;
  do {
    result = ioctl(fd(), request, args);
    if (result < 0)
      result = -errno;
  } while (result == -EINTR || (result == -EAGAIN && again == kAgainIsRetry));
  if (logging(Level::kDebug))
    log(Level::kDebug, "ioctl %s = %d", ioctl_name(request), result);
  return result;
}

void Driver::call(unsigned long request, void* args,
                  std::initializer_list<Translation> statuses) const {
  const int result = attempt(request, args);
  if (result >= 0)
    return;
  const auto* found = std::ranges::find(statuses, -result, &Translation::error);
  refused(request, result, found == statuses.end() ? HSAKMT_STATUS_ERROR : found->status);
}

void Driver::refused(unsigned long request, int result, HSAKMT_STATUS status) {
  fail_errno(status, -result, "the driver refused %s%s", ioctl_name(request),
             meaning(request, -result));
}

RenderNode::RenderNode(int minor, bool shared) {
  const std::string path = "/dev/dri/renderD" + std::to_string(minor);
  kfdkit::UniqueFd for_libdrm = open_device(path.c_str(), HSAKMT_STATUS_ERROR);
  if (!shared)
    fd_ = open_device(path.c_str(), HSAKMT_STATUS_ERROR);
  uint32_t drm_major = 0;
  uint32_t drm_minor = 0;
  if (amdgpu_device_initialize(for_libdrm.get(), &drm_major, &drm_minor, &device_) != 0) {
    device_ = nullptr;
    fd_ = std::move(for_libdrm);
    log(Level::kWarning, "libdrm does not accept %s, so the GPU has no name", path.c_str());
  }
}

int RenderNode::fd() const { return fd_ ? fd_.get() : amdgpu_device_get_fd(device_); }

void RenderNode::describe(HsaNodeProperties& properties) const {
  if (!device_)
    return;
  if (const char* name = amdgpu_get_marketing_name(device_))
    std::copy_n(name, strnlen(name, HSA_PUBLIC_NAME_SIZE - 1), properties.MarketingName);
  amdgpu_gpu_info info{};
  if (amdgpu_query_gpu_info(device_, &info) == 0) {
    properties.FamilyID = info.family_id;
    properties.Integrated = (info.ids_flags & AMDGPU_IDS_FLAGS_FUSION) != 0;
  }
}

void RenderNode::close() {
  if (device_)
    amdgpu_device_deinitialize(std::exchange(device_, nullptr));
  fd_ = {};
}

}  // namespace hsakmt
