// SPDX-License-Identifier: GPL-2.0
/*
 * User pointers: ranges of a process's own memory that it maps on GPUs like a buffer.
 *
 * Each user pointer has an MMU notifier. To move or reclaim one page, the kernel calls the
 * notifier of every user pointer that covers it, while other processes wait. To bound those
 * calls, user pointers are sorted into a fixed number of layers: each goes into the first
 * layer in which it overlaps no other, and is refused if there is none. One file page can also
 * be mapped at many addresses, so each user may have only a limited number of user pointers in
 * the "deep" layers, from KFD_FIRST_DEEP_LAYER on.
 */
#include <linux/interval_tree.h>
#include <linux/oom.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "kfd_evict.h"
#include "kfd_mirror.h"
#include "kfd_page_table.h"
#include "kfd_quota.h"
#include "kfd_ram.h"
#include "kfd_reaper.h"
#include "kfd_refuse.h"
#include "kfd_user.h"
#include "kfd_userptr.h"

/* How long a store to a user pointer that has become read-only waits before it tries again. */
#define KFD_READ_ONLY_RETRY_MS	10
/* Enough for a program that registers each dword of a page separately. */
#define KFD_USERPTR_LAYERS	1024
#define KFD_FIRST_DEEP_LAYER	4
#define KFD_MAX_DEEP_USERPTRS	(1 << 16)
#define KFD_LAYER_SHIFT		(BITS_PER_LONG - PAGE_SHIFT)

/* A USERPTR allocation: the same CPU pages at one address on each GPU. */
struct kfd_userptr {
	struct kref ref;
	struct mmu_interval_notifier notifier;
	struct kfd_process *process;
	struct interval_tree_node place;	/* its CPU pages, offset by its layer */
	struct kfd_write_watch watch;
	long page_offset;
	unsigned long repeat;	/* if not zero, the pages appear again this many GPU pages later */
};

static bool kfd_userptr_invalidate(struct mmu_interval_notifier *notifier,
				   const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct kfd_userptr *userptr = container_of(notifier, struct kfd_userptr, notifier);
	unsigned long first = PFN_DOWN(max(range->start, notifier->interval_tree.start));
	unsigned long last = PFN_DOWN(min(range->end - 1, notifier->interval_tree.last));
	struct kfd_process *process = userptr->process;
	unsigned long lost = 0;
	struct kfd_vm *vm;

	first -= userptr->page_offset;
	last += userptr->repeat - userptr->page_offset;
	if (!mmu_notifier_range_blockable(range))
		return kfd_reaper_invalidate(process, first, last, 0, notifier, sequence);

	guard(mutex)(&process->vm_lock);
	mmu_interval_set_seq(notifier, sequence);
	kfd_for_each_vm(vm, process)
		lost |= kfd_vm_invalidate_tagged(vm, first, last, 0);

	/*
	 * Linux evicts the queues for any invalidation, but it has faulted all pages in
	 * beforehand. Here pages are faulted in lazily, and a first store can itself cause an
	 * invalidation. So evict only if a GPU had an entry for the page, or if the cause is
	 * mprotect() or fork().
	 */
	if (range->event == MMU_NOTIFY_PROTECTION_VMA)
		kfd_evict_until_writable(process, &userptr->watch);
	else if (range->event == MMU_NOTIFY_PROTECTION_PAGE ||
		 (lost && range->event != MMU_NOTIFY_RELEASE))
		kfd_evict(process, KFD_QUEUE_EVICTION_TRIGGER_USERPTR);
	return true;
}

static const struct mmu_interval_notifier_ops kfd_userptr_notifier_ops = {
	.invalidate = kfd_userptr_invalidate,
};

static int kfd_userptr_take_place(struct kfd_userptr *userptr)
{
	struct interval_tree_node *place = &userptr->place;
	struct kfd_process *process = userptr->process;
	unsigned long layer;

	guard(mutex)(&process->vm_lock);

	for (layer = 0; layer < KFD_USERPTR_LAYERS; layer++) {
		place->start = layer << KFD_LAYER_SHIFT | PFN_DOWN(userptr->watch.start);
		place->last = place->start + PFN_DOWN(userptr->watch.end - userptr->watch.start) - 1;
		if (!interval_tree_iter_first(&process->userptrs, place->start, place->last))
			break;
	}
	if (layer == KFD_USERPTR_LAYERS)
		return kfd_refuse(-ENOMEM, "%d user pointers overlap that at %#lx", KFD_USERPTR_LAYERS,
				  userptr->watch.start);
	if (layer >= KFD_FIRST_DEEP_LAYER &&
	    !atomic_add_unless(&process->user->deep_userptrs, 1, KFD_MAX_DEEP_USERPTRS))
		return kfd_refuse(-ENOMEM, "its user has %d user pointers that overlap many others",
				  KFD_MAX_DEEP_USERPTRS);

	interval_tree_insert(place, &process->userptrs);
	return 0;
}

static void kfd_userptr_leave_place(struct kfd_userptr *userptr)
{
	if (userptr->place.start >> KFD_LAYER_SHIFT >= KFD_FIRST_DEEP_LAYER)
		atomic_dec(&userptr->process->user->deep_userptrs);

	guard(mutex)(&userptr->process->vm_lock);
	interval_tree_remove(&userptr->place, &userptr->process->userptrs);
	list_del(&userptr->watch.link);
}

static int kfd_userptr_register(struct kfd_userptr *userptr)
{
	const struct kfd_write_watch *span = &userptr->watch;
	struct mm_struct *mm = userptr->process->mm;
	int err;

	if (mmap_read_lock_killable(mm))
		return -EINTR;
	err = kfd_mirror_check(mm, span->start, span->end, true);
	mmap_read_unlock(mm);

	err = err ?: kfd_userptr_take_place(userptr);
	if (err)
		return err;

	err = mmu_interval_notifier_insert(&userptr->notifier, mm, span->start,
					   span->end - span->start, &kfd_userptr_notifier_ops);
	if (err)
		kfd_userptr_leave_place(userptr);
	return err;
}

/*
 * Linux takes a write fault on every page at this point, even if GPUs may only read them. This
 * applies the same limit and returns the same errors, but leaves each page alone until a GPU
 * first needs it.
 */
struct kfd_userptr *kfd_userptr_create(struct kfd_process *process, u64 cpu_address,
				       u64 gpu_address, u64 size, bool doubled)
{
	struct kfd_userptr *userptr;
	u64 end;
	int err;

	if (!cpu_address || !PAGE_ALIGNED(cpu_address) ||
	    check_add_overflow(cpu_address, size, &end))
		return ERR_PTR(kfd_refuse(-EINVAL, "%#llx+%#llx is not a run of the CPU's pages",
					  cpu_address, size));

	userptr = kfd_ram_zalloc(process, sizeof(*userptr));
	if (!userptr || !kfd_quota_take_resident(process, size)) {
		kfd_ram_free(process, userptr, sizeof(*userptr));
		return ERR_PTR(-ENOMEM);
	}

	kref_init(&userptr->ref);
	userptr->process = process;
	INIT_LIST_HEAD(&userptr->watch.link);
	userptr->watch.start = cpu_address;
	userptr->watch.end = end;
	userptr->page_offset = PFN_DOWN(cpu_address) - PFN_DOWN(gpu_address);
	userptr->repeat = doubled ? PFN_DOWN(size) : 0;
	err = kfd_userptr_register(userptr);
	if (err) {
		kfd_quota_return_resident(process, size);
		kfd_ram_free(process, userptr, sizeof(*userptr));
		return ERR_PTR(err);
	}
	return userptr;
}

static void kfd_userptr_free(struct kref *ref)
{
	struct kfd_userptr *userptr = container_of(ref, struct kfd_userptr, ref);

	mmu_interval_notifier_remove(&userptr->notifier);
	kfd_userptr_leave_place(userptr);
	kfd_quota_return_resident(userptr->process, userptr->watch.end - userptr->watch.start);
	kfd_ram_free(userptr->process, userptr, sizeof(*userptr));
}

void kfd_userptr_get(struct kfd_userptr *userptr)
{
	kref_get(&userptr->ref);
}

/* The last put waits for the notifier, which takes vm_lock. So never call this under vm_lock. */
void kfd_userptr_put(struct kfd_userptr *userptr)
{
	if (!userptr)
		return;

	lockdep_assert_not_held(&userptr->process->vm_lock);
	kref_put(&userptr->ref, kfd_userptr_free);
}

u64 kfd_userptr_cpu_address(const struct kfd_userptr *userptr, u64 gpu_address)
{
	u64 address = gpu_address + PFN_PHYS(userptr->page_offset);

	return address < userptr->watch.end ? address : address - PFN_PHYS(userptr->repeat);
}

/*
 * A GPU stores to a user pointer that is read-only. A real GPU would have been stopped before
 * the store. Here the queues take a moment to pause, and mprotect() calls no notifier for
 * pages that were never touched. So evict the queues now, and have the GPU retry.
 */
static int kfd_userptr_await_write(struct kfd_userptr *userptr)
{
	scoped_guard(mutex, &userptr->process->vm_lock)
		kfd_evict_until_writable(userptr->process, &userptr->watch);
	schedule_timeout_killable(msecs_to_jiffies(KFD_READ_ONLY_RETRY_MS));
	return -EAGAIN;
}

int kfd_userptr_fault(struct kfd_userptr *userptr, struct kfd_fault *fault, bool writable)
{
	struct kfd_mirror_request request = {
		.notifier = &userptr->notifier,
		.page_offset = userptr->page_offset,
		.writable = writable,
		.expect_write = true,
	};
	struct mm_struct *mm = userptr->process->mm;
	int err;

	if (userptr->repeat) {
		unsigned long first = PFN_DOWN(userptr->notifier.interval_tree.start) -
				      userptr->page_offset;

		if (fault->page >= first + userptr->repeat) {
			first += userptr->repeat;
			request.page_offset -= userptr->repeat;
		}
		kfd_fault_narrow(fault, first, first + userptr->repeat - 1);
	}

	/* Add no entry once the OOM reaper is at work: it cannot free a page that a GPU has. */
	if (check_stable_address_space(mm) || !mmget_not_zero(mm))
		return -ESRCH;
	err = kfd_mirror_fault(fault, &request);
	mmput_async(mm);
	return err == -EPERM ? kfd_userptr_await_write(userptr) : err;
}
