/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_RENDER_H
#define KFD_RENDER_H

#include <linux/xarray.h>

#include <drm/drm_file.h>

struct kfd_process;
struct kfd_vm;

#define KFD_SYNC_MAX_HANDLES	4096

/**
 * struct kfd_sync_handles - The accounting of a file's sync objects. See kfd_sync.c.
 * @lock: Guards the rest, and is held while a handle is created or destroyed.
 * @payer: The process that created the first handle, with a reference. It is charged for all.
 * @charged: Bit N - 1 is set if handle N is charged.
 */
struct kfd_sync_handles {
	struct mutex lock;
	struct kfd_process *payer;
	DECLARE_BITMAP(charged, KFD_SYNC_MAX_HANDLES);
};

/**
 * struct kfd_render_file - An open file of a GPU's DRM node.
 * @dev: The GPU.
 * @client_id: Tells it from all other open files, for fdinfo.
 * @owner: The address space that gave the file to ACQUIRE_VM, or NULL. Set once.
 * @peek_lock: Is also held to change @vm, so that a monitor can look at the VM without waiting
 *	for @lock, which a client can hold for ever. Only kfd_load.lock nests inside it.
 * @lock: Guards @vm, @contexts and @noted_resets. Nests outside kfd_process.lock.
 * @vm: Where the file maps buffers and runs jobs, with a reference to its process.
 *	NULL until the file needs one.
 * @contexts: Each struct kfd_cs_context, by id.
 * @noted_resets: The ring's count of resets when its cancelled jobs were last copied to
 *	@contexts.
 * @bo_lists: A bit for the id of each buffer list, or NULL before the first. Under @lock.
 * @sync: Its sync objects.
 */
struct kfd_render_file {
	struct kfd_device *dev;
	u64 client_id;
	struct mm_struct *owner;
	spinlock_t peek_lock;

	struct mutex lock;
	struct kfd_vm *vm;
	struct xarray contexts;
	u32 noted_resets;
	unsigned long *bo_lists;

	struct kfd_sync_handles sync;
};

static inline struct kfd_render_file *to_kfd_render_file(struct drm_file *file)
{
	return file->driver_priv;
}

struct kfd_vm *kfd_render_lock_vm(struct kfd_render_file *render);
struct kfd_vm *kfd_render_lock_vm_to_unmap(struct kfd_render_file *render);
void kfd_render_unlock_vm(struct kfd_render_file *render);
struct kfd_vm *kfd_render_get_vm(struct kfd_render_file *render);
void kfd_render_release_vm(struct kfd_render_file *render);
bool kfd_render_wait_for_jobs(struct kfd_render_file *render);

int kfd_ioctl_acquire_vm(struct kfd_process *process, void *data);

#endif /* KFD_RENDER_H */
