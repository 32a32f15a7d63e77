// SPDX-License-Identifier: GPL-2.0
/*
 * Creates and ends a process's KFD state. That state belongs to the address space (the mm),
 * not to a file. It appears with the first open() of /dev/kfd, or with the first buffer or
 * context on a render node. It survives close(), ends at exit or exec, and holds a reference
 * to the module until then.
 *
 * Ending has two steps. When the mm dies, its notifier destroys the queues, events and memory.
 * The structure itself is freed later, when the last reference to it is dropped.
 *
 * A process can have children in the same address space, each of which belongs to a file: see
 * @parent in struct kfd_process. They end in the same two steps.
 */
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "kfd_bo.h"
#include "kfd_client_queue.h"
#include "kfd_device.h"
#include "kfd_events.h"
#include "kfd_evict.h"
#include "kfd_lifecycle.h"
#include "kfd_listing.h"
#include "kfd_memory.h"
#include "kfd_oom.h"
#include "kfd_process.h"
#include "kfd_profiler.h"
#include "kfd_ram.h"
#include "kfd_reaper.h"
#include "kfd_refuse.h"
#include "kfd_svm_ops.h"
#include "kfd_user.h"
#include "kfd_vm.h"

/* The RAM that a new process is charged for: its structure, and its files in sysfs. */
#define KFD_PROCESS_BYTES	SZ_16K

/* A secondary context's id names its directory in sysfs, and starts at 1 as in Linux. */
#define KFD_SECONDARY_IDS	XA_LIMIT(1, KFD_MAX_SECONDARY_CONTEXTS)
#define KFD_PRIVATE_IDS		XA_LIMIT(KFD_MAX_SECONDARY_CONTEXTS + 1, \
					 KFD_MAX_SECONDARY_CONTEXTS + KFD_MAX_PRIVATE_PROCESSES)

static void kfd_process_free(struct work_struct *work)
{
	struct kfd_process *process = container_of(work, struct kfd_process, free_work);
	struct kfd_vm *vm;

	kfd_oom_remove(process);
	kfd_reaper_fini(process);
	kfd_eviction_fini(&process->eviction);
	kfd_for_each_vm(vm, process)
		kfd_vm_fini(vm);
	kfd_ram_return(process, KFD_PROCESS_BYTES);
	WARN_ON_ONCE(atomic64_read(&process->ram_held));
	kfd_user_put(process->user);
	if (process->parent)
		kfd_process_put(process->parent);
	xa_destroy(&process->children);
	mmdrop(process->mm);
	kfree(process);
}

/* No ioctl of /dev/kfd runs on the process any more, but GPUs may still be accessing memory. */
static void kfd_process_release(struct kfd_process *process)
{
	struct kfd_vm *vm;

	kfd_process_unpublish(process);

	guard(mutex)(&process->lock);

	if (process->released)
		return;
	process->released = true;
	kfd_profiler_release(process);
	kfd_client_queues_destroy(process);
	kfd_events_release(process);
	kfd_memory_free_all(process);
	kfd_for_each_vm(vm, process)
		kfd_vm_release(vm);
}

/* The children's files may stay open in other processes, but their GPU work must end. */
static void kfd_process_release_children(struct kfd_process *parent)
{
	struct kfd_process *process;
	unsigned long id;

	xa_lock(&parent->children);
	xa_for_each(&parent->children, id, process) {
		kfd_process_get(process);
		xa_unlock(&parent->children);
		kfd_process_release(process);
		kfd_process_put(process);
		xa_lock(&parent->children);
	}
	xa_unlock(&parent->children);
}

/* The mm is dying, and no thread is left. */
static void kfd_process_mm_release(struct mmu_notifier *notifier, struct mm_struct *mm)
{
	struct kfd_process *process = container_of(notifier, struct kfd_process, notifier);

	kfd_process_release_children(process);
	kfd_process_table_remove(process);
	kfd_process_release(process);
	scoped_guard(mutex, &process->lock)
		kfd_svm_ops->remove_process(process);
	kfd_bo_release_mappings(mm);

	mmu_notifier_put(notifier);
	/* kfd_processes_exit() waits for this function to return. */
	module_put(THIS_MODULE);
}

static void kfd_process_notifier_free(struct mmu_notifier *notifier)
{
	kfd_process_put(container_of(notifier, struct kfd_process, notifier));
}

static const struct mmu_notifier_ops kfd_process_notifier_ops = {
	.release = kfd_process_mm_release,
	.free_notifier = kfd_process_notifier_free,
};

/* Allocates a child of @parent, or with NULL the state of the caller's address space. */
static struct kfd_process *kfd_process_alloc(struct kfd_process *parent)
{
	struct kfd_process *process = kzalloc(sizeof(*process), GFP_KERNEL_ACCOUNT);

	if (!process)
		return NULL;

	process->mm = current->mm;
	process->parent = parent ? kfd_process_get(parent) : NULL;
	process->user = parent ? kfd_user_get(parent->user) : kfd_user_get_current();
	if (!process->user) {
		kfree(process);
		return NULL;
	}

	kfd_ram_add(process, KFD_PROCESS_BYTES);
	kref_init(&process->ref);
	mmgrab(process->mm);
	process->notifier.ops = &kfd_process_notifier_ops;
	INIT_WORK(&process->free_work, kfd_process_free);
	kfd_reaper_init(process);
	process->pid = task_tgid_nr(current);
	process->own_pid = task_tgid_vnr(current);
	get_task_comm(process->name, current->group_leader);
	xa_init_flags(&process->children, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	kfd_listing_init(&process->listing);
	mutex_init(&process->lock);
	xa_init_flags(&process->memory, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	xa_init_flags(&process->queues, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	mutex_init(&process->vm_lock);
	process->userptrs = RB_ROOT_CACHED;
	kfd_eviction_init(&process->eviction);
	kfd_events_init(&process->events);
	kfd_oom_add(process);
	return process;
}

static void kfd_process_add_gpus(struct kfd_process *process)
{
	struct kfd_device *dev;

	mutex_lock(&kfd_devices_lock);
	list_for_each_entry(dev, &kfd_devices, link)
		if (kfd_device_is_visible(dev))
			kfd_vm_init(&process->vms[process->vm_count++], process, dev);
	mutex_unlock(&kfd_devices_lock);
	process->xnack = kfd_process_xnack_support(process) == KFDKIT_XNACK_BY_DEFAULT;
}

/*
 * Adds the process to the table. If several threads race to create it, mmap_lock decides which
 * one wins, and the others get -EEXIST.
 */
static int kfd_process_enter(struct kfd_process *process)
{
	struct kfd_process *other = kfd_process_find(process->mm);
	int err;

	mmap_assert_write_locked(process->mm);

	if (other) {
		kfd_process_put(other);
		return -EEXIST;
	}

	if (!process->excluded) {
		err = kfd_svm_ops->add_process(process);
		if (err)
			return err;
	}

	err = __mmu_notifier_register(&process->notifier, process->mm);
	if (err)
		return err;

	__module_get(THIS_MODULE);
	kfd_process_table_add(process);
	return 0;
}

static int kfd_process_create(bool excluded)
{
	struct kfd_process *process = kfd_process_alloc(NULL);
	int err;

	if (!process)
		return -ENOMEM;

	process->excluded = excluded;
	if (!excluded)
		kfd_process_add_gpus(process);

	/*
	 * An excluded process is an engine worker. It serves other users, so its own user's
	 * RAM must not make it fail.
	 */
	if (!excluded && !kfd_ram_may_grow(process))
		err = kfd_refuse(-ENOMEM, "RAM is too short for another client of its user");
	else
		err = mmap_write_lock_killable(process->mm);
	if (!err) {
		err = kfd_process_enter(process);
		mmap_write_unlock(process->mm);
	}
	if (err) {
		kfd_svm_ops->remove_process(process);
		kfd_process_put(process);
	}
	/* Registering a notifier fails on any pending signal, so have the system call restarted. */
	return err == -EINTR ? -ERESTARTSYS : err;
}

/* Returns a reference to the caller's process. If there is none, creates one with @excluded. */
struct kfd_process *kfd_process_get_current(bool excluded)
{
	struct kfd_process *process;
	int err;

	if (!current->mm)
		return ERR_PTR(kfd_refuse(-EINVAL, "it has no address space"));

	while (!(process = kfd_process_find(current->mm))) {
		err = kfd_process_create(excluded);
		if (err && err != -EEXIST)
			return ERR_PTR(err);
	}
	if (process->excluded != excluded) {
		kfd_process_put(process);
		return ERR_PTR(kfd_refuse(-EPERM, "a process cannot be both a client and a worker"));
	}
	return process;
}

/* Returns a reference to the caller's process, which is created if need be. */
struct kfd_process *kfd_process_open(void)
{
	struct kfd_process *process = kfd_process_get_current(false);
	int err;

	if (IS_ERR(process))
		return process;

	err = kfd_process_publish(process);
	if (err) {
		kfd_process_put(process);
		return ERR_PTR(err);
	}
	return process;
}

/*
 * Returns the caller's VM on a GPU, with a reference to its process. The process is created if
 * need be, but appears in sysfs only once it has opened /dev/kfd.
 */
struct kfd_vm *kfd_process_current_vm(struct kfd_device *dev)
{
	struct kfd_process *process = kfd_process_get_current(false);
	struct kfd_vm *vm;

	if (IS_ERR(process))
		return ERR_CAST(process);

	kfd_for_each_vm(vm, process)
		if (vm->dev == dev)
			return vm;
	kfd_process_put(process);
	return ERR_PTR(kfd_refuse(-ENODEV, "the GPU came after the process's first call"));
}

/* Gives a new child one of @ids, or drops it. Returns -EBUSY if none is free. */
static int kfd_process_adopt(struct kfd_process *child, struct xa_limit ids)
{
	int err = xa_alloc(&child->parent->children, &child->child_id, child, ids, GFP_KERNEL);

	if (err)
		kfd_process_put(child);
	return err;
}

/* Returns a child of the caller's process, whose only VM is an empty one on @dev. */
struct kfd_process *kfd_process_create_private(struct kfd_device *dev)
{
	struct kfd_vm *vm = kfd_process_current_vm(dev);
	struct kfd_process *process;
	int err;

	if (IS_ERR(vm))
		return ERR_CAST(vm);

	process = kfd_process_alloc(vm->process);
	kfd_process_put(vm->process);
	if (!process)
		return ERR_PTR(-ENOMEM);

	process->is_private = true;
	kfd_vm_init(&process->vms[process->vm_count++], process, dev);
	err = kfd_process_adopt(process, KFD_PRIVATE_IDS);
	if (err == -EBUSY)
		err = kfd_refuse(-ENOSPC, "its render nodes have %d address spaces",
				 KFD_MAX_PRIVATE_PROCESSES);
	return err ? ERR_PTR(err) : process;
}

/* Returns a secondary context of the caller's process, with an empty VM on each of its GPUs. */
struct kfd_process *kfd_process_create_secondary(struct kfd_process *parent)
{
	struct kfd_process *process;
	struct kfd_vm *vm;
	int err;

	if (!kfd_ram_may_grow(parent))
		return ERR_PTR(kfd_refuse(-ENOMEM, "RAM is too short for another context"));
	process = kfd_process_alloc(parent);
	if (!process)
		return ERR_PTR(-ENOMEM);

	kfd_for_each_vm(vm, parent)
		if (kfd_device_is_visible(vm->dev))
			kfd_vm_init(&process->vms[process->vm_count++], process, vm->dev);
	process->xnack = kfd_process_xnack_support(process) == KFDKIT_XNACK_BY_DEFAULT;
	err = kfd_process_adopt(process, KFD_SECONDARY_IDS);
	if (err == -EBUSY)
		err = kfd_refuse(-ENOSPC, "it has %d secondary contexts", KFD_MAX_SECONDARY_CONTEXTS);
	if (err)
		return ERR_PTR(err);

	err = kfd_context_publish(process);
	if (err) {
		kfd_process_end_child(process);
		return ERR_PTR(err);
	}
	return process;
}

/* Ends a child, and drops the reference that its creation returned. */
void kfd_process_end_child(struct kfd_process *process)
{
	kfd_process_release(process);
	xa_erase(&process->parent->children, process->child_id);
	kfd_process_put(process);
}

/**
 * kfd_process_exclude_current() - Keep the caller's address space from ever being a client.
 *
 * The virtual GPU maps clients' memory into the engine's workers, and calls this for each
 * worker. If a worker were a client too, invalidating those mappings from one MMU notifier
 * would recurse into another.
 *
 * Return: 0, -EPERM if it is a client already, -ENOMEM or -ERESTARTSYS.
 */
int kfd_process_exclude_current(void)
{
	struct kfd_process *process = kfd_process_get_current(true);

	if (IS_ERR(process))
		return PTR_ERR(process);
	kfd_process_put(process);
	return 0;
}

int kfd_processes_init(struct kobject *parent)
{
	int err;

	err = kfd_process_wq_init();
	if (err)
		return err;

	err = kfd_listings_init(parent);
	if (err)
		goto err_workqueue;

	err = kfd_oom_init();
	if (err)
		goto err_listings;
	return 0;

err_listings:
	kfd_listings_exit();
err_workqueue:
	kfd_process_wq_exit();
	return err;
}

void kfd_processes_exit(void)
{
	kfd_oom_exit();
	mmu_notifier_synchronize();
	kfd_process_wq_exit();
	kfd_listings_exit();
}
