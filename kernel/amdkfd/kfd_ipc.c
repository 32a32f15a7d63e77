// SPDX-License-Identifier: GPL-2.0
/*
 * IPC names, by which one process finds a buffer of another. A name is 128 random bits, and
 * knowing it is the permission. It lasts as long as its buffer, but holds no reference.
 */
#include <linux/hashtable.h>
#include <linux/random.h>
#include <linux/slab.h>

#include <drm/drm_gem.h>

#include "kfd_ipc.h"

struct kfd_ipc_name {
	struct hlist_node hash;
	u32 name[KFD_IPC_NAME_WORDS];
	u32 flags;	/* opaque bits that the exporter passes to importers */
	struct drm_gem_object *gem;
};

/* Guards the table and every buffer's name. Takes no other lock. */
static DEFINE_MUTEX(kfd_ipc_lock);
static DEFINE_HASHTABLE(kfd_ipc_names, 10);

/**
 * kfd_ipc_publish() - Give a buffer a name, unless it has one already.
 * @gem: The buffer.
 * @slot: Where the buffer keeps its name. It passes that to kfd_ipc_forget() when it is freed.
 * @flags: Opaque bits for importers. Only those of the first call are kept.
 * @out: Receives the name.
 *
 * Return: 0 or -ENOMEM.
 */
int kfd_ipc_publish(struct drm_gem_object *gem, struct kfd_ipc_name **slot, u32 flags,
		    u32 out[KFD_IPC_NAME_WORDS])
{
	struct kfd_ipc_name *name __free(kfree) = kzalloc(sizeof(*name), GFP_KERNEL_ACCOUNT);

	if (!name)
		return -ENOMEM;
	get_random_bytes(name->name, sizeof(name->name));
	name->flags = flags;
	name->gem = gem;

	guard(mutex)(&kfd_ipc_lock);
	if (!*slot) {
		hash_add(kfd_ipc_names, &name->hash, name->name[0]);
		*slot = no_free_ptr(name);
	}
	memcpy(out, (*slot)->name, sizeof((*slot)->name));
	return 0;
}

/* Frees the name of a buffer whose last reference is gone. @name may be NULL. */
void kfd_ipc_forget(struct kfd_ipc_name *name)
{
	if (!name)
		return;

	scoped_guard(mutex, &kfd_ipc_lock)
		hash_del(&name->hash);
	kfree(name);
}

/* Compares in constant time, so that timing does not reveal how much of a guess was right. */
static bool kfd_ipc_name_is(const u32 *name, const u32 *guess)
{
	u32 difference = 0;
	unsigned int i;

	for (i = 0; i < KFD_IPC_NAME_WORDS; i++) {
		difference |= name[i] ^ guess[i];
		OPTIMIZER_HIDE_VAR(difference);
	}
	return !difference;
}

/* Returns a reference to the buffer of that name and sets @flags, or returns NULL. */
struct drm_gem_object *kfd_ipc_find(const u32 wanted[KFD_IPC_NAME_WORDS], u32 *flags)
{
	struct kfd_ipc_name *name;

	guard(mutex)(&kfd_ipc_lock);

	hash_for_each_possible(kfd_ipc_names, name, hash, wanted[0]) {
		if (kfd_ipc_name_is(name->name, wanted) && kref_get_unless_zero(&name->gem->refcount)) {
			*flags = name->flags;
			return name->gem;
		}
	}
	return NULL;
}
