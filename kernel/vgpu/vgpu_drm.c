// SPDX-License-Identifier: GPL-2.0
/*
 * The GPU's DRM nodes. They speak as much of amdgpu's interface as libdrm_amdgpu
 * and ROCr use, are where buffers are mapped, and take SDMA jobs.
 */
#include <linux/module.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_prime.h>
#include <kfdkit/amdgpu_ext.h>

#include "amdkfd/kfd_cs.h"
#include "amdkfd/kfd_drm.h"
#include "amdkfd/kfd_fdinfo.h"
#include "amdkfd/kfd_gem.h"
#include "amdkfd/kfd_gem_va.h"
#include "amdkfd/kfd_render.h"
#include "amdkfd/kfd_share.h"
#include "amdkfd/kfd_submit.h"
#include "compat/compat.h"
#include "vgpu.h"
#include "vgpu_drm.h"
#include "vgpu_info.h"

/* What DRM_IOCTL_VERSION answers. Readers take no lock: the length never changes. */
static char vgpu_drm_name[sizeof(VGPU_DRIVER_NAME)] = VGPU_DRIVER_NAME;

/* Gives all nodes another name of the same length. amdgpu_alias.c says when and why. */
void vgpu_drm_rename(const char *name)
{
	memcpy(vgpu_drm_name, name, sizeof(vgpu_drm_name) - 1);
}

static void vgpu_show_fdinfo(struct seq_file *out, struct file *filp)
{
	kfd_fdinfo_show(out, filp->private_data, vgpu_drm_name);
}

/* DRM_IOCTL_DEF_DRV() would take the size of each argument from the kernel's own, older header. */
#define VGPU_DRM_IOCTL(_cmd, _handler)				\
	[_IOC_NR(_cmd) - DRM_COMMAND_BASE] = {			\
		.cmd = _cmd,					\
		.func = _handler,				\
		.flags = DRM_AUTH | DRM_RENDER_ALLOW,		\
		.name = #_cmd,					\
	}

static const struct drm_ioctl_desc vgpu_drm_ioctls[] = {
	VGPU_DRM_IOCTL(DRM_IOCTL_AMDGPU_INFO, vgpu_info_ioctl),
	VGPU_DRM_IOCTL(KFDX_DRM_IOCTL_PROC_OPTIONS, kfd_drm_proc_options_ioctl),
	VGPU_DRM_IOCTL(DRM_IOCTL_AMDGPU_GEM_CREATE, kfd_gem_create_ioctl),
	VGPU_DRM_IOCTL(KFDX_DRM_IOCTL_GEM_OP, kfd_gem_op_ioctl),
	VGPU_DRM_IOCTL(DRM_IOCTL_AMDGPU_GEM_METADATA, kfd_gem_metadata_ioctl),
	VGPU_DRM_IOCTL(DRM_IOCTL_AMDGPU_GEM_MMAP, kfd_gem_mmap_ioctl),
	VGPU_DRM_IOCTL(KFDX_DRM_IOCTL_GEM_VA, kfd_gem_va_ioctl),
	VGPU_DRM_IOCTL(DRM_IOCTL_AMDGPU_GEM_WAIT_IDLE, kfd_cs_wait_idle_ioctl),
	VGPU_DRM_IOCTL(DRM_IOCTL_AMDGPU_CTX, kfd_cs_ctx_ioctl),
	VGPU_DRM_IOCTL(DRM_IOCTL_AMDGPU_BO_LIST, kfd_cs_bo_list_ioctl),
	VGPU_DRM_IOCTL(DRM_IOCTL_AMDGPU_CS, kfd_submit_ioctl),
	VGPU_DRM_IOCTL(DRM_IOCTL_AMDGPU_WAIT_CS, kfd_cs_wait_ioctl),
	VGPU_DRM_IOCTL(DRM_IOCTL_AMDGPU_WAIT_FENCES, kfd_cs_wait_fences_ioctl),
	VGPU_DRM_IOCTL(DRM_IOCTL_AMDGPU_FENCE_TO_HANDLE, kfd_cs_fence_to_handle_ioctl),
};

static const struct file_operations vgpu_drm_fops = {
	.owner = THIS_MODULE,
	.open = drm_open,
	.release = kfd_drm_release,
	.unlocked_ioctl = kfd_drm_ioctl,
	.mmap = kfd_drm_mmap,
	.poll = drm_poll,
	.read = drm_read,
	.llseek = noop_llseek,
	.show_fdinfo = vgpu_show_fdinfo,
#ifdef FOP_UNSIGNED_OFFSET
	.fop_flags = FOP_UNSIGNED_OFFSET,
#endif
};

/* libdrm_amdgpu insists on major version 3. */
const struct drm_driver vgpu_drm_driver = {
	.driver_features = DRIVER_GEM | DRIVER_RENDER | DRIVER_SYNCOBJ | DRIVER_SYNCOBJ_TIMELINE,
	.fops = &vgpu_drm_fops,
	.open = kfd_drm_open,
	.postclose = kfd_drm_postclose,
	.ioctls = vgpu_drm_ioctls,
	.num_ioctls = ARRAY_SIZE(vgpu_drm_ioctls),
	.prime_handle_to_fd = drm_gem_prime_handle_to_fd,
	.prime_fd_to_handle = kfd_dmabuf_fd_to_handle,
	.gem_prime_import = kfd_dmabuf_import,
	.name = vgpu_drm_name,
	.desc = "kfdkit virtual GPU",
#ifdef HAVE_DRM_DRIVER_DATE
	.date = "0",
#endif
	.major = 3,
	.minor = 64,
};
