// SPDX-License-Identifier: GPL-2.0
/* amdgpu's GEM calls that make and describe buffers on a render node. kfd_gem_va.c maps them. */
#include <linux/kfd_ioctl.h>
#include <linux/uaccess.h>

#include <kfdkit/amdgpu_ext.h>
#include <kfdkit/kfd_ext.h>

#include "kfd_bo.h"
#include "kfd_device.h"
#include "kfd_gem.h"
#include "kfd_gem_va.h"
#include "kfd_lifecycle.h"
#include "kfd_process.h"
#include "kfd_refuse.h"

/* The flags for caching. They have no effect, because all memory here is coherent. */
#define KFD_GEM_CACHE_FLAGS	(AMDGPU_GEM_CREATE_CPU_GTT_USWC | KFDX_GEM_CREATE_COHERENT | \
				 KFDX_GEM_CREATE_UNCACHED | KFDX_GEM_CREATE_EXT_COHERENT)
/* The flags that every new buffer gets, because no process ever sees another's old data. */
#define KFD_GEM_CLEAN_FLAGS	(AMDGPU_GEM_CREATE_VRAM_CLEARED | \
				 AMDGPU_GEM_CREATE_VRAM_WIPE_ON_RELEASE)
#define KFD_GEM_CREATE_FLAGS	(AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED | \
				 AMDGPU_GEM_CREATE_NO_CPU_ACCESS | AMDGPU_GEM_CREATE_VM_ALWAYS_VALID | \
				 AMDGPU_GEM_CREATE_EXPLICIT_SYNC | AMDGPU_GEM_CREATE_DISCARDABLE | \
				 KFDX_GEM_CREATE_GFX12_DCC | KFD_GEM_CACHE_FLAGS | KFD_GEM_CLEAN_FLAGS)
#define KFD_GEM_DOMAINS		(AMDGPU_GEM_DOMAIN_VRAM | AMDGPU_GEM_DOMAIN_GTT)

/* As in Linux, a buffer that VRAM has no room for goes to GTT. */
static struct kfd_bo *kfd_gem_place(struct kfd_vm *vm, const struct drm_amdgpu_gem_create_in *in)
{
	u64 size = PAGE_ALIGN(in->bo_size);
	struct kfd_bo *bo = ERR_PTR(-ENOMEM);

	if (in->domains & AMDGPU_GEM_DOMAIN_VRAM)
		bo = kfd_bo_create(vm, KFD_DOMAIN_VRAM, size);
	if (IS_ERR(bo))
		bo = kfd_bo_create(vm, KFD_DOMAIN_GTT, size);
	if (IS_ERR(bo))
		return bo;

	bo->gem_flags = in->domain_flags | KFD_GEM_CLEAN_FLAGS;
	bo->gem_alignment = PAGE_ALIGN(in->alignment);
	bo->gem_domains = in->domains | (bo->domain == KFD_DOMAIN_GTT ? AMDGPU_GEM_DOMAIN_GTT : 0);
	bo->flags = KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE | KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE |
		    (bo->domain == KFD_DOMAIN_VRAM ? KFD_IOC_ALLOC_MEM_FLAGS_VRAM :
						     KFD_IOC_ALLOC_MEM_FLAGS_GTT);
	if (in->domain_flags & AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED)
		bo->flags |= KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC;
	return bo;
}

/* The buffer counts against the quota of the calling process, whoever opened the file. */
static struct kfd_bo *kfd_gem_create(struct kfd_device *dev,
				     const struct drm_amdgpu_gem_create_in *in)
{
	struct kfd_vm *vm = kfd_process_current_vm(dev);
	struct kfd_bo *bo = ERR_PTR(-EINTR);

	if (IS_ERR(vm))
		return ERR_CAST(vm);

	if (!mutex_lock_killable(&vm->process->lock)) {
		bo = kfd_gem_place(vm, in);
		mutex_unlock(&vm->process->lock);
	}
	kfd_process_put(vm->process);
	return bo;
}

int kfd_gem_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	union drm_amdgpu_gem_create *args = data;
	struct kfd_bo *bo;
	u32 handle;
	int err;

	if (!PAGE_ALIGN(args->in.bo_size))
		return kfd_refuse(-EINVAL, "a buffer cannot have %llu bytes", args->in.bo_size);
	if (args->in.domain_flags & ~KFD_GEM_CREATE_FLAGS)
		return kfd_refuse(-EINVAL, "the flags %#llx are not all supported",
				  args->in.domain_flags);
	if (!args->in.domains || (args->in.domains & ~KFD_GEM_DOMAINS))
		return kfd_refuse(-EINVAL, "the domains %#llx are not VRAM or GTT", args->in.domains);

	bo = kfd_bo_count_as_gem(kfd_gem_create(to_kfd_device(drm), &args->in));
	if (IS_ERR(bo))
		return PTR_ERR(bo);
	err = drm_gem_handle_create(file, &bo->gem, &handle);
	kfd_bo_put(bo);
	if (err)
		return err;

	memset(args, 0, sizeof(*args));
	args->out.handle = handle;
	return 0;
}

/* The AMDGPU_GEM_CREATE_* flags of a buffer that has its own pages, even if KFD has made it. */
static u64 kfd_gem_flags(const struct kfd_bo *bo)
{
	static const struct {
		u32 kfd;
		u64 gem;
	} pairs[] = {
		{ KFD_IOC_ALLOC_MEM_FLAGS_VRAM, KFD_GEM_CLEAN_FLAGS },
		{ KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC,
		  AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED },
		{ KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFDX_ALLOC_MEM_FLAGS_CONTIGUOUS,
		  AMDGPU_GEM_CREATE_VRAM_CONTIGUOUS },
		{ KFD_IOC_ALLOC_MEM_FLAGS_COHERENT, KFDX_GEM_CREATE_COHERENT },
		{ KFD_IOC_ALLOC_MEM_FLAGS_UNCACHED, KFDX_GEM_CREATE_UNCACHED },
		{ KFDX_ALLOC_MEM_FLAGS_EXT_COHERENT, KFDX_GEM_CREATE_EXT_COHERENT },
	};
	u64 flags = bo->gem_flags | AMDGPU_GEM_CREATE_VRAM_WIPE_ON_RELEASE;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pairs); i++)
		if ((bo->flags & pairs[i].kfd) == pairs[i].kfd)
			flags |= pairs[i].gem;
	return flags;
}

/* To another GPU, an imported buffer looks like GTT, and keeps only its flags for caching. */
static int kfd_gem_describe(struct kfd_bo *bo, void __user *user)
{
	bool is_foreign = bo != bo->origin;
	bool is_vram = bo->domain == KFD_DOMAIN_VRAM && !is_foreign;
	struct drm_amdgpu_gem_create_in info = {
		.bo_size = bo->gem.size,
		.alignment = bo->gem_alignment ?: PAGE_SIZE,
		.domains = READ_ONCE(bo->gem_domains) ?:
			   is_vram ? AMDGPU_GEM_DOMAIN_VRAM : AMDGPU_GEM_DOMAIN_GTT,
		.domain_flags = kfd_gem_flags(bo->origin),
	};

	if (is_foreign)
		info.domain_flags &= KFD_GEM_CACHE_FLAGS | AMDGPU_GEM_CREATE_VRAM_WIPE_ON_RELEASE;
	return copy_to_user(user, &info, sizeof(info)) ? -EFAULT : 0;
}

/* The domains are a preference for when the buffer next has to move. Here it never has to. */
static int kfd_gem_set_placement(struct kfd_bo *bo, u64 domains)
{
	if (bo->read_only)
		return kfd_refuse(-EACCES, "the buffer came from a read-only dma-buf");

	bo = kfd_bo_identity(bo);
	if (bo != bo->origin && (domains & AMDGPU_GEM_DOMAIN_VRAM))
		return kfd_refuse(-EINVAL, "another GPU's buffer cannot be in this one's VRAM");
	WRITE_ONCE(bo->gem_domains, domains & (KFD_GEM_DOMAINS | AMDGPU_GEM_DOMAIN_CPU));
	return 0;
}

static int kfd_gem_op(struct drm_file *file, struct kfd_bo *bo, struct kfdx_gem_op *args)
{
	switch (args->op) {
	case AMDGPU_GEM_OP_GET_GEM_CREATE_INFO:
		return kfd_gem_describe(kfd_bo_identity(bo), u64_to_user_ptr(args->value));
	case AMDGPU_GEM_OP_SET_PLACEMENT:
		return kfd_gem_set_placement(bo, args->value);
	case KFDX_GEM_OP_GET_MAPPING_INFO:
		return kfd_gem_list_mappings(file, bo, u64_to_user_ptr(args->value),
					     &args->mapping_count);
	default:
		return kfd_refuse(-EINVAL, "operation %u is unknown", args->op);
	}
}

int kfd_gem_op_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct kfdx_gem_op *args = data;
	struct drm_gem_object *gem;
	int err;

	if (args->pad)
		return kfd_refuse(-EINVAL, "the padding is not zero");
	gem = drm_gem_object_lookup(file, args->handle);
	if (!gem)
		return kfd_refuse_gem_handle(args->handle);

	err = kfd_gem_op(file, to_kfd_bo(gem), args);
	drm_gem_object_put(gem);
	return err;
}

int kfd_gem_metadata_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_amdgpu_gem_metadata *args = data;
	struct drm_gem_object *gem = drm_gem_object_lookup(file, args->handle);
	int err = 0;

	if (!gem)
		return kfd_refuse_gem_handle(args->handle);

	if (args->op == AMDGPU_GEM_METADATA_OP_GET_METADATA)
		kfd_bo_get_metadata(to_kfd_bo(gem), args);
	else if (args->op == AMDGPU_GEM_METADATA_OP_SET_METADATA)
		err = kfd_bo_set_metadata(to_kfd_bo(gem), args);
	else
		err = kfd_refuse(-EINVAL, "operation %u is unknown", args->op);
	drm_gem_object_put(gem);
	return err;
}

int kfd_gem_mmap_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	union drm_amdgpu_gem_mmap *args = data;
	struct drm_gem_object *gem = drm_gem_object_lookup(file, args->in.handle);
	int err = 0;

	if (!gem)
		return kfd_refuse_gem_handle(args->in.handle);

	if (to_kfd_bo(gem)->origin->gem_flags & AMDGPU_GEM_CREATE_NO_CPU_ACCESS)
		err = kfd_refuse(-EPERM, "the buffer was made with NO_CPU_ACCESS");
	else
		args->out.addr_ptr = drm_vma_node_offset_addr(&gem->vma_node);
	drm_gem_object_put(gem);
	return err;
}
