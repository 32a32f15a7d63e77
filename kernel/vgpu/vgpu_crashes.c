// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the crashes of workers, so that whoever started a client can tell a
 * failure of the engine from one of the client. A crash counts for the worker's
 * client and for each of its ancestors, and a process can read only its own count.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "vgpu_crashes.h"

/**
 * struct vgpu_tally - The count of one process.
 * @link: In vgpu_tallies, until a crash finds that the process has exited.
 * @tgid: The process, with a reference.
 * @crashes: The count.
 */
struct vgpu_tally {
	struct list_head link;
	struct pid *tgid;
	unsigned int crashes;
};

/* Guards the list and its entries. Taken with no other lock of ours. */
static DEFINE_MUTEX(vgpu_tally_lock);
static LIST_HEAD(vgpu_tallies);

static struct vgpu_tally *vgpu_tally_find(const struct pid *tgid)
{
	struct vgpu_tally *tally;

	lockdep_assert_held(&vgpu_tally_lock);

	list_for_each_entry(tally, &vgpu_tallies, link)
		if (tally->tgid == tgid)
			return tally;
	return NULL;
}

static void vgpu_tally_raise(struct pid *tgid)
{
	struct vgpu_tally *tally = vgpu_tally_find(tgid);

	if (!tally) {
		tally = kzalloc(sizeof(*tally), GFP_KERNEL_ACCOUNT);
		if (!tally)
			return;
		tally->tgid = get_pid(tgid);
		list_add(&tally->link, &vgpu_tallies);
	}
	tally->crashes++;
}

static void vgpu_tallies_prune(bool all)
{
	struct vgpu_tally *tally, *next;

	lockdep_assert_held(&vgpu_tally_lock);

	list_for_each_entry_safe(tally, next, &vgpu_tallies, link) {
		if (all || !pid_has_task(tally->tgid, PIDTYPE_TGID)) {
			list_del(&tally->link);
			put_pid(tally->tgid);
			kfree(tally);
		}
	}
}

/* Returns a reference, or NULL if the process has exited or has no parent. */
static struct pid *vgpu_get_parent(struct pid *tgid)
{
	struct task_struct *task;

	guard(rcu)();

	task = pid_task(tgid, PIDTYPE_TGID);
	if (!task || is_global_init(task))
		return NULL;
	return get_task_pid(rcu_dereference(task->real_parent), PIDTYPE_TGID);
}

void vgpu_crashes_add(struct pid *client)
{
	struct pid *tgid, *parent;

	guard(mutex)(&vgpu_tally_lock);

	vgpu_tallies_prune(false);
	for (tgid = get_pid(client); pid_nr(tgid); tgid = parent) {
		vgpu_tally_raise(tgid);
		parent = vgpu_get_parent(tgid);
		put_pid(tgid);
		cond_resched();
	}
	put_pid(tgid);
}

unsigned int vgpu_crashes_of_current(void)
{
	struct vgpu_tally *tally;

	guard(mutex)(&vgpu_tally_lock);

	tally = vgpu_tally_find(task_tgid(current));
	return tally ? tally->crashes : 0;
}

void vgpu_crashes_exit(void)
{
	guard(mutex)(&vgpu_tally_lock);

	vgpu_tallies_prune(true);
}
