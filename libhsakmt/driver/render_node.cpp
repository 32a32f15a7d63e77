// SPDX-License-Identifier: MIT
#include "libhsakmt/driver/render_node.h"

#include <amdgpu.h>
#include <amdgpu_drm.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "libhsakmt/base/log.h"
#include "libhsakmt/driver/device_file.h"

namespace hsakmt {

RenderNode::RenderNode(int minor, bool use_libdrm_file) {
  const std::string path = "/dev/dri/renderD" + std::to_string(minor);
  kfdkit::UniqueFd for_libdrm = open_device(path.c_str(), HSAKMT_STATUS_ERROR);
  if (!use_libdrm_file)
    fd_ = open_device(path.c_str(), HSAKMT_STATUS_ERROR);
  uint32_t drm_major = 0;
  uint32_t drm_minor = 0;
  if (amdgpu_device_initialize(for_libdrm.get(), &drm_major, &drm_minor, &device_) != 0) {
    device_ = nullptr;
    fd_ = std::move(for_libdrm);
    log(Level::kWarning, "libdrm does not accept %s, so the GPU has no name", path.c_str());
  }
}

RenderNode::~RenderNode() {
  if (device_)
    amdgpu_device_deinitialize(device_);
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

}  // namespace hsakmt
