/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_CLIENT_H
#define VGPU_CLIENT_H

#include <linux/cpumask.h>

#include "vgpu_cgroups.h"

struct kfd_user;

/**
 * struct vgpu_client - A process, as it was when it made a queue.
 * @user: The user whose limit its worker counts against, with a reference. NULL until
 *	vgpu_client_admit().
 * @tgid: The process, with a reference.
 * @mm: Its address space, with mmgrab().
 * @nice: Its nice value.
 * @lowest_nice: The lowest one that it may give itself.
 * @cpus: Its CPU affinity.
 * @cgroups: Its cgroups.
 */
struct vgpu_client {
	struct kfd_user *user;
	struct pid *tgid;
	struct mm_struct *mm;
	int nice;
	int lowest_nice;
	struct cpumask cpus;
	struct vgpu_cgroups cgroups;
};

void vgpu_client_record(struct vgpu_client *client);
bool vgpu_clients_equal(const struct vgpu_client *a, const struct vgpu_client *b);
int vgpu_client_admit(struct vgpu_client *client, struct kfd_user *user);
void vgpu_client_release(struct vgpu_client *client);

#endif /* VGPU_CLIENT_H */
