// SPDX-License-Identifier: GPL-2.0
/*
 * Remembers the cgroups in which a client made a queue, so that its worker can join them.
 *
 * The driver holds the cgroups themselves, because the task that made the queue may
 * exit or move, and its pid may be reused. The worker joins them by their paths,
 * through cgroupfs, which checks that each can take a process. A path may have come
 * to mean another cgroup by then, so the driver checks where the worker has arrived.
 *
 * A cgroup v1 hierarchy that has no controller sets no limit, and is left out.
 */
#include <linux/cgroup.h>
#include <linux/nsproxy.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "amdkfd/kfd_refuse.h"
#include "vgpu_cgroups.h"

/* There is one entry for each cgroup v1 controller, and then this one for cgroup v2. */
#define VGPU_CGROUP_V2	CGROUP_SUBSYS_COUNT

/* The caller's cgroup for an entry. NULL for a controller that is not on cgroup v1. */
static struct cgroup *vgpu_cgroup_of_current(unsigned int index)
{
	struct css_set *set = task_css_set(current);
	struct cgroup *cgroup;

	if (index >= VGPU_CGROUP_V2)
		return set->dfl_cgrp;
	cgroup = set->subsys[index]->cgroup;
	return cgroup->root == set->dfl_cgrp->root ? NULL : cgroup;
}

void vgpu_cgroups_record(struct vgpu_cgroups *cgroups)
{
	struct cgroup *cgroup;
	unsigned int i;

	guard(rcu)();

	for (i = 0; i < ARRAY_SIZE(cgroups->entry); i++) {
		cgroup = vgpu_cgroup_of_current(i);
		/* This fails only for the root of a hierarchy that was unmounted. */
		cgroups->entry[i] = cgroup && cgroup_tryget(cgroup) ? cgroup : NULL;
	}
}

void vgpu_cgroups_put(struct vgpu_cgroups *cgroups)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cgroups->entry); i++)
		if (cgroups->entry[i])
			cgroup_put(cgroups->entry[i]);
}

/* The first entry from @index on that the caller is not in, or -ENOENT. */
static int vgpu_cgroups_find_missing(const struct vgpu_cgroups *cgroups, unsigned int index)
{
	guard(rcu)();

	for (; index < ARRAY_SIZE(cgroups->entry); index++)
		if (cgroups->entry[index] && cgroups->entry[index] != vgpu_cgroup_of_current(index))
			return index;
	return -ENOENT;
}

bool vgpu_cgroups_contain_current(const struct vgpu_cgroups *cgroups)
{
	return vgpu_cgroups_find_missing(cgroups, 0) < 0;
}

/* VGPU_CONTEXT_IOC_CGROUP. */
int vgpu_cgroups_name_missing(const struct vgpu_cgroups *cgroups, struct vgpu_cgroup __user *user)
{
	struct vgpu_cgroup *args __free(kfree) = NULL;
	int index, length;
	u32 first;

	if (get_user(first, &user->index))
		return -EFAULT;
	index = vgpu_cgroups_find_missing(cgroups, first);
	if (index < 0)
		return index;

	args = kzalloc(sizeof(*args), GFP_KERNEL);
	if (!args)
		return -ENOMEM;
	args->index = index;
	if (index < VGPU_CGROUP_V2) {
		guard(rcu)();
		strscpy(args->controller, task_css(current, index)->ss->legacy_name,
			sizeof(args->controller));
	}

	length = cgroup_path_ns(cgroups->entry[index], args->path, sizeof(args->path),
				current->nsproxy->cgroup_ns);
	if (length < 0 || length >= sizeof(args->path))
		return kfd_refuse(-ENAMETOOLONG, "the path of the client's cgroup is too long");
	return copy_to_user(user, args, sizeof(*args)) ? -EFAULT : 0;
}
