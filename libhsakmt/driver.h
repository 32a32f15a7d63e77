// SPDX-License-Identifier: MIT
#pragma once

#include <kfdkit/kfd_ext.h>

#include <initializer_list>

#include "common/unique_fd.h"
#include "libhsakmt/base/error.h"

struct amdgpu_device;

namespace hsakmt {

// The status that a call gives for one of the driver's errnos.
struct Translation {
  int error;
  HSAKMT_STATUS status;
};

// /dev/kfd.
class Driver {
 public:
  Driver();

  int fd() const { return fd_.get(); }
  HsaVersionInfo version() const { return version_; }
  bool has(unsigned minor) const { return version_.KernelInterfaceMinorVersion >= minor; }
  void require_version(unsigned minor) const;

  // Returns the ioctl's result, or a negative errno. Interrupted calls are repeated.
  enum Again { kAgainIsRetry, kAgainIsAnswer };
  int attempt(unsigned long request, void* args, Again again = kAgainIsRetry) const noexcept;

  template <class Args>
  int call(unsigned long request, Args& args, HSAKMT_STATUS failure = HSAKMT_STATUS_ERROR) const {
    const int result = attempt(request, &args);
    if (result < 0)
      refused(request, result, failure);
    return result;
  }

  // An errno that is not listed gives HSAKMT_STATUS_ERROR.
  void call(unsigned long request, void* args, std::initializer_list<Translation> statuses) const;

  [[noreturn]] static void refused(unsigned long request, int result, HSAKMT_STATUS status);

  // For a forked child, in which the descriptor only keeps the parent's GPU state alive.
  void close() { fd_ = {}; }

 private:
  kfdkit::UniqueFd fd_;
  HsaVersionInfo version_{};
};

// A GPU's /dev/dri/renderD*. The driver ties the GPU's address space to this one open file.
class RenderNode {
 public:
  // With `shared`, the file is libdrm's, which keeps one per GPU for the whole process. Buffers
  // that are mapped through libdrm then appear in the same GPU address space as ours.
  RenderNode(int minor, bool shared);
  RenderNode(const RenderNode&) = delete;
  RenderNode& operator=(const RenderNode&) = delete;
  ~RenderNode() { close(); }

  int fd() const;
  amdgpu_device* device() const { return device_; }  // null if libdrm refused the node
  // Fills in what only DRM knows.
  void describe(HsaNodeProperties& properties) const;
  void close();

 private:
  kfdkit::UniqueFd fd_;  // empty if the file is libdrm's
  amdgpu_device* device_ = nullptr;
};

}  // namespace hsakmt
