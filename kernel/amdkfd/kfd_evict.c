// SPDX-License-Identifier: GPL-2.0
/*
 * Queue eviction. A real GPU that cannot retry a fault has to be stopped before one of its
 * pages is taken away, and programs can observe that pause. So this driver pauses too: all
 * queues of the process get KFD_HOLD_EVICTED until invalidations have stopped for a moment.
 * The pages themselves are mapped again when a GPU next touches them.
 *
 * Linux restores the queues only once every page of each user pointer is writable. So the hold
 * also stays for as long as such a page is read-only.
 */
#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "compat/compat.h"
#include "kfd_device.h"
#include "kfd_evict.h"
#include "kfd_queue.h"
#include "kfd_smi.h"
#include "kfd_types.h"

#define CREATE_TRACE_POINTS
#include "kfd_trace.h"

#define KFD_FIRST_RESTORE_MS	1
#define KFD_LAST_RESTORE_MS	32

static void kfd_set_evicted(struct kfd_process *process, bool evicted)
{
	struct kfd_eviction *eviction = &process->eviction;

	if (evicted) {
		eviction->since = ktime_get_ns();
	} else {
		eviction->past_ns += ktime_get_ns() - eviction->since;
		atomic64_set(&eviction->past_ms, eviction->past_ns / NSEC_PER_MSEC);
	}
	trace_kfd_queues(process->pid, !evicted);
	kfd_queues_set_hold(process, KFD_HOLD_EVICTED, evicted);
}

static void kfd_restore_after(struct kfd_eviction *eviction, unsigned long delay)
{
	eviction->delay = delay;
	eviction->disturbed = false;
	queue_delayed_work(system_dfl_wq, &eviction->restore, delay);
}

void kfd_evict(struct kfd_process *process, enum KFD_QUEUE_EVICTION_TRIGGERS trigger)
{
	struct kfd_vm *vm;

	lockdep_assert_held(&process->vm_lock);

	if (process->queue_holds & KFD_HOLD_EVICTED) {
		process->eviction.disturbed = true;
		return;
	}

	kfd_set_evicted(process, true);
	kfd_for_each_vm(vm, process)
		kfd_smi_timed(vm->dev, process, QUEUE_EVICTION, "%x %d",
			      vm->dev->gpu_id, trigger);
	kfd_restore_after(&process->eviction, msecs_to_jiffies(KFD_FIRST_RESTORE_MS));
}

/*
 * Evicts the queues until the addresses of @watch are writable. The owner of @watch must
 * remove it from the list, under vm_lock, before freeing it.
 */
void kfd_evict_until_writable(struct kfd_process *process, struct kfd_write_watch *watch)
{
	list_move(&watch->link, &process->eviction.watches);
	kfd_evict(process, KFD_QUEUE_EVICTION_TRIGGER_USERPTR);
}

/* Unmapped and PROT_NONE pages do not keep the queues paused. A GPU that touches them faults. */
static bool kfd_watch_is_read_only(struct mm_struct *mm, const struct kfd_write_watch *watch)
{
	VMA_ITERATOR(vmi, mm, watch->start);
	struct vm_area_struct *vma;

	for_each_vma_range(vmi, vma, watch->end)
		if ((vma->vm_flags & (VM_READ | VM_WRITE)) == VM_READ)
			return true;
	return false;
}

static void kfd_drop_writable_watches(struct kfd_process *process)
{
	struct kfd_write_watch *watch, *next;

	mmap_assert_locked(process->mm);
	guard(mutex)(&process->vm_lock);

	/* One read-only range is enough to keep the queues paused, so stop at the first. */
	list_for_each_entry_safe(watch, next, &process->eviction.watches, link) {
		if (kfd_watch_is_read_only(process->mm, watch))
			return;
		list_del_init(&watch->link);
		cond_resched();
	}
}

/* A work item cannot be killed, so it only tries mmap_lock, and retries on its next run. */
static void kfd_check_watches(struct kfd_process *process)
{
	struct mm_struct *mm = process->mm;

	if (list_empty(&process->eviction.watches) || !mmget_not_zero(mm))
		return;

	if (mmap_read_trylock(mm)) {
		kfd_drop_writable_watches(process);
		mmap_read_unlock(mm);
	}
	mmput_async(mm);
}

/*
 * Releases the hold, unless more invalidations came during the wait. In that case it waits
 * twice as long, but only up to KFD_LAST_RESTORE_MS, so that the queues cannot starve.
 */
static void kfd_restore_queues(struct work_struct *work)
{
	struct kfd_process *process = container_of(work, struct kfd_process, eviction.restore.work);
	struct kfd_eviction *eviction = &process->eviction;
	bool patient, postpone;
	struct kfd_vm *vm;

	kfd_check_watches(process);

	guard(mutex)(&process->vm_lock);

	patient = eviction->delay < msecs_to_jiffies(KFD_LAST_RESTORE_MS);
	postpone = (eviction->disturbed && patient) || !list_empty(&eviction->watches);
	kfd_for_each_vm(vm, process)
		kfd_smi_timed(vm->dev, process, QUEUE_RESTORE, "%x %c", vm->dev->gpu_id,
			      postpone ? 'R' : '0');
	if (postpone)
		kfd_restore_after(eviction, eviction->delay << patient);
	else
		kfd_set_evicted(process, false);
}

void kfd_eviction_init(struct kfd_eviction *eviction)
{
	INIT_DELAYED_WORK(&eviction->restore, kfd_restore_queues);
	INIT_LIST_HEAD(&eviction->watches);
}

void kfd_eviction_fini(struct kfd_eviction *eviction)
{
	cancel_delayed_work_sync(&eviction->restore);
}
