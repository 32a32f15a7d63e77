/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_SYNC_H
#define KFD_SYNC_H

#include <linux/dma-fence.h>

#include <drm/drm_file.h>

struct kfd_sync_handles;

/* The limit on the unsignalled fences in one sync object, and on those that one job adds. */
#define KFD_SYNC_MAX_FENCES	64

/**
 * struct kfd_sync_target - A sync object that is ready to take a fence, so that this cannot fail.
 * @syncobj: The sync object, with a reference, or NULL.
 * @point: The point on its timeline. With zero, the fence replaces all that it has.
 * @node: The link that puts the fence on the timeline, or NULL.
 */
struct kfd_sync_target {
	struct drm_syncobj *syncobj;
	u64 point;
	struct dma_fence_chain *node;
};

int kfd_sync_target_find(struct kfd_sync_target *target, struct drm_file *file, u32 handle,
			 u64 point);
void kfd_sync_target_set(struct kfd_sync_target *target, struct dma_fence *fence);
void kfd_sync_target_put(struct kfd_sync_target *target);

struct dma_fence *kfd_sync_find_fence(struct drm_file *file, u32 handle, u64 point, u32 flags);
size_t kfd_sync_fence_bytes(struct dma_fence *fence);
int kfd_sync_wait_for_all(struct drm_file *file, const u32 __user *handles, u32 count);
int kfd_sync_export_fence(struct drm_file *file, struct dma_fence *fence, u32 what, u32 *result);

long kfd_sync_filter_ioctl(struct file *filp, unsigned int cmd, unsigned long arg);
void kfd_sync_release(struct kfd_sync_handles *handles);

#endif /* KFD_SYNC_H */
