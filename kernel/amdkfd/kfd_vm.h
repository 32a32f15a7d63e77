/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_VM_H
#define KFD_VM_H

#include <linux/interval_tree.h>
#include <linux/sizes.h>

#include "kfd_device.h"
#include "kfd_types.h"

#define KFD_VM_BASE		SZ_64K
#define KFD_VM_END		BIT_ULL(47)
#define KFD_APERTURE_BYTES	SZ_4G

/* Where a GPU's addresses end, and which flat addresses mean LDS and scratch. */
struct kfd_vm_layout {
	u64 end;
	u64 lds;
	u64 scratch;
};

static inline struct kfd_vm_layout kfd_vm_layout(const struct kfd_device *dev)
{
	if (!kfd_device_has(dev, KFDKIT_FULL_ADDRESS_SPACE))
		return (struct kfd_vm_layout) { BIT_ULL(40), BIT_ULL(61), BIT_ULL(61) + SZ_4G };
	return (struct kfd_vm_layout) { KFD_VM_END, BIT_ULL(48), BIT_ULL(49) };
}

/**
 * struct kfd_mapping - A run of GPU pages, and what is behind it.
 * @node: Its first and last page, in the VM's tree.
 * @bo: The buffer, with a reference. NULL if there is @userptr.
 * @bo_page: The buffer's page that is mapped first. A longer mapping wraps around to page 0.
 * @userptr: The user pointer, with a reference. NULL if there is @bo.
 * @writable: The GPU may write.
 * @unreadable: The GPU may not read what is behind it.
 * @sparse: It is a partially resident texture (PRT): loads give zero, and stores are lost. So it
 *	is @unreadable and @writable, and @bo is one page that nobody can read.
 * @executable: The GPU may fetch code from it.
 * @has_code: The GPU has been told that it is executable. Under vm_lock.
 * @doubled: Its second half maps the same memory as its first.
 * @has_handle: A struct kfd_memory owns it. Otherwise GEM_VA made it, and the VM owns it.
 * @gem_flags: The flags that GEM_VA was given.
 * @queue_uses: How many queue buffers it is. While not zero, it cannot be unmapped. Under the
 *	process's lock.
 */
struct kfd_mapping {
	struct interval_tree_node node;
	struct kfd_bo *bo;
	pgoff_t bo_page;
	struct kfd_userptr *userptr;
	bool writable;
	bool unreadable;
	bool sparse;
	bool executable;
	bool has_code;
	bool doubled;
	bool has_handle;
	u32 gem_flags;
	unsigned int queue_uses;
};

/* What a GPU wants to do with a page. */
enum kfd_access {
	KFD_ACCESS_LOAD,
	KFD_ACCESS_STORE,
	KFD_ACCESS_BOTH,
};

void kfd_vm_init(struct kfd_vm *vm, struct kfd_process *process, struct kfd_device *dev);
void kfd_vm_release(struct kfd_vm *vm);
void kfd_vm_fini(struct kfd_vm *vm);

struct kfd_mapping *kfd_vm_map(struct kfd_vm *vm, u64 address, u64 size,
			       const struct kfd_mapping *what);
int kfd_vm_replace(struct kfd_vm *vm, u64 address, u64 size, const struct kfd_mapping *what);
void kfd_vm_unmap(struct kfd_vm *vm, struct kfd_mapping *mapping);
void kfd_vm_unmap_all(struct kfd_vm *vm);
struct kfd_mapping *kfd_vm_find(struct kfd_vm *vm, unsigned long first, unsigned long last);
bool kfd_vm_narrow_to_gap(struct kfd_vm *vm, unsigned long page, unsigned long *first,
			  unsigned long *last);

bool kfd_vm_find_code(struct kfd_vm *vm, unsigned long page, unsigned long *first,
		      unsigned long *last);
void kfd_vm_forget_shared_code(struct kfd_vm *vm);

bool kfd_vm_is_unreadable(struct kfd_vm *vm, unsigned long page);
bool kfd_vm_peek(struct kfd_vm *vm, u64 address, u64 *word);
int kfd_vm_fault(struct kfd_vm *vm, unsigned long page, enum kfd_access access);

#endif /* KFD_VM_H */
