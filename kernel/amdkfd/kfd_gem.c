// SPDX-License-Identifier: GPL-2.0
/*
 * amdgpu's GEM calls: making and describing buffers on a render node, and placing
 * them in its GPU address space. ROCr builds its virtual-memory API on them.
 */
#include <linux/kfd_ioctl.h>
#include <linux/uaccess.h>

#include <drm/amdgpu_drm.h>

#include "kfd_bo.h"
#include "kfd_device.h"
#include "kfd_gem.h"
#include "kfd_lifecycle.h"
#include "kfd_process.h"
#include "kfd_refuse.h"
#include "kfd_render.h"
#include "kfd_vm.h"

/* The flags that GEM_VA accepts. Those for caching and batching have no effect here. */
#define KFD_GEM_VA_FLAGS	(AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE | \
				 AMDGPU_VM_PAGE_EXECUTABLE | AMDGPU_VM_DELAY_UPDATE | \
				 AMDGPU_VM_MTYPE_MASK)

/* The flags that GEM_CREATE accepts. Only the two for CPU access have an effect. */
#define KFD_GEM_CREATE_FLAGS	(AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED | \
				 AMDGPU_GEM_CREATE_NO_CPU_ACCESS | AMDGPU_GEM_CREATE_CPU_GTT_USWC | \
				 AMDGPU_GEM_CREATE_VRAM_CLEARED | AMDGPU_GEM_CREATE_VM_ALWAYS_VALID | \
				 AMDGPU_GEM_CREATE_EXPLICIT_SYNC | AMDGPU_GEM_CREATE_DISCARDABLE)
#define KFD_GEM_DOMAINS		(AMDGPU_GEM_DOMAIN_VRAM | AMDGPU_GEM_DOMAIN_GTT)

#define kfd_refuse_gem_handle(handle) kfd_refuse(-ENOENT, "the file has no buffer %u", handle)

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

	bo->gem_flags = in->domain_flags;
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

int kfd_gem_op_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_amdgpu_gem_op *args = data;
	struct drm_amdgpu_gem_create_in info = { .alignment = PAGE_SIZE };
	struct drm_gem_object *gem;
	struct kfd_bo *bo;

	if (args->op != AMDGPU_GEM_OP_GET_GEM_CREATE_INFO)
		return kfd_refuse(-EINVAL, "operation %u is not supported", args->op);
	gem = drm_gem_object_lookup(file, args->handle);
	if (!gem)
		return kfd_refuse_gem_handle(args->handle);

	bo = to_kfd_bo(gem)->origin;
	info.bo_size = gem->size;
	info.domains = bo->domain == KFD_DOMAIN_VRAM ? AMDGPU_GEM_DOMAIN_VRAM : AMDGPU_GEM_DOMAIN_GTT;
	info.domain_flags = bo->gem_flags;
	drm_gem_object_put(gem);
	return copy_to_user(u64_to_user_ptr(args->value), &info, sizeof(info)) ? -EFAULT : 0;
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

static bool kfd_gem_owns(const struct kfd_bo *bo, const struct kfd_mapping *mapping)
{
	return mapping->bo == bo && !mapping->has_handle;
}

static int kfd_gem_unmap(struct kfd_vm *vm, struct kfd_bo *bo, unsigned long page)
{
	struct kfd_mapping *mapping = kfd_vm_find(vm, page, page);

	if (!mapping || !kfd_gem_owns(bo, mapping) || mapping->node.start != page)
		return kfd_refuse(-ENOENT, "no mapping of the buffer starts at %#llx", PFN_PHYS(page));
	if (mapping->queue_uses)
		return kfd_refuse(-EBUSY, "a queue uses the mapping");

	kfd_vm_unmap(vm, mapping);
	atomic_dec(&bo->gem_mappings);
	return 0;
}

/* Closing a handle unmaps its buffer, except where a queue still needs it. */
static void kfd_gem_close(struct kfd_bo *bo, struct drm_file *file)
{
	struct kfd_render_file *render = to_kfd_render_file(file);
	struct kfd_mapping *mapping;
	unsigned long page = 0;
	struct kfd_vm *vm;

	if (!atomic_read(&bo->gem_mappings) || !kfd_render_wait_for_jobs(render))
		return;
	vm = kfd_render_lock_vm_to_unmap(render);
	if (IS_ERR(vm))
		return;

	while (atomic_read(&bo->gem_mappings) && (mapping = kfd_vm_find(vm, page, ULONG_MAX))) {
		page = mapping->node.last + 1;
		if (kfd_gem_owns(bo, mapping))
			kfd_gem_unmap(vm, bo, mapping->node.start);
		cond_resched();
	}
	kfd_render_unlock_vm(render);
}

static int kfd_gem_map(struct kfd_vm *vm, struct kfd_bo *bo, const struct drm_amdgpu_gem_va *args)
{
	const struct kfd_mapping what = {
		.bo = bo,
		.bo_page = PFN_DOWN(args->offset_in_bo),
		.writable = args->flags & AMDGPU_VM_PAGE_WRITEABLE,
		.executable = args->flags & AMDGPU_VM_PAGE_EXECUTABLE,
	};
	struct kfd_mapping *mapping;

	if (!(args->flags & AMDGPU_VM_PAGE_READABLE))
		return kfd_refuse(-EINVAL, "a mapping has to be readable");
	if (!PAGE_ALIGNED(args->offset_in_bo) || args->offset_in_bo > bo->gem.size ||
	    args->map_size > bo->gem.size - args->offset_in_bo)
		return kfd_refuse(-EINVAL, "%#llx+%#llx is not a run of the buffer's pages",
				  args->offset_in_bo, args->map_size);
	if (what.writable && bo->read_only)
		return kfd_refuse(-EACCES, "the buffer came from a read-only dma-buf");

	mapping = kfd_vm_map(vm, args->va_address, args->map_size, &what);
	if (IS_ERR(mapping))
		return PTR_ERR(mapping);
	WRITE_ONCE(bo->close_handle, kfd_gem_close);
	atomic_inc(&bo->gem_mappings);
	return 0;
}

int kfd_gem_va_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct kfd_render_file *render = to_kfd_render_file(file);
	struct drm_amdgpu_gem_va *args = data;
	struct drm_gem_object *gem;
	struct kfd_vm *vm;
	int err;

	if (args->flags & ~KFD_GEM_VA_FLAGS)
		return kfd_refuse(-EINVAL, "the flags %#x are not all supported", args->flags);
	if (args->operation != AMDGPU_VA_OP_MAP && args->operation != AMDGPU_VA_OP_UNMAP)
		return kfd_refuse(-EINVAL, "operation %u is not supported", args->operation);
	gem = drm_gem_object_lookup(file, args->handle);
	if (!gem)
		return kfd_refuse_gem_handle(args->handle);

	if (args->operation == AMDGPU_VA_OP_UNMAP)
		kfd_render_wait_for_jobs(render);

	vm = kfd_render_lock_vm(render);
	err = PTR_ERR_OR_ZERO(vm);
	if (!err) {
		if (args->operation == AMDGPU_VA_OP_MAP)
			err = kfd_gem_map(vm, to_kfd_bo(gem), args);
		else
			err = kfd_gem_unmap(vm, to_kfd_bo(gem), PFN_DOWN(args->va_address));
		kfd_render_unlock_vm(render);
	}
	drm_gem_object_put(gem);
	return err;
}
