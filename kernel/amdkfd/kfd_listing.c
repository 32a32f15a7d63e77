// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/class/kfd/kfd/proc/PID, where rocm-smi and kfdctl find each process. Each of
 * its secondary contexts has a directory of the same form inside that one.
 *
 * An address space can outlive its pid: after exec, or in a task that shares it. The next
 * process with that pid, its namesake, then removes the old directory. That takes only the old
 * listing's lock. It must not take the old kfd_process.lock, which a client can hold for ever.
 */
#include <linux/pid.h>
#include <linux/sched.h>

#include "kfd_device.h"
#include "kfd_listing.h"
#include "kfd_process.h"
#include "kfd_queue.h"
#include "kfd_sysfs.h"

static struct kobject *kfd_proc_dir;
/* Each process that has a directory, by the pid that names it. Holds no references. */
static DEFINE_XARRAY(kfd_published);

void kfd_listing_init(struct kfd_listing *listing)
{
	mutex_init(&listing->lock);
	INIT_LIST_HEAD(&listing->contexts);
	INIT_LIST_HEAD(&listing->link);
	xa_init_flags(&listing->queues, XA_FLAGS_ACCOUNT);
}

static struct mutex *kfd_listing_lock(struct kfd_process *process)
{
	return &kfd_process_client(process)->listing.lock;
}

static void kfd_listing_clear(struct kfd_process *process)
{
	struct kfd_listing *listing = &process->listing;
	struct kfd_process *context, *next;
	struct kfd_dir *dir;
	unsigned long id;

	lockdep_assert_held(kfd_listing_lock(process));

	list_for_each_entry_safe(context, next, &listing->contexts, listing.link)
		kfd_listing_clear(context);
	list_del_init(&listing->link);

	xa_for_each(&listing->queues, id, dir)
		kfd_dir_remove(dir);
	xa_destroy(&listing->queues);
	kfd_dir_remove(listing->dir);
	listing->dir = NULL;
	listing->queues_dir = NULL;
	/*
	 * Do this last: a namesake has to find this process, and wait for its
	 * lock, until the directory's name is free.
	 */
	xa_cmpxchg(&kfd_published, listing->pid, process, NULL, 0);
}

static int kfd_listing_fill(struct kfd_process *process, struct kobject *parent, const char *name)
{
	struct kfd_listing *listing = &process->listing;
	struct kfd_vm *vm;

	listing->dir = kfd_dir_create(parent, name);
	listing->queues_dir = kfd_dir_add(listing->dir, NULL, "queues");
	/* In current Linux a process has no PASID of its own, but tools still need the file. */
	kfd_dir_add_text(listing->dir, "pasid", "0\n");

	kfd_for_each_vm(vm, process) {
		u32 gpu_id = vm->dev->gpu_id;
		struct kfd_dir *counters = kfd_dir_add(listing->dir, NULL, "counters_%u", gpu_id);
		struct kfd_dir *stats = kfd_dir_add(listing->dir, NULL, "stats_%u", gpu_id);

		kfd_dir_add_counter(listing->dir, &vm->vram_bytes, "vram_%u", gpu_id);
		kfd_dir_add_counter(listing->dir, &vm->sdma_us, "sdma_%u", gpu_id);
		kfd_dir_add_counter(counters, &vm->fault_count, "faults");
		kfd_dir_add_counter(counters, &vm->pages_in, "page_in");
		kfd_dir_add_counter(counters, &vm->pages_out, "page_out");
		kfd_dir_add_counter(stats, &process->eviction.past_ms, "evicted_ms");
	}
	return kfd_dir_error(listing->dir);
}

/* The caller has @pid now, so remove the directory of any other process listed under it. */
static int kfd_unpublish_namesake(struct kfd_process *process, pid_t pid)
{
	struct kfd_process *namesake;
	int err;

	xa_lock(&kfd_published);
	namesake = xa_load(&kfd_published, pid);
	namesake = namesake && namesake != process ? kfd_process_get(namesake) : NULL;
	xa_unlock(&kfd_published);
	if (!namesake)
		return 0;

	err = mutex_lock_killable(&namesake->listing.lock);
	if (!err) {
		if (namesake->listing.pid == pid)
			kfd_listing_clear(namesake);
		mutex_unlock(&namesake->listing.lock);
	}
	kfd_process_put(namesake);
	return err;
}

/* Lists the caller's process under the caller's pid, unless it is listed already. */
int kfd_process_publish(struct kfd_process *process)
{
	struct kfd_listing *listing = &process->listing;
	pid_t pid = task_tgid_nr(current);
	char name[16];
	int err;

	err = kfd_unpublish_namesake(process, pid) ?: mutex_lock_killable(&listing->lock);
	if (err)
		return err;

	if (!listing->dir) {
		listing->pid = pid;
		snprintf(name, sizeof(name), "%d", pid);
		err = xa_insert(&kfd_published, pid, process, GFP_KERNEL) ?:
		      kfd_listing_fill(process, kfd_proc_dir, name);
		if (err)
			kfd_listing_clear(process);
	}
	mutex_unlock(&listing->lock);
	return err;
}

/* Lists a secondary context, if its parent is listed. kfd_process_unpublish() undoes a failure. */
int kfd_context_publish(struct kfd_process *context)
{
	struct kfd_listing *outer = &context->parent->listing;
	char name[24];

	guard(mutex)(&outer->lock);

	if (!outer->dir)
		return 0;

	list_add(&context->listing.link, &outer->contexts);
	snprintf(name, sizeof(name), "context_%u", context->child_id);
	return kfd_listing_fill(context, kfd_dir_kobject(outer->dir), name);
}

void kfd_process_unpublish(struct kfd_process *process)
{
	guard(mutex)(kfd_listing_lock(process));
	kfd_listing_clear(process);
}

int kfd_queue_publish(struct kfd_queue *queue)
{
	/* The number that Linux shows in "type" for each kind of queue. */
	static const unsigned int types[KFD_ENGINE_COUNT] = {
		[KFD_ENGINE_COMPUTE] = 0,
		[KFD_ENGINE_SDMA] = 1,
		[KFD_ENGINE_XGMI_SDMA] = 4,
	};
	struct kfd_listing *listing = &queue->vm->process->listing;
	struct kfd_dir *dir;
	char name[16];
	int err;

	guard(mutex)(kfd_listing_lock(queue->vm->process));

	if (!listing->dir)
		return 0;

	snprintf(name, sizeof(name), "%u", queue->id);
	dir = kfd_dir_create(kfd_dir_kobject(listing->queues_dir), name);
	kfd_dir_add_text(dir, "gpuid", "%u\n", queue->vm->dev->gpu_id);
	kfd_dir_add_text(dir, "type", "%u\n", types[queue->engine]);
	kfd_dir_add_counter(dir, &queue->ring_bytes, "size");
	err = kfd_dir_error(dir) ?: xa_insert(&listing->queues, queue->id, dir, GFP_KERNEL);
	if (err)
		kfd_dir_remove(dir);
	return err;
}

void kfd_queue_unpublish(struct kfd_queue *queue)
{
	struct kfd_listing *listing = &queue->vm->process->listing;

	guard(mutex)(kfd_listing_lock(queue->vm->process));
	kfd_dir_remove(xa_erase(&listing->queues, queue->id));
}

int kfd_listings_init(struct kobject *parent)
{
	kfd_proc_dir = kobject_create_and_add("proc", parent);
	return kfd_proc_dir ? 0 : -ENOMEM;
}

void kfd_listings_exit(void)
{
	kobject_put(kfd_proc_dir);
}
