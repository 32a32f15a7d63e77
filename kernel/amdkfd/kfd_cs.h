/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_CS_H
#define KFD_CS_H

#include <drm/drm_file.h>

/* Two SDMA rings are advertised. Jobs for either run on the file's one ring. */
#define KFD_CS_SDMA_RINGS	2

struct kfd_render_file;

void kfd_cs_release(struct kfd_render_file *render);
int kfd_cs_ctx_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_cs_bo_list_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_cs_submit_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_cs_wait_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif /* KFD_CS_H */
