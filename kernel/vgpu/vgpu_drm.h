/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_DRM_H
#define VGPU_DRM_H

#include <drm/drm_drv.h>

extern const struct drm_driver vgpu_drm_driver;

void vgpu_drm_rename(const char *name);

#endif /* VGPU_DRM_H */
