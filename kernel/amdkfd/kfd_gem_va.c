// SPDX-License-Identifier: GPL-2.0
/*
 * amdgpu's GEM_VA call, which places a render node's buffers in its GPU address space. ROCr
 * builds its virtual-memory API on it.
 *
 * In Linux the GPU updates its page tables later, and a sync object tells when it has. Here the
 * change is complete when the call returns, so that sync object is signalled at once.
 */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <kfdkit/amdgpu_ext.h>

#include "kfd_bo.h"
#include "kfd_gem_va.h"
#include "kfd_refuse.h"
#include "kfd_render.h"
#include "kfd_sync.h"
#include "kfd_vm.h"

/* The flags for a buffer's mapping. Those for caching and batching have no effect here. */
#define KFD_GEM_VA_FLAGS	(AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE | \
				 AMDGPU_VM_PAGE_EXECUTABLE | AMDGPU_VM_DELAY_UPDATE | \
				 AMDGPU_VM_MTYPE_MASK | AMDGPU_VM_PAGE_NOALLOC)
#define KFD_GEM_VA_SPARSE_FLAGS	(AMDGPU_VM_PAGE_PRT | AMDGPU_VM_DELAY_UPDATE)

/* Whether GEM_VA has made the mapping for @bo or, if that is NULL, as a sparse one. */
static bool kfd_gem_owns(const struct kfd_bo *bo, const struct kfd_mapping *mapping)
{
	return bo ? mapping->bo == bo && !mapping->has_handle : mapping->sparse;
}

/* Returns the buffer's lowest mapping from *@page on, and moves *@page past it. Or NULL. */
static struct kfd_mapping *kfd_gem_next_mapping(struct kfd_vm *vm, struct kfd_bo *bo,
						unsigned long *page)
{
	struct kfd_mapping *mapping;

	while (atomic_read(&bo->gem_mappings) && (mapping = kfd_vm_find(vm, *page, ULONG_MAX))) {
		*page = mapping->node.last + 1;
		if (kfd_gem_owns(bo, mapping))
			return mapping;
		cond_resched();
	}
	return NULL;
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

	while ((mapping = kfd_gem_next_mapping(vm, bo, &page))) {
		if (!mapping->queue_uses)
			kfd_vm_unmap(vm, mapping);
		cond_resched();
	}
	kfd_render_unlock_vm(render);
}

static int kfd_gem_unmap(struct kfd_vm *vm, struct kfd_bo *bo, unsigned long page)
{
	struct kfd_mapping *mapping = kfd_vm_find(vm, page, page);

	if (!mapping || !kfd_gem_owns(bo, mapping) || mapping->node.start != page)
		return kfd_refuse(-ENOENT, "no mapping of the buffer starts at %#llx", PFN_PHYS(page));
	if (mapping->queue_uses)
		return kfd_refuse(-EBUSY, "a queue uses the mapping");

	kfd_vm_unmap(vm, mapping);
	return 0;
}

static int kfd_gem_place(struct kfd_vm *vm, const struct kfd_mapping *what,
			 const struct kfdx_gem_va *args)
{
	if (!PAGE_ALIGNED(args->offset_in_bo))
		return kfd_refuse(-EINVAL, "the offset %#llx is inside a page", args->offset_in_bo);
	if (args->operation == AMDGPU_VA_OP_REPLACE)
		return kfd_vm_replace(vm, args->va_address, args->map_size, what);
	return PTR_ERR_OR_ZERO(kfd_vm_map(vm, args->va_address, args->map_size, what));
}

static int kfd_gem_map_buffer(struct kfd_vm *vm, struct kfd_bo *bo, const struct kfdx_gem_va *args)
{
	const struct kfd_mapping what = {
		.bo = bo,
		.bo_page = PFN_DOWN(args->offset_in_bo),
		.unreadable = !(args->flags & AMDGPU_VM_PAGE_READABLE),
		.writable = args->flags & AMDGPU_VM_PAGE_WRITEABLE,
		.executable = args->flags & AMDGPU_VM_PAGE_EXECUTABLE,
		.gem_flags = args->flags,
	};

	if (args->offset_in_bo > bo->gem.size || args->map_size > bo->gem.size - args->offset_in_bo)
		return kfd_refuse(-EINVAL, "%#llx+%#llx is not inside the buffer", args->offset_in_bo,
				  args->map_size);
	if (what.writable && bo->read_only)
		return kfd_refuse(-EACCES, "the buffer came from a read-only dma-buf");

	WRITE_ONCE(bo->close_handle, kfd_gem_close);
	return kfd_gem_place(vm, &what, args);
}

static int kfd_gem_map_sparse(struct kfd_vm *vm, const struct kfdx_gem_va *args)
{
	const struct kfd_mapping what = {
		.bo = kfd_bo_create(vm, KFD_DOMAIN_GTT, PAGE_SIZE),
		.unreadable = true,
		.writable = true,
		.sparse = true,
	};
	int err;

	if (IS_ERR(what.bo))
		return PTR_ERR(what.bo);
	err = kfd_gem_place(vm, &what, args);
	kfd_bo_put(what.bo);
	return err;
}

/* @bo is NULL for a sparse mapping, and for clearing a range. */
static int kfd_gem_change(struct kfd_render_file *render, struct kfd_bo *bo,
			  const struct kfdx_gem_va *args)
{
	struct kfd_vm *vm;
	int err;

	if (args->operation != AMDGPU_VA_OP_MAP)
		kfd_render_wait_for_jobs(render);
	vm = kfd_render_lock_vm(render);
	if (IS_ERR(vm))
		return PTR_ERR(vm);

	if (args->operation == AMDGPU_VA_OP_UNMAP)
		err = kfd_gem_unmap(vm, bo, PFN_DOWN(args->va_address));
	else if (args->operation == AMDGPU_VA_OP_CLEAR)
		err = kfd_vm_replace(vm, args->va_address, args->map_size, NULL);
	else
		err = bo ? kfd_gem_map_buffer(vm, bo, args) : kfd_gem_map_sparse(vm, args);
	kfd_render_unlock_vm(render);
	return err;
}

static int kfd_gem_change_and_signal(struct drm_file *file, struct kfd_bo *bo,
				     const struct kfdx_gem_va *args)
{
	struct kfd_sync_target target = {};
	int err;

	err = kfd_sync_wait_for_all(file, u64_to_user_ptr(args->wait_handles), args->wait_count);
	if (!err && args->signal_handle)
		err = kfd_sync_target_find(&target, file, args->signal_handle, args->signal_point);
	err = err ?: kfd_gem_change(to_kfd_render_file(file), bo, args);
	if (!err && args->signal_handle) {
		struct dma_fence *signalled = dma_fence_get_stub();

		kfd_sync_target_set(&target, signalled);
		dma_fence_put(signalled);
	}
	kfd_sync_target_put(&target);
	return err;
}

static int kfd_gem_va_check(struct kfd_device *dev, const struct kfdx_gem_va *args)
{
	u64 end = kfd_vm_layout(dev).end;

	if (args->va_address < KFD_VM_BASE || args->va_address > end ||
	    args->map_size > end - args->va_address)
		return kfd_refuse(-EINVAL, "%#llx+%#llx is outside the GPU's addresses",
				  args->va_address, args->map_size);
	if ((args->flags & ~KFD_GEM_VA_FLAGS) && (args->flags & ~KFD_GEM_VA_SPARSE_FLAGS))
		return kfd_refuse(-EINVAL, "the flags %#x are unknown, or do not go together",
				  args->flags);
	if (args->operation < AMDGPU_VA_OP_MAP || args->operation > AMDGPU_VA_OP_REPLACE)
		return kfd_refuse(-EINVAL, "operation %u is unknown", args->operation);
	if ((args->flags & AMDGPU_VM_DELAY_UPDATE) && args->signal_handle)
		return kfd_refuse(-EINVAL, "a delayed update cannot signal a sync object");
	return 0;
}

int kfd_gem_va_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct kfdx_gem_va *args = data;
	struct drm_gem_object *gem;
	int err;

	err = kfd_gem_va_check(to_kfd_device(drm), args);
	if (err)
		return err;
	if (args->operation == AMDGPU_VA_OP_CLEAR || (args->flags & AMDGPU_VM_PAGE_PRT))
		return kfd_gem_change_and_signal(file, NULL, args);

	gem = drm_gem_object_lookup(file, args->handle);
	if (!gem)
		return kfd_refuse_gem_handle(args->handle);
	err = kfd_gem_change_and_signal(file, to_kfd_bo(gem), args);
	drm_gem_object_put(gem);
	return err;
}

/* Describes up to @room of the buffer's mappings, and returns how many it has. */
static u32 kfd_gem_gather(struct kfd_vm *vm, struct kfd_bo *bo, struct kfdx_gem_mapping *entries,
			  u32 room)
{
	struct kfd_mapping *mapping;
	unsigned long page = 0;
	u32 count;

	for (count = 0; (mapping = kfd_gem_next_mapping(vm, bo, &page)); count++) {
		if (count < room)
			entries[count] = (struct kfdx_gem_mapping) {
				.address = PFN_PHYS(mapping->node.start),
				.size = PFN_PHYS(page - mapping->node.start),
				.offset_in_bo = PFN_PHYS(mapping->bo_page),
				.flags = mapping->gem_flags,
			};
		cond_resched();
	}
	return count;
}

/*
 * Sets *@count to the number of the buffer's mappings in the file's address space. They are
 * written to @user only if there was room for all, which *@count says on entry.
 */
int kfd_gem_list_mappings(struct drm_file *file, struct kfd_bo *bo, void __user *user, u32 *count)
{
	struct kfd_render_file *render = to_kfd_render_file(file);
	struct kfdx_gem_mapping *entries;
	struct kfd_vm *vm;
	int err = 0;
	u32 room;

	if (*count > INT_MAX / sizeof(*entries))
		return kfd_refuse(-EINVAL, "an array of %u mappings is too long", *count);
	vm = kfd_render_lock_vm(render);
	if (IS_ERR(vm))
		return PTR_ERR(vm);

	room = min(*count, kfd_gem_gather(vm, bo, NULL, 0));
	entries = kvcalloc(room, sizeof(*entries), GFP_KERNEL_ACCOUNT);
	if (entries)
		*count = kfd_gem_gather(vm, bo, entries, room);
	kfd_render_unlock_vm(render);
	if (!entries)
		return -ENOMEM;

	if (*count == room && copy_to_user(user, entries, array_size(room, sizeof(*entries))))
		err = -EFAULT;
	kvfree(entries);
	return err;
}
