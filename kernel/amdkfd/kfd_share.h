/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_SHARE_H
#define KFD_SHARE_H

#include <linux/types.h>

struct dma_buf;
struct drm_device;
struct drm_file;
struct drm_gem_object;
struct kfd_bo;

struct dma_buf *kfd_dmabuf_export(struct drm_gem_object *gem, int flags);
struct drm_gem_object *kfd_dmabuf_import(struct drm_device *drm, struct dma_buf *dmabuf);
int kfd_dmabuf_fd_to_handle(struct drm_device *drm, struct drm_file *file, int fd, u32 *handle);
void kfd_ipc_forget(struct kfd_bo *bo);

#endif /* KFD_SHARE_H */
