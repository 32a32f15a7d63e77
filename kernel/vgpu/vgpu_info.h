/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_INFO_H
#define VGPU_INFO_H

struct drm_device;
struct drm_file;

int vgpu_info_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif /* VGPU_INFO_H */
