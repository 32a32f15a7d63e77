/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_CS_H
#define KFD_CS_H

#include <drm/amdgpu_drm.h>
#include <drm/drm_file.h>

/* Two SDMA rings are advertised. Jobs for either run on the file's one ring. */
#define KFD_CS_SDMA_RINGS	2

struct kfd_job;
struct kfd_render_file;

void kfd_cs_release(struct kfd_render_file *render);
int kfd_cs_check_handles(struct drm_file *file, const struct drm_amdgpu_bo_list_in *list);
int kfd_cs_check_ring(u32 ip_type, u32 ip_instance, u32 ring);
struct kfd_job *kfd_cs_alloc_job(unsigned int buffers);
s64 kfd_cs_submit(struct kfd_render_file *render, const struct drm_amdgpu_cs_in *in,
		  struct kfd_job *job);
s64 kfd_cs_find_job(struct kfd_render_file *render, const struct drm_amdgpu_fence *name);
struct dma_fence *kfd_cs_share_fence(struct kfd_render_file *render, u64 number);

int kfd_cs_ctx_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_cs_bo_list_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_cs_wait_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_cs_wait_fences_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_cs_wait_idle_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int kfd_cs_fence_to_handle_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif /* KFD_CS_H */
