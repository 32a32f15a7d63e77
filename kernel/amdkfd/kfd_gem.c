// SPDX-License-Identifier: GPL-2.0
/*
 * The render node that a process has given to ACQUIRE_VM. From then on it serves
 * that process alone, even where the descriptor is inherited or passed on. It has
 * amdgpu's GEM calls for placing an imported buffer in the KFD address space, on
 * which ROCr builds its virtual-memory API.
 */
#include <linux/sched/mm.h>

#include <drm/amdgpu_drm.h>
#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>

#include "kfd_bo.h"
#include "kfd_gem.h"
#include "kfd_process.h"

/* Caching and batching hints change nothing here. */
#define KFD_GEM_VA_FLAGS	(AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE | \
				 AMDGPU_VM_PAGE_EXECUTABLE | AMDGPU_VM_DELAY_UPDATE | \
				 AMDGPU_VM_MTYPE_MASK)

/* Returns false if another process has the file. */
bool kfd_gem_claim(struct drm_file *file)
{
	if (cmpxchg(&file->driver_priv, NULL, current->mm))
		return false;
	mmgrab(current->mm);
	return true;
}

void kfd_gem_postclose(struct drm_device *drm, struct drm_file *file)
{
	if (file->driver_priv)
		mmdrop(file->driver_priv);
}

static bool kfd_gem_is_foreign(struct file *filp)
{
	struct drm_file *file = filp->private_data;
	struct mm_struct *owner = READ_ONCE(file->driver_priv);

	return owner && owner != current->mm;
}

long kfd_gem_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	return kfd_gem_is_foreign(filp) ? -EACCES : drm_ioctl(filp, cmd, arg);
}

int kfd_gem_mmap(struct file *filp, struct vm_area_struct *vma)
{
	return kfd_gem_is_foreign(filp) ? -EACCES : drm_gem_mmap(filp, vma);
}

/* Returns the caller's VM behind @file, with its process locked, or NULL. */
static struct kfd_vm *kfd_gem_lock_vm(struct drm_file *file)
{
	struct kfd_process *process = kfd_process_find(current->mm);
	struct kfd_vm *vm;

	if (!process)
		return NULL;

	if (!mutex_lock_killable(&process->lock)) {
		kfd_for_each_vm(vm, process)
			if (vm->drm_file == file->filp)
				return vm;
		mutex_unlock(&process->lock);
	}
	kfd_process_put(process);
	return NULL;
}

static void kfd_gem_unlock_vm(struct kfd_vm *vm)
{
	mutex_unlock(&vm->process->lock);
	kfd_process_put(vm->process);
}

int kfd_gem_mmap_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	union drm_amdgpu_gem_mmap *args = data;
	struct drm_gem_object *gem = drm_gem_object_lookup(file, args->in.handle);

	if (!gem)
		return -ENOENT;

	args->out.addr_ptr = drm_vma_node_offset_addr(&gem->vma_node);
	drm_gem_object_put(gem);
	return 0;
}

static int kfd_gem_map(struct kfd_vm *vm, struct kfd_bo *bo, const struct drm_amdgpu_gem_va *args)
{
	const struct kfd_mapping what = {
		.bo = bo,
		.bo_page = PFN_DOWN(args->offset_in_bo),
		.writable = args->flags & AMDGPU_VM_PAGE_WRITEABLE,
	};
	struct kfd_mapping *mapping;

	if (!(args->flags & AMDGPU_VM_PAGE_READABLE) || !PAGE_ALIGNED(args->offset_in_bo) ||
	    args->offset_in_bo > bo->gem.size || args->map_size > bo->gem.size - args->offset_in_bo)
		return -EINVAL;

	mapping = kfd_vm_map(vm, args->va_address, args->map_size, &what);
	if (IS_ERR(mapping))
		return PTR_ERR(mapping);
	atomic_inc(&bo->gem_mappings);
	return 0;
}

static int kfd_gem_unmap(struct kfd_vm *vm, struct kfd_bo *bo, unsigned long page)
{
	struct kfd_mapping *mapping = kfd_vm_find(vm, page, page);

	if (!mapping || mapping->has_handle || mapping->bo != bo || mapping->node.start != page)
		return -ENOENT;
	if (mapping->queue_uses)
		return -EBUSY;

	kfd_vm_unmap(vm, mapping);
	atomic_dec(&bo->gem_mappings);
	return 0;
}

int kfd_gem_va_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_amdgpu_gem_va *args = data;
	struct drm_gem_object *gem;
	struct kfd_vm *vm;
	int err = -EINVAL;

	if (args->flags & ~KFD_GEM_VA_FLAGS)
		return -EINVAL;
	gem = drm_gem_object_lookup(file, args->handle);
	if (!gem)
		return -ENOENT;

	vm = kfd_gem_lock_vm(file);
	if (vm) {
		if (args->operation == AMDGPU_VA_OP_MAP)
			err = kfd_gem_map(vm, to_kfd_bo(gem), args);
		else if (args->operation == AMDGPU_VA_OP_UNMAP)
			err = kfd_gem_unmap(vm, to_kfd_bo(gem), PFN_DOWN(args->va_address));
		kfd_gem_unlock_vm(vm);
	}
	drm_gem_object_put(gem);
	return err;
}

/* Closing a handle unmaps its buffer, except where a queue still needs it. */
void kfd_gem_close(struct drm_gem_object *gem, struct drm_file *file)
{
	struct kfd_bo *bo = to_kfd_bo(gem);
	struct kfd_mapping *mapping;
	unsigned long page = 0;
	struct kfd_vm *vm;

	vm = atomic_read(&bo->gem_mappings) ? kfd_gem_lock_vm(file) : NULL;
	if (!vm)
		return;

	while ((mapping = kfd_vm_find(vm, page, ULONG_MAX))) {
		page = mapping->node.last + 1;
		kfd_gem_unmap(vm, bo, mapping->node.start);
	}
	kfd_gem_unlock_vm(vm);
}
