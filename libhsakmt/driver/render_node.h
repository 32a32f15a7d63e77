// SPDX-License-Identifier: MIT
#pragma once

#include <hsakmt/hsakmttypes.h>

#include "common/unique_fd.h"

struct amdgpu_device;

namespace hsakmt {

// A GPU's /dev/dri/renderD*. The driver ties the GPU's address space to this one open file.
class RenderNode {
 public:
  // libdrm keeps one open file for each GPU, for the whole process. With `use_libdrm_file` we use
  // that file too, so that buffers mapped through libdrm are in the same GPU address space as ours.
  RenderNode(int minor, bool use_libdrm_file);
  RenderNode(const RenderNode&) = delete;
  RenderNode& operator=(const RenderNode&) = delete;
  ~RenderNode();

  int fd() const;
  amdgpu_device* device() const { return device_; }  // null if libdrm refused the node
  // Fills in the properties that only DRM knows: the marketing name, the family, and "integrated".
  void describe(HsaNodeProperties& properties) const;

 private:
  kfdkit::UniqueFd fd_;  // empty if we use libdrm's file
  amdgpu_device* device_ = nullptr;
};

}  // namespace hsakmt
