// SPDX-License-Identifier: GPL-2.0
/*
 * KFD's memory handles: allocating memory, and mapping it on GPUs. A handle stands for a
 * buffer (kfd_bo.c) or a user pointer (kfd_userptr.c), which has the same address on every
 * GPU.
 */
#include <linux/kfd_ioctl.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <drm/drm_file.h>

#include "kfd_bo.h"
#include "kfd_device.h"
#include "kfd_memory.h"
#include "kfd_mmap.h"
#include "kfd_process.h"
#include "kfd_quota.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"
#include "kfd_registers.h"
#include "kfd_svm_ops.h"
#include "kfd_userptr.h"
#include "kfd_vm.h"

#define KFD_MAX_HANDLES	(1 << 20)

/* A handle has the gpu_id in its upper half. */
struct kfd_memory *kfd_memory_find(struct kfd_process *process, u64 handle)
{
	struct kfd_memory *memory = xa_load(&process->memory, lower_32_bits(handle));

	lockdep_assert_held(&process->lock);

	return memory && memory->vm->dev->gpu_id == upper_32_bits(handle) ? memory : NULL;
}

/* Whether the CPU can map this memory through the render node of its VM. */
static bool kfd_memory_is_mappable(const struct kfd_memory *memory)
{
	return memory->bo && memory->bo->domain != KFD_DOMAIN_REGISTERS &&
	       kfd_bo_device(memory->bo) == memory->vm->dev;
}

/* Adds a buffer to what monitors see of its process, or with a @sign of -1 takes it off. */
static void kfd_memory_count(const struct kfd_memory *memory, s64 sign)
{
	const struct kfd_bo *bo = memory->bo;
	struct kfd_vm *vm = memory->vm;

	if (bo && bo->domain != KFD_DOMAIN_REGISTERS && !memory->imported)
		atomic64_add(sign * bo->gem.size,
			     bo->domain == KFD_DOMAIN_VRAM ? &vm->vram_bytes : &vm->gtt_bytes);
}

/*
 * Stores a copy of @what under a new handle. Consumes the reference to its buffer or user
 * pointer, even on failure.
 */
static int kfd_memory_add(const struct kfd_memory *what, u64 *handle)
{
	struct kfd_vm *vm = what->vm;
	struct kfd_memory *memory = kfd_ram_zalloc(vm->process, sizeof(*memory));
	int err = -ENOMEM;
	u32 id;

	if (!memory)
		goto err_free;

	*memory = *what;
	err = xa_alloc(&vm->process->memory, &id, memory, XA_LIMIT(0, KFD_MAX_HANDLES - 1),
		       GFP_KERNEL);
	if (err == -EBUSY)
		err = kfd_refuse(-ENOMEM, "it has %d memory handles", KFD_MAX_HANDLES);
	if (err)
		goto err_free;

	if (kfd_memory_is_mappable(memory)) {
		err = drm_vma_node_allow(&memory->bo->gem.vma_node, vm->drm_file->private_data);
		if (err)
			goto err_erase;
	}

	kfd_memory_count(memory, 1);
	*handle = (u64)vm->dev->gpu_id << 32 | id;
	return 0;

err_erase:
	xa_erase(&vm->process->memory, id);
err_free:
	kfd_bo_put(what->bo);
	kfd_userptr_put(what->userptr);
	kfd_ram_free(vm->process, memory, sizeof(*memory));
	return err;
}

static void kfd_memory_free(struct kfd_memory *memory, u32 id)
{
	struct kfd_vm *vm = memory->vm;
	unsigned int i;

	xa_erase(&vm->process->memory, id);
	for (i = 0; i < vm->process->vm_count; i++)
		if (memory->mappings[i])
			kfd_vm_unmap(&vm->process->vms[i], memory->mappings[i]);

	if (kfd_memory_is_mappable(memory))
		drm_vma_node_revoke(&memory->bo->gem.vma_node, vm->drm_file->private_data);
	kfd_memory_count(memory, -1);
	kfd_bo_put(memory->bo);
	kfd_userptr_put(memory->userptr);
	kfd_ram_free(vm->process, memory, sizeof(*memory));
}

void kfd_memory_free_all(struct kfd_process *process)
{
	struct kfd_memory *memory;
	unsigned long id;

	xa_for_each(&process->memory, id, memory) {
		kfd_memory_free(memory, id);
		cond_resched();
	}
	xa_destroy(&process->memory);
}

/* Gives an existing buffer a handle in this process. Takes over a reference to it. */
int kfd_memory_import(struct kfd_vm *vm, struct kfd_bo *bo, u64 address, u64 *handle)
{
	const struct kfd_memory memory = {
		.vm = vm,
		.address = address,
		.size = bo->gem.size,
		.flags = bo->flags | KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE,	/* as in Linux */
		.imported = true,
		.bo = bo,
	};

	if (!vm->drm_file) {
		kfd_bo_put(bo);
		return kfd_refuse_unacquired(-ENODEV);
	}
	return kfd_memory_add(&memory, handle);
}

static struct kfd_bo *kfd_share_registers(struct kfd_bo *bo, u64 size)
{
	if (IS_ERR(bo))
		return bo;
	if (size != bo->gem.size)
		return ERR_PTR(kfd_refuse(-EINVAL, "these registers take %zu bytes", bo->gem.size));
	return kfd_bo_get(bo);
}

/* AQL_QUEUE_MEM appears twice in a row in the GPU's address space, and its size counts both. */
static bool kfd_memory_is_doubled(const struct kfd_memory *memory)
{
	return !memory->imported && (memory->flags & KFD_IOC_ALLOC_MEM_FLAGS_AQL_QUEUE_MEM);
}

static struct kfd_bo *kfd_alloc_buffer(struct kfd_memory *memory, u64 size)
{
	bool vram = memory->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM;
	struct kfd_bo *bo;

	bo = kfd_bo_create(memory->vm, vram ? KFD_DOMAIN_VRAM : KFD_DOMAIN_GTT, size);
	if (!IS_ERR(bo))
		bo->flags = memory->flags;
	return bo;
}

static bool kfd_is_shared_memory(struct kfd_process *process, u64 address, u64 size)
{
	return address && process->svm &&
	       kfd_svm_ops->is_registered(process, PFN_DOWN(address),
					  PFN_DOWN(address) + PFN_DOWN(size) - 1);
}

/* Gives @memory the buffer or the user pointer that its flags ask for. */
static int kfd_memory_back(struct kfd_memory *memory, const struct kfd_memory_desc *desc, u64 size,
			   u64 *mmap_offset)
{
	struct kfd_vm *vm = memory->vm;
	u64 offset = 0;

	if (desc->flags & (KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_GTT)) {
		memory->bo = kfd_alloc_buffer(memory, size);
		if (!IS_ERR(memory->bo))
			offset = drm_vma_node_offset_addr(&memory->bo->gem.vma_node);
	} else if (desc->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) {
		memory->userptr = kfd_userptr_create(vm->process, desc->cpu_address, desc->address,
						     size, kfd_memory_is_doubled(memory));
	} else if (desc->flags & KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL) {
		memory->bo = kfd_share_registers(kfd_vm_doorbells(vm), desc->size);
		offset = kfd_mmap_offset(KFD_MMAP_DOORBELLS, vm->dev->gpu_id);
	} else if (desc->flags & KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP) {
		memory->bo = kfd_share_registers(kfd_vm_mmio(vm), desc->size);
		offset = kfd_mmap_offset(KFD_MMAP_MMIO, vm->dev->gpu_id);
	} else {
		return kfd_refuse(-EINVAL, "the flags %#x name no kind of memory", desc->flags);
	}

	if (IS_ERR(memory->bo) || IS_ERR(memory->userptr))
		return PTR_ERR_OR_ZERO(memory->bo) ?: PTR_ERR(memory->userptr);
	*mmap_offset = offset;
	return 0;
}

/**
 * kfd_memory_create() - Allocate memory, and give it a handle. No GPU maps it yet.
 * @vm: The GPU to allocate on. Its process is locked.
 * @desc: What to allocate.
 * @handle: Receives the handle.
 * @mmap_offset: Receives the offset at which the CPU can map it: on the render node for a
 *	buffer, and on /dev/kfd for registers. Zero for a user pointer.
 *
 * Return: 0 or a negative errno.
 */
int kfd_memory_create(struct kfd_vm *vm, const struct kfd_memory_desc *desc, u64 *handle,
		      u64 *mmap_offset)
{
	struct kfd_memory memory = {
		.vm = vm,
		.address = desc->address,
		.size = PAGE_ALIGN(desc->size),
		.flags = desc->flags,
	};
	bool doubled = kfd_memory_is_doubled(&memory);
	u64 size = PAGE_ALIGN(memory.size >> doubled);

	lockdep_assert_held(&vm->process->lock);

	if (!memory.size)
		return kfd_refuse(-EINVAL, "memory cannot have %llu bytes", desc->size);
	if ((desc->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) && vm->process->parent)
		return kfd_refuse(-EOPNOTSUPP, "a secondary context has no user pointers");
	if ((desc->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) &&
	    (desc->flags & KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC) && vm->dev->lacks.large_bar)
		return kfd_refuse(-EINVAL, "public VRAM needs a large BAR");
	if (!vm->drm_file)
		return kfd_refuse_unacquired(-ENODEV);

	memory.size = size << doubled;
	if (kfd_is_shared_memory(vm->process, memory.address, memory.size) ||
	    ((desc->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) &&
	     kfd_is_shared_memory(vm->process, desc->cpu_address, size)))
		return kfd_refuse(-EADDRINUSE, "the addresses are registered as shared memory");

	return kfd_memory_back(&memory, desc, size, mmap_offset) ?: kfd_memory_add(&memory, handle);
}

int kfd_ioctl_alloc_memory(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_alloc_memory_of_gpu_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);
	const struct kfd_memory_desc desc = {
		.address = args->va_addr,
		.size = args->size,
		.flags = args->flags,
		.cpu_address = args->mmap_offset,
	};

	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);
	return kfd_memory_create(vm, &desc, &args->handle, &args->mmap_offset);
}

int kfd_ioctl_free_memory(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_free_memory_of_gpu_args *args = data;
	struct kfd_memory *memory = kfd_memory_find(process, args->handle);

	if (!memory)
		return kfd_refuse_handle(-EINVAL, args->handle);
	if (args->handle == process->events.page_handle)
		return kfd_refuse(-EPERM, "the memory is the signal page");
	if (memchr_inv(memory->mappings, 0, sizeof(memory->mappings)))
		return kfd_refuse(-EBUSY, "the memory is still mapped on a GPU");

	kfd_memory_free(memory, lower_32_bits(args->handle));
	return 0;
}

/* Every GPU reaches RAM. XGMI carries accesses to VRAM, but not to registers. */
static bool kfd_buffer_is_reachable(const struct kfd_bo *bo, const struct kfd_device *from)
{
	const struct kfd_device *owner = kfd_bo_device(bo->origin);

	if (owner == from || from->info.apu || bo->domain == KFD_DOMAIN_GTT)
		return true;
	if (bo->domain == KFD_DOMAIN_VRAM &&
	    (owner->info.apu || kfd_devices_share_hive(owner, from)))
		return true;
	return kfd_device_reaches_over_pcie(from, owner);
}

static int kfd_memory_map(struct kfd_memory *memory, struct kfd_vm *vm, struct kfd_mapping **slot)
{
	const struct kfd_mapping what = {
		.bo = memory->bo,
		.userptr = memory->userptr,
		.writable = memory->flags & KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE,
		.executable = memory->flags & KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE,
		.doubled = kfd_memory_is_doubled(memory),
		.has_handle = true,
	};
	struct kfd_mapping *mapping;

	if (*slot)
		return 0;
	if (!vm->drm_file)
		return kfd_refuse_unacquired(-ENODEV);
	if (memory->bo && !kfd_buffer_is_reachable(memory->bo, vm->dev))
		return kfd_refuse(-EINVAL, "GPU %u has no peer access to the buffer at %#llx",
				  vm->dev->gpu_id, memory->address);

	mapping = kfd_vm_map(vm, memory->address, memory->size, &what);
	if (IS_ERR(mapping))
		return PTR_ERR(mapping);
	*slot = mapping;
	return 0;
}

static int kfd_memory_unmap(struct kfd_memory *memory, struct kfd_vm *vm, struct kfd_mapping **slot)
{
	if (!*slot)
		return kfd_refuse(-EINVAL, "the memory is not mapped on GPU %u", vm->dev->gpu_id);
	if ((*slot)->queue_uses)
		return kfd_refuse(-EBUSY, "a queue uses the mapping");

	kfd_vm_unmap(vm, *slot);
	*slot = NULL;
	return 0;
}

/*
 * Calls @act for each GPU in the caller's array. Starts at index n_success and leaves the
 * number of finished GPUs there, so that a failed call can be resumed.
 */
static int kfd_memory_on_each_gpu(struct kfd_process *process,
				  struct kfd_ioctl_map_memory_to_gpu_args *args,
				  int (*act)(struct kfd_memory *memory, struct kfd_vm *vm,
					     struct kfd_mapping **slot))
{
	const u32 __user *gpu_ids = u64_to_user_ptr(args->device_ids_array_ptr);
	struct kfd_memory *memory = kfd_memory_find(process, args->handle);

	if (!args->n_devices || args->n_devices > U16_MAX || args->n_success > args->n_devices)
		return kfd_refuse(-EINVAL, "n_devices is %u and n_success is %u", args->n_devices,
				  args->n_success);
	if (!kfd_process_vm(process, upper_32_bits(args->handle)))
		return kfd_refuse_handle(-EINVAL, args->handle);
	if (!memory)
		return kfd_refuse_handle(-ENOMEM, args->handle);	/* Linux's errno */

	for (; args->n_success < args->n_devices; args->n_success++) {
		struct kfd_vm *vm;
		u32 gpu_id;
		int err;

		if (get_user(gpu_id, gpu_ids + args->n_success))
			return -EFAULT;
		vm = kfd_process_vm(process, gpu_id);
		if (!vm)
			return kfd_refuse_gpu_id(gpu_id);
		err = act(memory, vm, &memory->mappings[vm - process->vms]);
		if (err)
			return err;
	}
	return 0;
}

int kfd_ioctl_map_memory(struct kfd_process *process, void *data)
{
	return kfd_memory_on_each_gpu(process, data, kfd_memory_map);
}

int kfd_ioctl_unmap_memory(struct kfd_process *process, void *data)
{
	/* The two ioctls' arguments differ in name only. */
	BUILD_BUG_ON(sizeof(struct kfd_ioctl_unmap_memory_from_gpu_args) !=
		     sizeof(struct kfd_ioctl_map_memory_to_gpu_args));
	return kfd_memory_on_each_gpu(process, data, kfd_memory_unmap);
}

int kfd_ioctl_available_memory(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_get_available_memory_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);

	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);

	args->available = ALIGN_DOWN(kfd_quota_left(vm, KFD_DOMAIN_VRAM), SZ_2M);
	return 0;
}
