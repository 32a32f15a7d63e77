// SPDX-License-Identifier: GPL-2.0
/*
 * Lets the OOM reaper free the memory of a client that was killed but cannot exit yet.
 *
 * The reaper calls MMU notifiers in a mode in which they may not sleep, but invalidating a
 * GPU's entries does sleep. So the notifier succeeds only if no GPU has an entry for the
 * pages. Otherwise it fails, and queues a work item that empties the page tables before the
 * reaper's next attempt.
 */
#include "compat/compat.h"
#include "kfd_page_table.h"
#include "kfd_reaper.h"
#include "kfd_types.h"

/* The notifier examines at most this many entries. Beyond that it defers to the work item. */
#define KFD_REAPER_MAX_ENTRIES	4096

static void kfd_reaper_work(struct work_struct *work)
{
	struct kfd_process *process = container_of(work, struct kfd_process, reap_work);
	struct kfd_vm *vm;

	guard(mutex)(&process->vm_lock);
	kfd_for_each_vm(vm, process)
		kfd_vm_invalidate(vm, 0, ULONG_MAX);
}

void kfd_reaper_init(struct kfd_process *process)
{
	INIT_WORK(&process->reap_work, kfd_reaper_work);
}

void kfd_reaper_fini(struct kfd_process *process)
{
	cancel_work_sync(&process->reap_work);
}

static bool kfd_may_have_entries(struct kfd_process *process, unsigned long first,
				 unsigned long last, unsigned long tags)
{
	unsigned long page, seen = 0;
	struct kfd_vm *vm;
	void *entry;

	lockdep_assert_held(&process->vm_lock);

	kfd_for_each_vm(vm, process)
		xa_for_each_range(&vm->ptes, page, entry, first, last)
			if ((xa_to_value(entry) & tags) == tags || ++seen > KFD_REAPER_MAX_ENTRIES)
				return true;
	return false;
}

/**
 * kfd_reaper_invalidate() - The body of an MMU notifier, for a caller that may not sleep.
 * @process: The process.
 * @first: The first GPU page.
 * @last: The last GPU page, inclusive.
 * @tags: Entries that lack any of these KFD_PTE_* tags map other memory, and are ignored.
 * @notifier: The notifier that was called.
 * @sequence: The sequence number that the notifier was given.
 *
 * Return: True if no GPU can reach the pages, so that they may be freed.
 */
bool kfd_reaper_invalidate(struct kfd_process *process, unsigned long first, unsigned long last,
			   unsigned long tags, struct mmu_interval_notifier *notifier,
			   unsigned long sequence)
{
	bool done = false;
	struct kfd_vm *vm;

	if (mutex_trylock(&process->vm_lock)) {
		done = !kfd_may_have_entries(process, first, last, tags);
		if (done) {
			mmu_interval_set_seq(notifier, sequence);
			kfd_for_each_vm(vm, process)
				kfd_vm_cancel_faults(vm, first, last, tags);
		}
		mutex_unlock(&process->vm_lock);
	}
	if (!done)
		queue_work(system_dfl_wq, &process->reap_work);
	return done;
}
