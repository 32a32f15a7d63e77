/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_VM_H
#define KFD_VM_H

#include <linux/idr.h>
#include <linux/interval_tree.h>
#include <linux/sizes.h>

#include "kfd_device.h"
#include "kfd_ring.h"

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
	if (kfd_device_is_gfx8(dev))
		return (struct kfd_vm_layout) { BIT_ULL(40), BIT_ULL(61), BIT_ULL(61) + SZ_4G };
	return (struct kfd_vm_layout) { KFD_VM_END, BIT_ULL(48), BIT_ULL(49) };
}

/* A fault may fill the aligned block of this many pages: one leaf of the page table. */
#define KFD_FAULT_PAGES		64

/* A page table entry is a page frame number above these bits, or zero. */
#define KFD_PTE_PRESENT		BIT(0)
#define KFD_PTE_WRITE		BIT(1)
/* Tags: the page is shared virtual memory, and silicon could not retry a fault on it. */
#define KFD_PTE_SVM		BIT(2)
#define KFD_PTE_NO_RETRY	BIT(3)
#define KFD_PTE_SHIFT		4

/**
 * struct kfd_vm - One process on one GPU.
 * @process: The process that this is part of.
 * @dev: The GPU, with a reference.
 * @is_user: It counts among the users of @dev, as it does until the process exits.
 * @vram_bytes: VRAM that the process's buffers and shared pages take here.
 * @vram_promised: The size of the buffers that it has created here, whoever has them now.
 * @fault_count: Its page faults that the GPU has retried.
 * @pages_in: Its pages that have migrated into this VRAM.
 * @pages_out: Those that have left it again.
 * @sdma_us: For how many microseconds its SDMA queues have been awake.
 * @drm_file: The render node given to ACQUIRE_VM. Under the process's lock.
 * @doorbells: Made on first use. Likewise.
 * @mmio: Likewise.
 * @queue_count: How many queues it has. Likewise.
 * @mapping_count: How many @mappings there are. Likewise.
 * @gpu_data: For the GPU's driver. Likewise.
 * @doorbell_ids: The doorbells that queues use.
 * @mappings: Each struct kfd_mapping. This and the rest are under vm_lock.
 * @ptes: The page table: GPU page number to entry.
 * @leaves: How many aligned blocks of KFD_FAULT_PAGES have an entry in it.
 * @faults: Each struct kfd_fault that is being resolved.
 * @queues: Each struct kfd_queue that is not destroyed.
 * @gws_queue: The one among them that has global wave sync, or NULL.
 * @ring: The jobs that were submitted through its render node.
 * @has_shared_code: The GPU has been told that some shared memory is executable.
 * @scratch_base: From SET_SCRATCH_BACKING_VA.
 * @trap_handler: From SET_TRAP_HANDLER.
 * @trap_memory: Likewise.
 */
struct kfd_vm {
	struct kfd_process *process;
	struct kfd_device *dev;
	bool is_user;
	atomic64_t vram_bytes;
	atomic64_t vram_promised;
	atomic64_t fault_count;
	atomic64_t pages_in;
	atomic64_t pages_out;
	atomic64_t sdma_us;

	struct file *drm_file;
	struct kfd_bo *doorbells;
	struct kfd_bo *mmio;
	unsigned int queue_count;
	unsigned int mapping_count;
	void *gpu_data;
	struct ida doorbell_ids;

	struct rb_root_cached mappings;
	struct xarray ptes;
	unsigned long leaves;
	struct list_head faults;
	struct list_head queues;
	struct kfd_queue *gws_queue;
	struct kfd_ring ring;
	bool has_shared_code;
	u64 scratch_base;
	u64 trap_handler;
	u64 trap_memory;
};

/**
 * struct kfd_mapping - A run of GPU pages, and what is behind it.
 * @node: Its first and last page, in the VM's tree.
 * @bo: A buffer, with a reference, unless there is @userptr.
 * @bo_page: The buffer's page that comes first. The buffer repeats at its end.
 * @userptr: The process's own memory, with a reference, unless there is @bo.
 * @writable: The GPU may write.
 * @executable: The GPU may fetch code from it.
 * @has_code: The GPU has been told so. Under vm_lock.
 * @doubled: Its second half shows the first again.
 * @has_handle: A struct kfd_memory owns it. Otherwise the VM does.
 * @queue_uses: How many queues need it to stay. Under the process's lock.
 */
struct kfd_mapping {
	struct interval_tree_node node;
	struct kfd_bo *bo;
	pgoff_t bo_page;
	struct kfd_userptr *userptr;
	bool writable;
	bool executable;
	bool has_code;
	bool doubled;
	bool has_handle;
	unsigned int queue_uses;
};

/**
 * struct kfd_fault - A GPU access that found no page table entry.
 * @vm: Where it happened.
 * @page: The GPU page that is needed.
 * @write: It has to be writable.
 * @first: The first page to fill. Resolvers only ever narrow the span.
 * @last: The last, inclusive.
 * @link: In the VM's list of faults.
 * @stale: Something in the span was invalidated since the fault began.
 * @tags: What the new entries are tagged with. Changes under vm_lock.
 * @ptes: The new entries, from @first on.
 */
struct kfd_fault {
	struct kfd_vm *vm;
	unsigned long page;
	bool write;
	unsigned long first;
	unsigned long last;
	struct list_head link;
	bool stale;
	unsigned long tags;
	unsigned long ptes[KFD_FAULT_PAGES];
};

static inline unsigned long kfd_pte(unsigned long pfn, bool writable)
{
	return pfn << KFD_PTE_SHIFT | (writable ? KFD_PTE_WRITE : 0) | KFD_PTE_PRESENT;
}

static inline bool kfd_pte_allows(unsigned long pte, bool write)
{
	return pte & (write ? KFD_PTE_WRITE : KFD_PTE_PRESENT);
}

static inline void kfd_fault_narrow(struct kfd_fault *fault, unsigned long first,
				    unsigned long last)
{
	fault->first = max(fault->first, first);
	fault->last = min(fault->last, last);
}

void kfd_vm_init(struct kfd_vm *vm, struct kfd_process *process, struct kfd_device *dev);
void kfd_vm_release(struct kfd_vm *vm);
void kfd_vm_fini(struct kfd_vm *vm);
struct kfd_bo *kfd_vm_doorbells(struct kfd_vm *vm);
struct kfd_bo *kfd_vm_mmio(struct kfd_vm *vm);

struct kfd_mapping *kfd_vm_map(struct kfd_vm *vm, u64 address, u64 size,
			       const struct kfd_mapping *what);
void kfd_vm_unmap(struct kfd_vm *vm, struct kfd_mapping *mapping);
void kfd_vm_unmap_all(struct kfd_vm *vm);
struct kfd_mapping *kfd_vm_find(struct kfd_vm *vm, unsigned long first, unsigned long last);
bool kfd_vm_narrow_to_gap(struct kfd_vm *vm, unsigned long page, unsigned long *first,
			  unsigned long *last);

bool kfd_vm_find_code(struct kfd_vm *vm, unsigned long page, unsigned long *first,
		      unsigned long *last);
void kfd_vm_forget_shared_code(struct kfd_vm *vm);

void kfd_vm_translate(struct kfd_vm *vm, unsigned long first, unsigned long last,
		      unsigned long *ptes);
void kfd_vm_cancel_faults(struct kfd_vm *vm, unsigned long first, unsigned long last,
			  unsigned long tags);
unsigned long kfd_vm_invalidate_tagged(struct kfd_vm *vm, unsigned long first, unsigned long last,
				       unsigned long tags);
int kfd_vm_fault(struct kfd_vm *vm, unsigned long page, bool write);
int kfd_fault_commit(struct kfd_fault *fault);

static inline void kfd_vm_invalidate(struct kfd_vm *vm, unsigned long first, unsigned long last)
{
	kfd_vm_invalidate_tagged(vm, first, last, 0);
}

#endif /* KFD_VM_H */
