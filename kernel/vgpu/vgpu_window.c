// SPDX-License-Identifier: GPL-2.0
/*
 * A window is a mapping of a GPU address space in the engine. The CPU's MMU stands in
 * for the GPU's, and the engine's page tables for its TLB. They hold only what
 * the VM's page table holds, and are emptied along with it.
 *
 * A CPU's page cannot be writable without being readable, but a GPU's can. Such a page
 * appears only in store windows, through which the engine makes nothing but plain stores.
 *
 * Three rules keep this free of deadlocks that lockdep cannot see:
 *
 *  - An invalidation may come from inside the client's MMU notifier, where
 *    another notifier must not run. So a work item zaps the engine's entries while
 *    the caller waits. The work item takes no sleeping lock and allocates nothing,
 *    which rules out unmap_mapping_range(): its i_mmap_rwsem can be held by an
 *    engine that waits for the very reclaim that called us.
 *  - Without that lock, nothing keeps a VMA alive. So each window has a notifier
 *    on the engine's address space, and leaves its queue's list before it is
 *    unmapped. vm_ops->close would come too late, after the page tables are freed.
 *  - A fault drops the engine's mmap_lock before it takes the client's.
 *
 * Zapping frees no page table; only munmap() does. So each window counts the tables
 * that it has made, and those that it has filled since a zap last touched them.
 * Once most tables are stale, the engine is told to unmap its windows and map them
 * again. That costs one fault for each block still in use, which is no more than the
 * stale tables had cost.
 */
#include <linux/file.h>
#include <linux/mmu_notifier.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "amdkfd/kfd_page_table.h"
#include "amdkfd/kfd_process.h"
#include "amdkfd/kfd_refuse.h"
#include "amdkfd/kfd_vm.h"
#include "compat/compat.h"
#include "compat/uml.h"
#include "vgpu_window.h"

/* A window need not begin where a page table does. */
#define VGPU_WINDOW_TABLES	(VGPU_WINDOW_LIMIT / PMD_SIZE + 1)
/* A queue may always keep this many page tables that map nothing. */
#define VGPU_SPARE_TABLES	64

/* A set of a window's page tables. */
struct vgpu_tables {
	DECLARE_BITMAP(bits, VGPU_WINDOW_TABLES);
	unsigned int count;
};

/**
 * struct vgpu_window - One VMA of the engine. Its offset is the GPU address.
 * @notifier: Tells when it is about to be unmapped.
 * @vma: The VMA, valid while it is on the list.
 * @queue: Its queue, which the VMA's file keeps alive.
 * @for_stores: It is a store window.
 * @link: In the queue's list, once the window has a page table entry. vm_lock guards
 *	this member and those below.
 * @first: The lowest GPU page that has had an entry since the window joined the list.
 * @last: The highest such page.
 * @made: The page tables that have had an entry.
 * @filled: The page tables that have got an entry since a zap last touched them.
 */
struct vgpu_window {
	struct mmu_interval_notifier notifier;
	struct vm_area_struct *vma;
	struct vgpu_queue *queue;
	bool for_stores;
	struct list_head link;
	unsigned long first;
	unsigned long last;
	struct vgpu_tables made;
	struct vgpu_tables filled;
};

struct vgpu_zap {
	struct work_struct work;
	struct completion done;
	struct kfd_vm *vm;
	struct vgpu_queue *queue;	/* or NULL for all of the VM's queues */
	unsigned long first;
	unsigned long last;
};

static struct workqueue_struct *vgpu_zap_wq;

static struct mutex *vgpu_vm_lock(struct vgpu_queue *queue)
{
	return &queue->base.vm->process->vm_lock;
}

static unsigned long vgpu_window_address(struct vm_area_struct *vma, unsigned long page)
{
	return vma->vm_start + ((page - vma->vm_pgoff) << PAGE_SHIFT);
}

/* The number of the page table that maps a GPU page, among those of the window. */
static unsigned int vgpu_window_table(struct vgpu_window *window, unsigned long page)
{
	return (vgpu_window_address(window->vma, page) >> PMD_SHIFT) -
	       (window->vma->vm_start >> PMD_SHIFT);
}

static void vgpu_tables_add(struct vgpu_tables *tables, unsigned int table)
{
	tables->count += !__test_and_set_bit(table, tables->bits);
}

static void vgpu_tables_remove(struct vgpu_tables *tables, unsigned int first, unsigned int last)
{
	for_each_set_bit_from(first, tables->bits, last + 1) {
		__clear_bit(first, tables->bits);
		tables->count--;
	}
}

bool vgpu_windows_are_stale(struct vgpu_queue *queue)
{
	unsigned long made = 0, filled = 0;
	struct vgpu_window *window;

	lockdep_assert_held(vgpu_vm_lock(queue));

	list_for_each_entry(window, &queue->windows, link) {
		made += window->made.count;
		filled += window->filled.count;
	}
	return made - filled > max_t(unsigned long, filled, VGPU_SPARE_TABLES);
}

static void vgpu_zap_windows(const struct vgpu_zap *zap, struct vgpu_queue *queue)
{
	struct vgpu_window *window;

	list_for_each_entry(window, &queue->windows, link) {
		unsigned long first = max(zap->first, window->first);
		unsigned long last = min(zap->last, window->last);

		if (first > last)
			continue;
		zap_special_vma_range(window->vma, vgpu_window_address(window->vma, first),
				      (last - first + 1) << PAGE_SHIFT);
		vgpu_tables_remove(&window->filled, vgpu_window_table(window, first),
				   vgpu_window_table(window, last));
		cond_resched();
	}
}

/* The task that queued this work holds vm_lock on its behalf, and waits for it. */
static void vgpu_zap_work(struct work_struct *work)
{
	struct vgpu_zap *zap = container_of(work, struct vgpu_zap, work);
	struct kfd_queue *queue;

	if (zap->queue)
		vgpu_zap_windows(zap, zap->queue);
	else
		list_for_each_entry(queue, &zap->vm->queues, link)
			vgpu_zap_windows(zap, to_vgpu_queue(queue));
	complete(&zap->done);
}

static void vgpu_zap_run(struct vgpu_zap *zap)
{
	init_completion(&zap->done);
	INIT_WORK_ONSTACK(&zap->work, vgpu_zap_work);
	queue_work(vgpu_zap_wq, &zap->work);
	wait_for_completion(&zap->done);
	destroy_work_on_stack(&zap->work);
}

static bool vgpu_zap_needed(struct vgpu_queue *queue, unsigned long first, unsigned long last)
{
	struct vgpu_window *window;

	lockdep_assert_held(vgpu_vm_lock(queue));

	list_for_each_entry(window, &queue->windows, link)
		if (first <= window->last && last >= window->first)
			return true;
	return false;
}

static void vgpu_zap(struct vgpu_queue *queue, unsigned long first, unsigned long last)
{
	struct vgpu_zap zap = { .queue = queue, .first = first, .last = last };

	if (vgpu_zap_needed(queue, first, last))
		vgpu_zap_run(&zap);
}

static void vgpu_windows_report_stale(struct kfd_vm *vm)
{
	struct kfd_queue *queue;

	list_for_each_entry(queue, &vm->queues, link) {
		if (vgpu_windows_are_stale(to_vgpu_queue(queue)))
			vgpu_queue_raise_generation(to_vgpu_queue(queue));
		cond_resched();
	}
}

void vgpu_windows_invalidate(struct kfd_vm *vm, unsigned long first, unsigned long last)
{
	struct vgpu_zap zap = { .vm = vm, .first = first, .last = last };
	struct kfd_queue *queue;

	list_for_each_entry(queue, &vm->queues, link) {
		if (vgpu_zap_needed(to_vgpu_queue(queue), first, last)) {
			vgpu_zap_run(&zap);
			vgpu_windows_report_stale(vm);
			return;
		}
	}
}

/* The queue is gone, so no fault will fill its windows again. */
void vgpu_windows_revoke(struct vgpu_queue *queue)
{
	struct vgpu_window *window, *next;

	vgpu_zap(queue, 0, ULONG_MAX);
	list_for_each_entry_safe(window, next, &queue->windows, link)
		list_del_init(&window->link);
}

static bool vgpu_window_notify(struct mmu_interval_notifier *notifier,
			       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct vgpu_window *window = container_of(notifier, struct vgpu_window, notifier);

	/* Our own zaps come here too, and must not wait for vm_lock. */
	if (range->event != MMU_NOTIFY_UNMAP && range->event != MMU_NOTIFY_RELEASE)
		return true;
	if (!mmu_notifier_range_blockable(range))
		return false;

	guard(mutex)(vgpu_vm_lock(window->queue));
	if (!list_empty(&window->link))
		vgpu_zap(window->queue, window->first, window->last);
	list_del_init(&window->link);
	return true;
}

static const struct mmu_interval_notifier_ops vgpu_window_notifier_ops = {
	.invalidate = vgpu_window_notify,
};

/* Records that these pages, which share a page table, are getting entries. */
static void vgpu_window_note(struct vgpu_window *window, unsigned long first, unsigned long last)
{
	if (list_empty(&window->link)) {
		list_add(&window->link, &window->queue->windows);
		window->first = first;
		window->last = last;
	}
	window->first = min(window->first, first);
	window->last = max(window->last, last);
	vgpu_tables_add(&window->made, vgpu_window_table(window, first));
	vgpu_tables_add(&window->filled, vgpu_window_table(window, first));
}

/* The block of GPU pages around a fault, clipped to the VMA and to one page table. */
static void vgpu_fault_block(struct vm_fault *vmf, unsigned long *first, unsigned long *last)
{
	unsigned long in_table = pte_index(vmf->address);
	struct vm_area_struct *vma = vmf->vma;

	*first = max3(ALIGN_DOWN(vmf->pgoff, KFD_FAULT_PAGES), vma->vm_pgoff,
		      vmf->pgoff - min(in_table, vmf->pgoff));
	*last = min3(vmf->pgoff | (KFD_FAULT_PAGES - 1), vma->vm_pgoff + vma_pages(vma) - 1,
		     vmf->pgoff + (PTRS_PER_PTE - 1 - in_table));
}

static enum kfd_access vgpu_fault_access(const struct vgpu_window *window, const struct vm_fault *vmf)
{
	if (window->for_stores)
		return KFD_ACCESS_STORE;
	return vmf->flags & FAULT_FLAG_WRITE ? KFD_ACCESS_BOTH : KFD_ACCESS_LOAD;
}

/* What a window shows for an entry of the VM's page table. */
static unsigned long vgpu_window_pte(const struct vgpu_window *window, unsigned long pte)
{
	if (window->for_stores)
		return pte & KFD_PTE_WRITE ? pte : 0;
	if (pte & KFD_PTE_READS_ZERO)
		return kfd_pte(page_to_pfn(ZERO_PAGE(0)), false);
	return pte & KFD_PTE_STORES_ONLY ? 0 : pte;
}

/* A block of the VM's entries, on its way into a window. */
struct vgpu_fill {
	struct mm_struct *mm;
	unsigned long start;
	pgprot_t read_write;
	pgprot_t read_only;
	unsigned long ptes[KFD_FAULT_PAGES];
};

/*
 * vmf_insert_pfn() would search the resource tree for each page's cache mode,
 * which costs more than the rest of a fault. These pages are all ordinary RAM.
 */
static int vgpu_copy_pte(pte_t *slot, unsigned long address, void *data)
{
	const struct vgpu_fill *fill = data;
	unsigned long pte = fill->ptes[PFN_DOWN(address - fill->start)];
	pgprot_t prot = pte & KFD_PTE_WRITE ? fill->read_write : fill->read_only;

	if (pte && pte_none(ptep_get(slot)))
		set_pte_at(fill->mm, address, slot,
			   pte_mkspecial(pfn_pte(pte >> KFD_PTE_SHIFT, prot)));
	return 0;
}

/* Copies entries from the VM's page table. Returns zero if the one needed is not there. */
static noinline_for_stack vm_fault_t vgpu_window_fill(struct vgpu_window *window,
						      struct vm_fault *vmf)
{
	struct vm_area_struct *vma = vmf->vma;
	unsigned long first, last, i;
	struct vgpu_fill fill;

	guard(mutex)(vgpu_vm_lock(window->queue));

	if (kfd_queue_state(&window->queue->base) == KFD_QUEUE_GONE)
		return VM_FAULT_SIGBUS;

	vgpu_fault_block(vmf, &first, &last);
	kfd_vm_translate(window->queue->base.vm, first, last, fill.ptes);
	for (i = 0; i <= last - first; i++)
		fill.ptes[i] = vgpu_window_pte(window, fill.ptes[i]);
	if (!kfd_pte_allows(fill.ptes[vmf->pgoff - first], vmf->flags & FAULT_FLAG_WRITE))
		return 0;

	fill.mm = vma->vm_mm;
	fill.start = vgpu_window_address(vma, first);
	fill.read_write = pgprot_start_dirty(vm_get_page_prot(vma->vm_flags));
	fill.read_only = vm_get_page_prot(vma->vm_flags & ~VM_WRITE);
	vgpu_window_note(window, first, last);
	if (apply_to_page_range(fill.mm, fill.start, PFN_PHYS(last - first + 1), vgpu_copy_pte,
				&fill))
		return VM_FAULT_OOM;
	return VM_FAULT_NOPAGE;
}

static int vgpu_leave_pte(pte_t *pte, unsigned long address, void *data)
{
	return 0;
}

/* A handler that has dropped mmap_lock must return VM_FAULT_RETRY, so it sends SIGBUS itself. */
static void vgpu_send_sigbus(unsigned long address, bool write, int cause)
{
	struct kernel_siginfo info;

	clear_siginfo(&info);
	info.si_signo = SIGBUS;
	info.si_code = BUS_ADRERR;
	info.si_errno = (write ? VGPU_FAULT_WRITE : 0) |
			(cause == -ENOMEM ? VGPU_FAULT_NO_MEMORY : 0);
	info.si_addr = (void __user *)address;
	send_sig_info(SIGBUS, &info, current);
}

static vm_fault_t vgpu_window_fault(struct vm_fault *vmf)
{
	struct vgpu_window *window = vmf->vma->vm_private_data;
	enum kfd_access access = vgpu_fault_access(window, vmf);
	struct kfd_queue *queue = &window->queue->base;
	struct file *file;
	vm_fault_t ret;
	int err;

	if (!(vmf->flags & FAULT_FLAG_USER) || !(vmf->flags & FAULT_FLAG_ALLOW_RETRY))
		return VM_FAULT_SIGBUS;

	/* This allocates the page table, which must not happen under vm_lock. */
	if (apply_to_page_range(vmf->vma->vm_mm, vmf->address, PAGE_SIZE, vgpu_leave_pte, NULL))
		return VM_FAULT_OOM;

	ret = vgpu_window_fill(window, vmf);
	if (ret)
		return ret;

	/* The file holds the module and the queue, once the VMA no longer does. */
	file = get_file(vmf->vma->vm_file);
	release_fault_lock(vmf);
	err = kfd_vm_fault(queue->vm, vmf->pgoff, access);
	if (err)
		vgpu_send_sigbus(vmf->real_address, access != KFD_ACCESS_LOAD, err);
	fput(file);
	return VM_FAULT_RETRY;
}

/*
 * A write to a read-only entry. The kernel would just make it writable, even for
 * the zero page, unless VM_FAULT_NOPAGE stops it. Replace the block's entries instead.
 * Leaving that to the next fault would not do: an emulated CPU may begin an atomic
 * operation with a read, and so get the read-only entry again, for ever.
 */
static vm_fault_t vgpu_window_mkwrite(struct vm_fault *vmf)
{
	unsigned long first, last;
	vm_fault_t ret;

	vgpu_fault_block(vmf, &first, &last);
	zap_special_vma_range(vmf->vma, vgpu_window_address(vmf->vma, first),
			      PFN_PHYS(last - first + 1));
	ret = vgpu_window_fault(vmf);
	return ret & VM_FAULT_ERROR ? ret : ret | VM_FAULT_NOPAGE;
}

static void vgpu_window_close(struct vm_area_struct *vma)
{
	struct vgpu_window *window = vma->vm_private_data;

	/* A refused mremap() closes the copy that it made. */
	if (vma != window->vma)
		return;

	mmu_interval_notifier_remove(&window->notifier);
	kfree(window);
}

static int vgpu_window_may_split(struct vm_area_struct *vma, unsigned long address)
{
	return kfd_refuse(-EINVAL, "a window cannot be split");
}

static int vgpu_window_mremap(struct vm_area_struct *vma)
{
	return kfd_refuse(-EINVAL, "a window cannot be moved");
}

static const struct vm_operations_struct vgpu_window_ops = {
	.fault = vgpu_window_fault,
	.pfn_mkwrite = vgpu_window_mkwrite,
	.close = vgpu_window_close,
	.may_split = vgpu_window_may_split,
	.mremap = vgpu_window_mremap,
};

int vgpu_window_mmap(struct vgpu_queue *queue, struct vm_area_struct *vma)
{
	struct vgpu_window *window;
	int err;

	if (vma_pages(vma) > PFN_DOWN(VGPU_WINDOW_LIMIT))
		return kfd_refuse(-EINVAL, "a window of %lu pages is too large", vma_pages(vma));

	window = kzalloc(sizeof(*window), GFP_KERNEL_ACCOUNT);
	if (!window)
		return -ENOMEM;

	window->vma = vma;
	window->queue = queue;
	window->for_stores = vma->vm_pgoff >= PFN_DOWN(VGPU_MMAP_STORES);
	INIT_LIST_HEAD(&window->link);
	err = mmu_interval_notifier_insert_locked(&window->notifier, vma->vm_mm, vma->vm_start,
						  vma->vm_end - vma->vm_start,
						  &vgpu_window_notifier_ops);
	if (err) {
		kfree(window);
		return err;
	}

	vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_pgoff %= PFN_DOWN(VGPU_ADDRESS_LIMIT);
	vma->vm_ops = &vgpu_window_ops;
	vma->vm_private_data = window;
	return 0;
}

int vgpu_windows_init(void)
{
	vgpu_zap_wq = alloc_workqueue("kfdkit_zap", WQ_PERCPU | WQ_MEM_RECLAIM | WQ_HIGHPRI, 0);
	return vgpu_zap_wq ? 0 : -ENOMEM;
}

void vgpu_windows_exit(void)
{
	destroy_workqueue(vgpu_zap_wq);
}
