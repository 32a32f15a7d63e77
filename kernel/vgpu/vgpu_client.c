// SPDX-License-Identifier: GPL-2.0
/*
 * What a worker takes over from its client, as a child process would, and how many
 * workers one user may have.
 *
 * A worker is forked first and joins its client's cgroups afterwards, and joining
 * ignores pids.max. So only the limit here keeps a user from making the engine use up
 * the machine's pids, for example with workers that freeze as they join.
 */
#include <linux/capability.h>
#include <linux/moduleparam.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#include "amdkfd/kfd_refuse.h"
#include "amdkfd/kfd_user.h"
#include "vgpu_client.h"

static unsigned int workers_per_user = 1024;
module_param(workers_per_user, uint, 0644);
MODULE_PARM_DESC(workers_per_user, "Most workers of the engine that serve one user (default: 1024)");

/* Reads the main thread, because that is the one which renice(1) and taskset(1) change. */
static void vgpu_client_record_scheduling(struct vgpu_client *client)
{
	int allowed = rlimit_to_nice(min_t(unsigned long, rlimit(RLIMIT_NICE), NICE_WIDTH));
	struct task_struct *leader = current->group_leader;

	if (ns_capable_noaudit(&init_user_ns, CAP_SYS_NICE))
		allowed = MIN_NICE;

	client->nice = leader->policy == SCHED_IDLE ? MAX_NICE : task_nice(leader);
	client->lowest_nice = min(client->nice, allowed);
	cpumask_copy(&client->cpus, &leader->cpus_mask);
}

/* Describes the calling process in a zeroed @client. vgpu_client_release() undoes it. */
void vgpu_client_record(struct vgpu_client *client)
{
	client->tgid = get_pid(task_tgid(current));
	client->mm = current->mm;
	mmgrab(client->mm);
	vgpu_client_record_scheduling(client);
	vgpu_cgroups_record(&client->cgroups);
}

/* Whether one worker can serve both. */
bool vgpu_clients_equal(const struct vgpu_client *a, const struct vgpu_client *b)
{
	return a->tgid == b->tgid && a->nice == b->nice && a->lowest_nice == b->lowest_nice &&
	       cpumask_equal(&a->cpus, &b->cpus) &&
	       !memcmp(&a->cgroups, &b->cgroups, sizeof(a->cgroups));
}

/* Counts a worker for @user, until vgpu_client_release(). */
int vgpu_client_admit(struct vgpu_client *client, struct kfd_user *user)
{
	unsigned int limit = READ_ONCE(workers_per_user);

	if (atomic_inc_return(&user->gpu_contexts) > limit) {
		atomic_dec(&user->gpu_contexts);
		pr_info_ratelimited("kfdkit: user %u has %u workers, as many as workers_per_user allows\n",
				    from_kuid_munged(&init_user_ns, user->uid), limit);
		return kfd_refuse(-ENOMEM, "its user has too many workers");
	}
	client->user = kfd_user_get(user);
	return 0;
}

void vgpu_client_release(struct vgpu_client *client)
{
	if (client->user) {
		atomic_dec(&client->user->gpu_contexts);
		kfd_user_put(client->user);
	}
	vgpu_cgroups_put(&client->cgroups);
	mmdrop(client->mm);
	put_pid(client->tgid);
}
