/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_USER_H
#define KFD_USER_H

#include <linux/kref.h>
#include <linux/uidgid.h>
#include <linux/xarray.h>

struct kfd_device;

/**
 * struct kfd_user - Resource counts, summed over all client processes of one user.
 * @ref: Held by each of those processes.
 * @hash: In the table of users.
 * @uid: The user.
 * @vram_promised: An atomic64_t for each GPU that was used. See kfd_user_vram().
 * @gtt_promised: The sum of the processes' @gtt_promised.
 * @resident_promised: The sum of their @resident_promised.
 * @ram_held: The sum of their @ram_held.
 * @alias_bytes: The size of the aliases of buffers that they have made by importing.
 * @deep_userptrs: How many of their user pointers overlap many others. See kfd_userptr.c.
 * @queues: How many queues they have, on all GPUs.
 * @gpu_contexts: How many engine workers run those queues. The GPUs' driver counts them.
 * @smi_readers: How many event streams they have opened, and not yet closed.
 */
struct kfd_user {
	struct kref ref;
	struct hlist_node hash;
	kuid_t uid;
	struct xarray vram_promised;
	atomic64_t gtt_promised;
	atomic64_t resident_promised;
	atomic64_t ram_held;
	atomic64_t alias_bytes;
	atomic_t deep_userptrs;
	atomic_t queues;
	atomic_t gpu_contexts;
	atomic_t smi_readers;
};

struct kfd_user *kfd_user_get_current(void);
void kfd_user_put(struct kfd_user *user);
atomic64_t *kfd_user_vram(struct kfd_user *user, const struct kfd_device *dev);

static inline struct kfd_user *kfd_user_get(struct kfd_user *user)
{
	kref_get(&user->ref);
	return user;
}

#endif /* KFD_USER_H */
