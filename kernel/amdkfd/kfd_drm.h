/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_DRM_H
#define KFD_DRM_H

#include <drm/drm_file.h>

int kfd_drm_open(struct drm_device *drm, struct drm_file *file);
void kfd_drm_postclose(struct drm_device *drm, struct drm_file *file);
int kfd_drm_release(struct inode *inode, struct file *filp);
int kfd_drm_proc_options_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
long kfd_drm_ioctl(struct file *filp, unsigned int cmd, unsigned long arg);
int kfd_drm_mmap(struct file *filp, struct vm_area_struct *vma);

#endif /* KFD_DRM_H */
