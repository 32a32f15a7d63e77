// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the OOM killer wait for the RAM of a client that it has killed.
 *
 * Linux lets the OOM killer go on once a victim's address space is empty, and closes the
 * victim's files only after that. A dma-buf or a render node may hold most of a client's
 * RAM, so a second process could be killed for memory that is about to come back.
 *
 * Linux calls the notifier only when the whole machine is out of memory. For the OOM
 * killer of a cgroup there is only kfd_bo_release_mappings().
 */
#include <linux/jiffies.h>
#include <linux/oom.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "kfd_oom.h"
#include "kfd_types.h"

/* The RAM may never come back: the victim can be stuck, or another process has its buffers. */
#define KFD_OOM_PATIENCE	(5 * HZ)
/*
 * After a wait has timed out, do not wait again for this long. Otherwise each of many victims
 * would stall the machine for KFD_OOM_PATIENCE.
 */
#define KFD_OOM_REST		(60 * HZ)
/* An open /dev/kfd alone keeps a few pages. Those are not worth stalling the machine. */
#define KFD_OOM_MIN_BYTES	SZ_1M

/* Guards the three variables below. The times are in 64-bit jiffies. */
static DEFINE_SPINLOCK(kfd_oom_lock);
static LIST_HEAD(kfd_oom_processes);
/* When the current wait times out, for all victims together. Zero if there is no wait. */
static u64 kfd_oom_deadline;
static u64 kfd_oom_rest_end;

void kfd_oom_add(struct kfd_process *process)
{
	spin_lock(&kfd_oom_lock);
	list_add(&process->oom.link, &kfd_oom_processes);
	spin_unlock(&kfd_oom_lock);
}

void kfd_oom_remove(struct kfd_process *process)
{
	spin_lock(&kfd_oom_lock);
	list_del(&process->oom.link);
	spin_unlock(&kfd_oom_lock);
}

/* The kernel marks tasks as victims, not address spaces, so match each victim to our processes. */
static void kfd_oom_mark_victims(void)
{
	struct kfd_process *process;
	struct task_struct *task;

	lockdep_assert_held(&kfd_oom_lock);

	rcu_read_lock();
	for_each_process(task) {
		if (!tsk_is_oom_victim(task))
			continue;
		list_for_each_entry(process, &kfd_oom_processes, oom.link)
			process->oom.victim |= process->mm == task->signal->oom_mm;
	}
	rcu_read_unlock();
}

static unsigned long kfd_oom_awaited_pages(void)
{
	struct kfd_process *process;
	unsigned long pages = 0;

	lockdep_assert_held(&kfd_oom_lock);

	list_for_each_entry(process, &kfd_oom_processes, oom.link) {
		s64 held = atomic64_read(&process->ram_held);

		if (process->oom.victim && !process->oom.written_off && held >= KFD_OOM_MIN_BYTES)
			pages += PFN_DOWN(held);
	}
	return pages;
}

/* If *@freed is not zero afterwards, Linux kills nobody, and tries the allocation again. */
static int kfd_oom_notify(struct notifier_block *block, unsigned long action, void *freed)
{
	u64 now = get_jiffies_64();
	struct kfd_process *process;
	unsigned long pages;

	spin_lock(&kfd_oom_lock);
	kfd_oom_mark_victims();
	pages = kfd_oom_awaited_pages();
	if (pages && kfd_oom_deadline && time_after64(now, kfd_oom_deadline))
		kfd_oom_rest_end = now + KFD_OOM_REST;
	if (time_before64(now, kfd_oom_rest_end)) {
		list_for_each_entry(process, &kfd_oom_processes, oom.link)
			process->oom.written_off = process->oom.victim;
		pages = 0;
	}

	if (!pages)
		kfd_oom_deadline = 0;
	else if (!kfd_oom_deadline)
		kfd_oom_deadline = now + KFD_OOM_PATIENCE;
	spin_unlock(&kfd_oom_lock);

	*(unsigned long *)freed += pages;
	return NOTIFY_OK;
}

static struct notifier_block kfd_oom_notifier = {
	.notifier_call = kfd_oom_notify,
};

int kfd_oom_init(void)
{
	return register_oom_notifier(&kfd_oom_notifier);
}

void kfd_oom_exit(void)
{
	unregister_oom_notifier(&kfd_oom_notifier);
}
