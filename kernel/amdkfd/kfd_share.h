/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_SHARE_H
#define KFD_SHARE_H

#include <linux/types.h>

struct dma_buf;
struct drm_device;
struct drm_file;
struct drm_gem_object;
struct kfd_process;

struct drm_gem_object *kfd_dmabuf_import(struct drm_device *drm, struct dma_buf *dmabuf);
int kfd_dmabuf_fd_to_handle(struct drm_device *drm, struct drm_file *file, int fd, u32 *handle);

int kfd_ioctl_get_dmabuf_info(struct kfd_process *process, void *data);
int kfd_ioctl_import_dmabuf(struct kfd_process *process, void *data);
int kfd_ioctl_export_dmabuf(struct kfd_process *process, void *data);
int kfd_ioctl_ipc_export(struct kfd_process *process, void *data);
int kfd_ioctl_ipc_import(struct kfd_process *process, void *data);

#endif /* KFD_SHARE_H */
