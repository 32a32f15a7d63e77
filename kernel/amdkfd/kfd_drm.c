// SPDX-License-Identifier: GPL-2.0
/*
 * The file operations of a GPU's DRM nodes. A file has a GPU address space (kfd_render.c),
 * contexts that submit jobs in it (kfd_cs.c), and sync objects (kfd_sync.c).
 */
#include <linux/slab.h>

#include <drm/drm_gem.h>
#include <kfdkit/amdgpu_ext.h>

#include "kfd_cs.h"
#include "kfd_device.h"
#include "kfd_drm.h"
#include "kfd_refuse.h"
#include "kfd_render.h"
#include "kfd_sync.h"

int kfd_drm_open(struct drm_device *drm, struct drm_file *file)
{
	static atomic64_t last_client_id;
	struct kfd_render_file *render = kzalloc(sizeof(*render), GFP_KERNEL_ACCOUNT);

	if (!render)
		return -ENOMEM;

	render->dev = to_kfd_device(drm);
	render->client_id = atomic64_inc_return(&last_client_id);
	spin_lock_init(&render->peek_lock);
	mutex_init(&render->lock);
	mutex_init(&render->sync.lock);
	xa_init_flags(&render->contexts, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	file->driver_priv = render;
	return 0;
}

/* Release the VM before DRM closes the file's handles, so that closing them waits for no job. */
int kfd_drm_release(struct inode *inode, struct file *filp)
{
	struct kfd_render_file *render = to_kfd_render_file(filp->private_data);

	kfd_cs_release(render);
	kfd_render_release_vm(render);
	return drm_release(inode, filp);
}

void kfd_drm_postclose(struct drm_device *drm, struct drm_file *file)
{
	struct kfd_render_file *render = to_kfd_render_file(file);

	kfd_sync_release(&render->sync);
	kfree(render);
}

/* The memory of a virtual GPU has no errors, so no SIGBUS comes, and that fits every delay. */
int kfd_drm_proc_options_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct kfdx_proc_options *args = data;

	if (args->op != KFDX_PROC_OPTION_SIGBUS_DELAY)
		return kfd_refuse(-EINVAL, "option %u is unknown", args->op);
	return 0;
}

static int kfd_drm_check_owner(struct file *filp)
{
	struct mm_struct *owner = READ_ONCE(to_kfd_render_file(filp->private_data)->owner);

	if (owner && owner != current->mm)
		return kfd_refuse(-EACCES, "another process has given the file to ACQUIRE_VM");
	return 0;
}

long kfd_drm_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	return kfd_drm_check_owner(filp) ?: kfd_sync_filter_ioctl(filp, cmd, arg);
}

int kfd_drm_mmap(struct file *filp, struct vm_area_struct *vma)
{
	return kfd_drm_check_owner(filp) ?: drm_gem_mmap(filp, vma);
}
