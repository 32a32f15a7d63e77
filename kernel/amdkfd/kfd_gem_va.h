/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_GEM_VA_H
#define KFD_GEM_VA_H

#include <drm/drm_file.h>

struct kfd_bo;

int kfd_gem_va_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_gem_list_mappings(struct drm_file *file, struct kfd_bo *bo, void __user *user, u32 *count);

#endif /* KFD_GEM_VA_H */
