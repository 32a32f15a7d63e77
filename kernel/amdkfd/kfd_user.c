// SPDX-License-Identifier: GPL-2.0
/*
 * Per-user accounting. A limit on each process means little, because fork() makes more
 * processes. So every resource that clients compete for is also counted by user.
 *
 * A process counts for the real user that it had when it became a client.
 */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include <drm/drm_file.h>

#include "kfd_device.h"
#include "kfd_user.h"

/* Guards the table. Takes no other lock. */
static DEFINE_MUTEX(kfd_users_lock);
static DEFINE_HASHTABLE(kfd_users, 6);

/*
 * A rootless container gives its owner thousands of further uids. So every uid in a user
 * namespace counts as the owner of the outermost enclosing namespace that root did not create.
 */
static kuid_t kfd_responsible_uid(void)
{
	const struct user_namespace *ns;
	kuid_t uid = current_uid();

	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

/* Returns a reference to the caller's user, or NULL if there is no memory. */
struct kfd_user *kfd_user_get_current(void)
{
	struct kfd_user *user, *first __free(kfree) = kzalloc(sizeof(*first), GFP_KERNEL_ACCOUNT);
	kuid_t uid = kfd_responsible_uid();

	if (!first)
		return NULL;

	guard(mutex)(&kfd_users_lock);

	hash_for_each_possible(kfd_users, user, hash, __kuid_val(uid))
		if (uid_eq(user->uid, uid))
			return kfd_user_get(user);

	kref_init(&first->ref);
	first->uid = uid;
	xa_init_flags(&first->vram_promised, XA_FLAGS_ACCOUNT);
	hash_add(kfd_users, &first->hash, __kuid_val(uid));
	return no_free_ptr(first);
}

static void kfd_user_free(struct kref *ref)
{
	struct kfd_user *user = container_of(ref, struct kfd_user, ref);
	unsigned long minor;
	atomic64_t *count;

	hash_del(&user->hash);
	xa_for_each(&user->vram_promised, minor, count)
		kfree(count);
	xa_destroy(&user->vram_promised);
	kfree(user);
}

void kfd_user_put(struct kfd_user *user)
{
	guard(mutex)(&kfd_users_lock);
	kref_put(&user->ref, kfd_user_free);
}

/*
 * Returns the counter of how much of a GPU's VRAM is promised to the user, or NULL if it
 * cannot be allocated. The key is the render node's minor. A GPU keeps that minor until its
 * last buffer is freed, so the next GPU to get the minor finds the counter at zero.
 */
atomic64_t *kfd_user_vram(struct kfd_user *user, const struct kfd_device *dev)
{
	unsigned long minor = dev->drm.render->index;
	atomic64_t *count = xa_load(&user->vram_promised, minor);

	if (count)
		return count;

	count = kzalloc(sizeof(*count), GFP_KERNEL_ACCOUNT);
	if (count && xa_insert(&user->vram_promised, minor, count, GFP_KERNEL))
		kfree(count);
	return xa_load(&user->vram_promised, minor);
}
