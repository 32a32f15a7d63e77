// SPDX-License-Identifier: GPL-2.0
/*
 * The file operations of a GPU's DRM nodes. A file has a GPU address space (kfd_render.c),
 * and contexts that submit jobs in it (kfd_cs.c).
 */
#include <linux/slab.h>

#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>

#include "kfd_cs.h"
#include "kfd_device.h"
#include "kfd_drm.h"
#include "kfd_refuse.h"
#include "kfd_render.h"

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
	kfree(to_kfd_render_file(file));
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
	return kfd_drm_check_owner(filp) ?: drm_ioctl(filp, cmd, arg);
}

int kfd_drm_mmap(struct file *filp, struct vm_area_struct *vma)
{
	return kfd_drm_check_owner(filp) ?: drm_gem_mmap(filp, vma);
}
