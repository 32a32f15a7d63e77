/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_GEM_H
#define KFD_GEM_H

#include <drm/drm_gem.h>

int kfd_gem_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_gem_op_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_gem_metadata_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_gem_mmap_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif /* KFD_GEM_H */
