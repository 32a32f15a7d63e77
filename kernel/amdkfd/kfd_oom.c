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

#include "kfd_oom.h"
#include "kfd_process.h"

/* The RAM may never come back: the victim can be stuck, or another process has its buffers. */
#define KFD_OOM_PATIENCE	(5 * HZ)

static DEFINE_SPINLOCK(kfd_oom_lock);
static LIST_HEAD(kfd_oom_processes);
/* All victims share one deadline, so that a stream of new ones cannot put it off for ever. */
static bool kfd_oom_waiting;
static unsigned long kfd_oom_deadline;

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

/* Only a task says that it is a victim, and the driver's processes are address spaces. */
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

/* If *@freed is not zero afterwards, Linux kills nobody, and tries the allocation again. */
static int kfd_oom_notify(struct notifier_block *block, unsigned long action, void *freed)
{
	struct kfd_process *process;
	unsigned long pages = 0;
	bool overdue;

	spin_lock(&kfd_oom_lock);
	kfd_oom_mark_victims();
	overdue = kfd_oom_waiting && time_is_before_jiffies(kfd_oom_deadline);
	list_for_each_entry(process, &kfd_oom_processes, oom.link) {
		if (!process->oom.victim)
			continue;
		process->oom.written_off |= overdue;
		if (!process->oom.written_off)
			pages += PFN_DOWN(atomic64_read(&process->ram_held));
	}

	if (!kfd_oom_waiting)
		kfd_oom_deadline = jiffies + KFD_OOM_PATIENCE;
	kfd_oom_waiting = pages > 0;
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
