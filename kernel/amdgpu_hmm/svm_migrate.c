// SPDX-License-Identifier: GPL-2.0
/*
 * Moves anonymous pages between RAM and the VRAM of GPUs.
 *
 * The kernel unmaps a page before it is copied, which removes every GPU's entry for it, and
 * the CPU does the copy. So no store is lost, and nothing waits for a GPU. Each page in VRAM
 * is backed by a page of RAM. On the way back that page of RAM becomes the process's page, so
 * a CPU fault needs no allocation.
 *
 * Migration is a hint. A page that is pinned, locked, swapped out or part of a
 * file stays where it is.
 *
 * Eviction runs in the process that needs the room, so it never waits for the owner's
 * mmap_lock. It finds pages by the address at which they were last seen, and skips those that
 * it cannot reach at once. Skipped pages never make a buffer's allocation fail, because all
 * VRAM is really RAM.
 */
#include <linux/delay.h>
#include <linux/highmem.h>
#include <linux/hmm.h>
#include <linux/migrate.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "amdkfd/kfd_device.h"
#include "amdkfd/kfd_page_table.h"
#include "amdkfd/kfd_process.h"
#include "compat/compat.h"
#include "svm.h"
#include "svm_migrate.h"
#include "svm_ranges.h"
#include "svm_report.h"
#include "svm_vram.h"

/*
 * An eviction gives up after this many batches that did not move. That bounds what the pages'
 * owner can make it cost.
 */
#define SVM_MAX_MISSES	64

struct svm_batch {
	unsigned long src[SVM_BATCH_PAGES];
	unsigned long dst[SVM_BATCH_PAGES];
};

struct svm_eviction {
	struct svm_victims victims;
	struct svm_batch batch;
};

/*
 * Fills @where with the gpu_id of each page's VRAM, or zero for RAM. Under mmap_lock.
 *
 * The result is only a hint, since the pages may move at any time. So this avoids
 * mmu_interval_read_begin() on the process's notifier, which would wait until no invalidation
 * is running anywhere in the address space. HMM gets an unregistered notifier instead, from
 * which it reads only @mm.
 */
static void svm_peek(struct mm_struct *mm, unsigned long first, unsigned int count,
		     unsigned long *where)
{
	struct mmu_interval_notifier unregistered = { .mm = mm };
	struct hmm_range range = {
		.notifier = &unregistered,
		.start = PFN_PHYS(first),
		.end = PFN_PHYS(first + count),
		.hmm_pfns = where,
		.dev_private_owner = SVM_VRAM_OWNER,
	};
	unsigned int i;
	int err;

	err = hmm_range_fault(&range);
	for (i = 0; i < count; i++)
		where[i] = !err && (where[i] & HMM_PFN_VALID) ?
			   svm_vram_seen_at(page_to_pfn(hmm_pfn_to_page(where[i])), mm, first + i) : 0;
}

/* The gpu_id of the VRAM that has a page, or zero. Under mmap_lock. */
u32 svm_locate(struct mm_struct *mm, unsigned long page)
{
	unsigned long where;

	svm_peek(mm, page, 1, &where);
	return where;
}

/* Checks the GPUs' counts and not the process's own, which leave out inherited pages. */
static bool svm_may_have_pages_in_vram(struct kfd_process *process)
{
	struct kfd_vm *vm;

	kfd_for_each_vm(vm, process)
		if (svm_vram_used(vm->dev))
			return true;
	return false;
}

/*
 * Narrows a fault to the neighbouring pages that are in the same location as its own. Once HMM
 * has to fault in one page it does so for all that follow, which would migrate those in VRAM
 * back to RAM.
 */
void svm_narrow_to_location(struct kfd_fault *fault)
{
	struct kfd_process *process = fault->vm->process;
	unsigned long count = fault->last - fault->first + 1, low, high;
	unsigned long *where = fault->ptes;

	if (!svm_may_have_pages_in_vram(process) || mmap_read_lock_killable(process->mm))
		return;
	svm_peek(process->mm, fault->first, count, where);
	mmap_read_unlock(process->mm);

	low = fault->page - fault->first;
	for (high = low; high + 1 < count && where[high + 1] == where[low];)
		high++;
	while (low && where[low - 1] == where[high])
		low--;
	kfd_fault_narrow(fault, fault->first + low, fault->first + high);
}

static struct page *svm_page_for_ram(struct page *source)
{
	struct page *page = svm_contents(source);

	get_page(page);
	lock_page(page);
	/* GPU stores set no dirty bit, and without one reclaim may drop a MADV_FREE page. */
	SetPageDirty(page);
	return page;
}

static struct page *svm_page_for_vram(struct page *source, struct kfd_vm *vm, unsigned long at)
{
	struct page *page = svm_vram_alloc(vm, at);

	if (page && source)
		copy_highpage(svm_contents(page), svm_contents(source));
	else if (page)
		clear_highpage(svm_contents(page));
	return page;
}

/*
 * A page that was never written takes no RAM until it moves to VRAM, which may be far larger
 * than RAM. So move such pages only while half of RAM is available.
 */
static bool svm_may_move_untouched_page(const struct svm_move *move)
{
	return !move->written_only && si_mem_available() > totalram_pages() / 2;
}

/* Returns one page's entry for migrate_vma.dst, or zero if the page is to stay. */
static unsigned long svm_destination(unsigned long src, struct kfd_vm *to, unsigned long at)
{
	struct page *source = migrate_pfn_to_page(src), *page;
	struct kfd_device *from = source ? svm_vram_device(source) : NULL;

	if (!(src & MIGRATE_PFN_MIGRATE) || from == (to ? to->dev : NULL))
		return 0;

	page = to ? svm_page_for_vram(source, to, at) : svm_page_for_ram(source);
	return page ? migrate_pfn(page_to_pfn(page)) : 0;
}

/* Returns whether the page moved, and if so records that. Both pages are still locked. */
static bool svm_note_moved(unsigned long src, unsigned long dst)
{
	struct page *source = migrate_pfn_to_page(src), *target = migrate_pfn_to_page(dst);

	if (!(src & MIGRATE_PFN_MIGRATE))
		return false;

	if (source && svm_vram_device(source))
		svm_vram_vacate(source);
	if (svm_vram_device(target))
		svm_vram_occupy(target);
	return true;
}

/* Migrates pages that lie in @vma and fit into @batch. Returns how many moved. */
static unsigned long svm_move_pages(struct vm_area_struct *vma, const struct svm_move *move,
				    struct svm_batch *batch)
{
	struct migrate_vma migrate = {
		.vma = vma,
		.src = batch->src,
		.dst = batch->dst,
		.start = PFN_PHYS(move->first),
		.end = PFN_PHYS(move->last + 1),
		.pgmap_owner = SVM_VRAM_OWNER,
		.flags = MIGRATE_VMA_SELECT_DEVICE_PRIVATE |
			 (move->to ? MIGRATE_VMA_SELECT_SYSTEM : 0),
		.fault_page = move->fault_page,
	};
	unsigned long i, moved = 0;

	if (migrate_vma_setup(&migrate))
		return 0;

	for (i = 0; i < migrate.npages; i++) {
		bool stays = !migrate_pfn_to_page(batch->src[i]) && !svm_may_move_untouched_page(move);

		batch->dst[i] = stays ? 0 : svm_destination(batch->src[i], move->to, move->first + i);
	}
	migrate_vma_pages(&migrate);
	for (i = 0; i < migrate.npages; i++)
		moved += svm_note_moved(batch->src[i], batch->dst[i]);
	migrate_vma_finalize(&migrate);
	return moved;
}

static void svm_make_room(struct kfd_device *dev, long pages, struct mm_struct *locked);

/*
 * Migrates one batch. Pages at either end that are in place already are left out, so that GPUs
 * keep their entries for them.
 */
static unsigned long svm_move_batch(struct kfd_svm *svm, struct vm_area_struct *vma,
				    struct svm_move move, struct svm_batch *batch)
{
	unsigned long i, first = move.first, count = move.last - first + 1, misplaced = 0, moved;
	unsigned long *where = batch->src;
	u32 from = 0;

	/* HMM does not say where unreadable pages are. Such pages only ever go to RAM. */
	if (!(vma->vm_flags & VM_READ))
		return svm_move_pages(vma, &move, batch);

	svm_peek(vma->vm_mm, first, count, where);
	for (i = 0; i < count; i++) {
		if (where[i] == svm_move_target(&move))
			continue;
		if (!misplaced++) {
			move.first = first + i;
			from = where[i];
		}
		move.last = first + i;
	}
	if (!misplaced)
		return 0;

	if (move.to)
		svm_make_room(move.to->dev, misplaced, vma->vm_mm);
	svm_report_move(svm, &move, from);
	moved = svm_move_pages(vma, &move, batch);
	svm_report_move_done(svm, &move, from, moved);
	return moved;
}

/* Migrates the first batch of @rest, and advances @rest->first past it. */
static unsigned long svm_move_next(struct kfd_svm *svm, struct svm_move *rest,
				   struct svm_batch *batch)
{
	struct vm_area_struct *vma = find_vma_intersection(svm->process->mm, PFN_PHYS(rest->first),
							   PFN_PHYS(rest->last + 1));
	struct svm_move move = *rest;
	bool movable;

	if (!vma) {
		rest->first = rest->last + 1;
		return 0;
	}

	/* Pages that the process has locked with mlock() stay in RAM. */
	movable = vma_is_anonymous(vma) &&
		  (!move.to || (vma->vm_flags & (VM_READ | VM_LOCKED)) == VM_READ);
	move.first = max(move.first, PFN_DOWN(vma->vm_start));
	move.last = min(move.last, PFN_DOWN(vma->vm_end) - 1);
	if (movable)
		svm_narrow_to_block(&move.first, &move.last, move.first, ilog2(SVM_BATCH_PAGES));

	rest->first = move.last + 1;
	return movable ? svm_move_batch(svm, vma, move, batch) : 0;
}

/**
 * svm_migrate() - Move pages of a process, as far as they can be moved.
 * @svm: The process, whose address space the caller keeps alive and has not locked.
 * @move: What goes where.
 *
 * Return: How many pages moved, -ENOMEM, or -EINTR if the caller is being killed.
 */
long svm_migrate(struct kfd_svm *svm, const struct svm_move *move)
{
	struct svm_batch *batch __free(kfree) = NULL;
	struct mm_struct *mm = svm->process->mm;
	struct svm_move rest = *move;
	long moved = 0;

	if (!move->to && !svm_may_have_pages_in_vram(svm->process))
		return 0;

	batch = kmalloc(sizeof(*batch), GFP_KERNEL);
	if (!batch)
		return -ENOMEM;

	while (rest.first <= rest.last) {
		if (move->to)
			svm_vram_grow(move->to->dev);
		if (fatal_signal_pending(current) || mmap_read_lock_killable(mm))
			return -EINTR;
		moved += svm_move_next(svm, &rest, batch);
		mmap_read_unlock(mm);
		cond_resched();
	}
	return moved;
}

/* The CPU touched a page in VRAM. The process may be a child that never opened /dev/kfd. */
static vm_fault_t svm_cpu_fault(struct vm_fault *vmf)
{
	struct svm_batch *batch __free(kfree) = kmalloc(sizeof(*batch), GFP_KERNEL);
	unsigned long page = PFN_DOWN(vmf->address);
	struct vm_area_struct *vma = vmf->vma;
	struct svm_move move = {
		.first = PFN_DOWN(vma->vm_start),
		.last = PFN_DOWN(vma->vm_end) - 1,
		.trigger = KFD_MIGRATE_TRIGGER_PAGEFAULT_CPU,
		.fault_page = vmf->page,
	};
	struct kfd_process *process;
	struct svm_range range;

	if (!batch)
		return VM_FAULT_OOM;

	process = kfd_process_find(vma->vm_mm);
	if (process && process->svm) {
		scoped_guard(mutex, &process->vm_lock)
			range = svm_find_range(process->svm, page);
		move.first = max(move.first, range.first);
		move.last = min(move.last, range.last);
		svm_narrow_to_block(&move.first, &move.last, page,
				    min_t(u8, range.attrs.granularity, SVM_MAX_FAULT_ORDER));
		do {
			svm_move_next(process->svm, &move, batch);
			cond_resched();
		} while (move.first <= move.last && !fatal_signal_pending(current));
	} else {
		svm_narrow_to_block(&move.first, &move.last, page, ilog2(SVM_BATCH_PAGES));
		svm_move_pages(vma, &move, batch);
	}
	if (process)
		kfd_process_put(process);

	/*
	 * If the page is still in VRAM the CPU faults again. In kernel mode that would loop
	 * even after a fatal signal, so fail the fault then.
	 */
	return fatal_signal_pending(current) ? VM_FAULT_SIGBUS : 0;
}

/*
 * Evicts the victims, and returns how many pages moved. It never waits for the owner's
 * mmap_lock, which the owner can hold for ever. @locked is the mm, if any, whose lock the
 * caller already holds.
 */
static unsigned long svm_evict_by_address(struct svm_eviction *eviction, struct mm_struct *locked)
{
	const struct svm_victims *victims = &eviction->victims;
	struct mm_struct *mm = victims->process->mm;
	struct svm_move rest = {
		.first = victims->first,
		.last = victims->first + victims->count - 1,
		.trigger = KFD_MIGRATE_TRIGGER_TTM_EVICTION,
	};
	unsigned long moved = 0;

	if (!mmget_not_zero(mm))
		return 0;
	if (mm == locked || mmap_read_trylock(mm)) {
		while (rest.first <= rest.last)
			moved += svm_move_next(victims->process->svm, &rest, &eviction->batch);
		if (mm != locked)
			mmap_read_unlock(mm);
	}
	mmput_async(mm);
	return moved;
}

/*
 * Evicts the oldest pages, of any process, until @pages more fit. It gives up when each
 * page was tried once, too many have stayed, or the caller is killed.
 */
static void svm_make_room(struct kfd_device *dev, long pages, struct mm_struct *locked)
{
	struct svm_eviction *eviction __free(kfree) = NULL;
	long untried = svm_vram_used(dev), wanted;
	unsigned int misses = 0;

	if (!untried || svm_vram_room(dev) >= pages)
		return;

	eviction = kmalloc(sizeof(*eviction), GFP_KERNEL | __GFP_NOWARN);
	if (!eviction)
		return;

	while (untried > 0 && misses < SVM_MAX_MISSES && !fatal_signal_pending(current) &&
	       (wanted = pages - svm_vram_room(dev)) > 0 &&
	       svm_vram_pick_victims(dev, wanted, &eviction->victims)) {
		misses += !svm_evict_by_address(eviction, locked);
		untried -= eviction->victims.count;
		kfd_process_put(eviction->victims.process);
		cond_resched();
	}
}

void svm_migrate_trim(struct kfd_device *dev)
{
	svm_make_room(dev, 0, NULL);
}

int svm_migrate_add_device(struct kfd_device *dev)
{
	return svm_vram_init(dev, svm_cpu_fault);
}

/*
 * Evicts a page by its frame number, whichever address space has it. That is the only way to
 * empty a GPU completely. But Linux holds no reference to the page's anon_vma meanwhile, and
 * could use it after munmap() has freed it. So this runs only when root forces a card that is
 * in use off the PCI bus.
 */
static void svm_evict_by_frame(unsigned long pfn)
{
	unsigned long src = 0, dst;

	if (page_ref_count(pfn_to_page(pfn)))
		migrate_device_range(&src, pfn, 1);
	if (!src)
		return;

	dst = svm_vram_is_occupied(pfn_to_page(pfn)) ? svm_destination(src, NULL, 0) : 0;
	migrate_device_pages(&src, &dst, 1);
	svm_note_moved(src, dst);
	migrate_device_finalize(&src, &dst, 1);
}

/* Evicts one batch of the oldest pages, by frame if they cannot be reached by address. */
static void svm_evict_for_removal(struct kfd_device *dev)
{
	struct svm_eviction *eviction __free(kfree) = kmalloc(sizeof(*eviction), GFP_KERNEL);
	unsigned int i;

	if (!eviction || !svm_vram_pick_victims(dev, SVM_BATCH_PAGES, &eviction->victims))
		return;

	svm_evict_by_address(eviction, NULL);
	kfd_process_put(eviction->victims.process);
	for (i = 0; i < eviction->victims.count; i++) {
		svm_evict_by_frame(eviction->victims.pfns[i]);
		cond_resched();
	}
}

/*
 * Removal cannot fail, so this ignores signals. The loop ends because no new page comes in,
 * nothing can pin a page in VRAM, and a busy page is only in the middle of another migration.
 */
void svm_migrate_remove_device(struct kfd_device *dev)
{
	long left;

	svm_vram_close(dev);
	while ((left = svm_vram_used(dev))) {
		svm_evict_for_removal(dev);
		if (svm_vram_used(dev) == left)
			msleep(20);
	}
	svm_vram_fini(dev);
}

u64 svm_migrate_bytes(struct kfd_device *dev)
{
	return PFN_PHYS(svm_vram_used(dev));
}
