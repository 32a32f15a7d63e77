/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_GEM_H
#define KFD_GEM_H

#include <drm/drm_gem.h>

bool kfd_gem_claim(struct drm_file *file);
void kfd_gem_postclose(struct drm_device *drm, struct drm_file *file);
long kfd_gem_ioctl(struct file *filp, unsigned int cmd, unsigned long arg);
int kfd_gem_mmap(struct file *filp, struct vm_area_struct *vma);
int kfd_gem_mmap_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_gem_va_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
void kfd_gem_close(struct drm_gem_object *gem, struct drm_file *file);

#endif /* KFD_GEM_H */
