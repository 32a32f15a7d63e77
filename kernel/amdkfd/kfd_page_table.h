/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_PAGE_TABLE_H
#define KFD_PAGE_TABLE_H

#include <linux/bits.h>
#include <linux/minmax.h>
#include <linux/types.h>

struct kfd_vm;

/* A fault may fill the aligned block of this many pages: one leaf of the page table. */
#define KFD_FAULT_PAGES		64

/* A page table entry is zero, or a page frame number shifted by KFD_PTE_SHIFT plus these bits. */

/* Every entry has this bit. The GPU may read the page, unless it is KFD_PTE_STORES_ONLY. */
#define KFD_PTE_PRESENT		BIT(0)
/* The GPU may write to the page. */
#define KFD_PTE_WRITE		BIT(1)
/* A tag: the page is shared virtual memory, and belongs to no buffer or user pointer. */
#define KFD_PTE_SVM		BIT(2)
/* A tag on SVM entries: XNACK does not cover the page, so removing the entry evicts the queues. */
#define KFD_PTE_NO_RETRY	BIT(3)
/* Only plain stores reach the page. Loads and atomic operations do not. */
#define KFD_PTE_STORES_ONLY	BIT(4)
/* With KFD_PTE_STORES_ONLY: a load is no fault, but gives zero. */
#define KFD_PTE_READS_ZERO	BIT(5)

#define KFD_PTE_SHIFT		6

/**
 * struct kfd_fault - A GPU access that found no page table entry.
 * @vm: The address space.
 * @page: The GPU page that is needed.
 * @write: The access is a write.
 * @first: The first page of the span to fill. The span contains @page, and can only shrink.
 * @last: The last page of the span, inclusive.
 * @link: In the VM's list of faults.
 * @stale: Something in the span was invalidated since the fault began.
 * @tags: KFD_PTE_SVM and KFD_PTE_NO_RETRY, for the new entries. Changes under vm_lock.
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

void kfd_page_table_init(struct kfd_vm *vm);
void kfd_page_table_fini(struct kfd_vm *vm);
void kfd_vm_translate(struct kfd_vm *vm, unsigned long first, unsigned long last,
		      unsigned long *ptes);
void kfd_vm_cancel_faults(struct kfd_vm *vm, unsigned long first, unsigned long last,
			  unsigned long tags);
unsigned long kfd_vm_invalidate_tagged(struct kfd_vm *vm, unsigned long first, unsigned long last,
				       unsigned long tags);
int kfd_fault_commit(struct kfd_fault *fault);

static inline void kfd_vm_invalidate(struct kfd_vm *vm, unsigned long first, unsigned long last)
{
	kfd_vm_invalidate_tagged(vm, first, last, 0);
}

#endif /* KFD_PAGE_TABLE_H */
