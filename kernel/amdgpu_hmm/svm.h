/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shared virtual memory (SVM): a GPU address at which no buffer is mapped means the same
 * address of the CPU. In this folder "page" is a page number, and "last" is inclusive.
 *
 * There are three separate kinds of state. Attributes (svm_ranges.c) say what the process
 * wants. The CPU's page table alone says where a page is, in RAM or in VRAM (svm_migrate.c). A
 * GPU's page table caches both (svm_fault.c), and its entries are removed when either changes
 * (svm_ioctl.c, svm_process.c).
 *
 * These locks extend the order in kfd_types.h, from the outermost in:
 *
 *   svm_vram.grow_lock
 *   the client's mmap_lock
 *     MMU notifiers
 *       kfd_svm.update_lock
 *         kfd_process.vm_lock
 *           svm_ranges.lock, svm_vram.lock
 *
 * Reclaim, and any process that evicts this one's pages from VRAM, go through the notifier and
 * wait for vm_lock. A client can have a million ranges, so no walk over them may hold that
 * lock. Walks hold update_lock, for which only the client's own munmap() waits.
 */
#ifndef SVM_H
#define SVM_H

#include <linux/kfd_ioctl.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "amdkfd/kfd_device.h"
#include "amdkfd/kfd_types.h"
#include "svm_ranges.h"

#define SVM_DEFAULT_GRANULARITY	9
#define SVM_RECENT_BLOCKS	32

/* The pgmap owner of all GPUs' VRAM. With one owner, pages can migrate directly between GPUs. */
#define SVM_VRAM_OWNER		THIS_MODULE

/* How often GPU faults have recently migrated the block of pages that starts at @first. */
struct svm_recent_block {
	unsigned long first;
	unsigned long when;	/* in jiffies */
	unsigned int moves;
};

/**
 * struct kfd_svm - Shared virtual memory of one process.
 * @process: The process.
 * @notifier: Covers the whole address space.
 * @update_lock: Held to change @ranges, @boundaries, @resident or the XNACK mode.
 * @ranges: The attributes.
 * @boundaries: How many range boundaries are charged to the process's RAM. See kfd_ram.c.
 * @resident: How many pages are charged as resident RAM: without XNACK all registered pages,
 *	and otherwise none.
 * @recent: A cache, hashed by first page, that detects thrashing. Under vm_lock.
 */
struct kfd_svm {
	struct kfd_process *process;
	struct mmu_interval_notifier notifier;

	struct mutex update_lock;
	struct svm_ranges ranges;
	long boundaries;
	unsigned long resident;

	struct svm_recent_block recent[SVM_RECENT_BLOCKS];
};

/**
 * struct svm_move - A request to migrate pages.
 * @first: The first page.
 * @last: The last page, inclusive.
 * @to: The GPU whose VRAM they go to, or NULL for RAM.
 * @written_only: Pages that were never written stay as they are, and take no RAM.
 * @trigger: The cause, for the event stream.
 * @fault_page: The page that a CPU fault holds a reference to, or NULL.
 */
struct svm_move {
	unsigned long first;
	unsigned long last;
	struct kfd_vm *to;
	bool written_only;
	enum KFD_MIGRATE_TRIGGERS trigger;
	struct page *fault_page;
};

static inline unsigned int svm_gpu_index(const struct kfd_vm *vm)
{
	return vm - vm->process->vms;
}

/* Whether a GPU can use shared pages in the VRAM of @holder. An APU keeps them all in RAM. */
static inline bool svm_reaches(const struct kfd_vm *vm, const struct kfd_vm *holder)
{
	return holder && !holder->dev->info.apu &&
	       (vm == holder || kfd_devices_share_hive(vm->dev, holder->dev));
}

/* The GPU at a location, or NULL. */
static inline struct kfd_vm *svm_gpu_at(struct kfd_process *process, u8 location)
{
	return location < process->vm_count ? &process->vms[location] : NULL;
}

/* Where the pages go: a gpu_id, or zero for RAM. */
static inline u32 svm_move_target(const struct svm_move *move)
{
	return move->to ? move->to->dev->gpu_id : 0;
}

/* Shrinks the range *@first to *@last to the aligned block of 2^@order pages around @page. */
static inline void svm_narrow_to_block(unsigned long *first, unsigned long *last,
				       unsigned long page, unsigned int order)
{
	*first = max(*first, ALIGN_DOWN(page, BIT(order)));
	*last = min(*last, page | (BIT(order) - 1));
}

struct svm_attrs svm_default_attrs(const struct kfd_process *process);
struct svm_range svm_find_range(struct kfd_svm *svm, unsigned long page);
int svm_charge(struct kfd_svm *svm, unsigned long registered, bool xnack);
void svm_count_boundaries(struct kfd_svm *svm, long count);

#endif /* SVM_H */
