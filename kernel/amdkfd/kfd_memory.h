/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_MEMORY_H
#define KFD_MEMORY_H

#include "kfd_types.h"

/**
 * struct kfd_memory - What a handle stands for. Guarded by the process's lock.
 * @vm: The GPU that it was allocated or imported on.
 * @address: Its address in each GPU's address space. Zero if it cannot be mapped.
 * @size: How many bytes of the address space it takes.
 * @flags: KFD_IOC_ALLOC_MEM_FLAGS_*.
 * @imported: The buffer was allocated through another handle.
 * @bo: Its buffer, or NULL if it is a user pointer.
 * @userptr: Its user pointer, or NULL if it is a buffer.
 * @mappings: Its mapping in each of the process's VMs, or NULL where it is not mapped.
 */
struct kfd_memory {
	struct kfd_vm *vm;
	u64 address;
	u64 size;
	u32 flags;
	bool imported;
	struct kfd_bo *bo;
	struct kfd_userptr *userptr;
	struct kfd_mapping *mappings[KFDKIT_MAX_GPUS];
};

/**
 * struct kfd_memory_desc - What a client asks of new memory.
 * @address: Where it goes in each GPU's address space, or zero.
 * @size: Its size in bytes, which is rounded up to whole pages.
 * @flags: KFD_IOC_ALLOC_MEM_FLAGS_*.
 * @cpu_address: For a user pointer, where its pages are in the process.
 */
struct kfd_memory_desc {
	u64 address;
	u64 size;
	u32 flags;
	u64 cpu_address;
};

int kfd_memory_create(struct kfd_vm *vm, const struct kfd_memory_desc *desc, u64 *handle,
		      u64 *mmap_offset);
struct kfd_memory *kfd_memory_find(struct kfd_process *process, u64 handle);
int kfd_memory_import(struct kfd_vm *vm, struct kfd_bo *bo, u64 address, u64 *handle);
void kfd_memory_free_all(struct kfd_process *process);

int kfd_ioctl_alloc_memory(struct kfd_process *process, void *data);
int kfd_ioctl_free_memory(struct kfd_process *process, void *data);
int kfd_ioctl_map_memory(struct kfd_process *process, void *data);
int kfd_ioctl_unmap_memory(struct kfd_process *process, void *data);
int kfd_ioctl_available_memory(struct kfd_process *process, void *data);

#endif /* KFD_MEMORY_H */
