// SPDX-License-Identifier: GPL-2.0
/*
 * What all queues have in common, whether a client created them (kfd_client_queue.c) or the
 * driver did (kfd_ring.c): their lifetime, and the holds that decide whether they run.
 */
#include <linux/sizes.h>

#include "kfd_bo.h"
#include "kfd_device.h"
#include "kfd_process.h"
#include "kfd_queue.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"
#include "kfd_registers.h"
#include "kfd_user.h"

/*
 * The limit on one user's queues, on all GPUs together. Each queue is a thread of the engine,
 * which the user's RLIMIT_NPROC does not count.
 */
#define KFD_MAX_USER_QUEUES	2048
/* The RAM that is charged for a queue: its status page, its sysfs files and its engine thread. */
#define KFD_QUEUE_BYTES		SZ_64K

static int kfd_queue_charge(struct kfd_process *process)
{
	if (!atomic_add_unless(&process->user->queues, 1, KFD_MAX_USER_QUEUES))
		return kfd_refuse(-ENOSPC, "its user has %d queues", KFD_MAX_USER_QUEUES);
	if (kfd_ram_take(process, KFD_QUEUE_BYTES))
		return 0;

	atomic_dec(&process->user->queues);
	return -ENOMEM;
}

static void kfd_queue_uncharge(struct kfd_process *process)
{
	kfd_ram_return(process, KFD_QUEUE_BYTES);
	atomic_dec(&process->user->queues);
}

static void kfd_queue_free(struct kref *ref)
{
	struct kfd_queue *queue = container_of(ref, struct kfd_queue, ref);
	struct kfd_bo *doorbells = queue->doorbells;
	struct kfd_vm *vm = queue->vm;

	vm->dev->ops->free_queue(queue);
	kfd_bo_put(doorbells);
	kfd_queue_uncharge(vm->process);
	kfd_process_put(vm->process);
}

void kfd_queue_put(struct kfd_queue *queue)
{
	kref_put(&queue->ref, kfd_queue_free);
}

enum kfd_queue_state kfd_queue_state(struct kfd_queue *queue)
{
	lockdep_assert_held(&queue->vm->process->vm_lock);

	if (kfd_queue_is_gone(queue))
		return KFD_QUEUE_GONE;
	if (queue->holds || queue->vm->process->queue_holds)
		return KFD_QUEUE_SUSPENDED;
	return KFD_QUEUE_ACTIVE;
}

/**
 * kfd_queue_set_hold() - Set or release one hold of a queue that was started.
 * @queue: The queue.
 * @hold: The hold that the caller owns. All others stay as they are.
 * @held: Whether to set it.
 *
 * The GPU is told even if the hold does not change, so it also picks up any setting of the
 * queue that the caller has just changed.
 */
void kfd_queue_set_hold(struct kfd_queue *queue, enum kfd_hold hold, bool held)
{
	lockdep_assert_held(&queue->vm->process->vm_lock);

	queue->holds = held ? queue->holds | hold : queue->holds & ~hold;
	queue->vm->dev->ops->update_queue(queue);
}

/* Tells the GPU of a change that concerns every queue of the VM. */
void kfd_queue_update_all(struct kfd_vm *vm)
{
	struct kfd_queue *queue;

	lockdep_assert_held(&vm->process->vm_lock);

	list_for_each_entry(queue, &vm->queues, link)
		vm->dev->ops->update_queue(queue);
}

/**
 * kfd_queues_set_hold() - Set or release one hold of all queues of a process.
 * @process: The process. The hold also applies to queues that it creates later.
 * @hold: The hold that the caller owns. It must be one that only suspends a queue.
 * @held: Whether to set it.
 */
void kfd_queues_set_hold(struct kfd_process *process, enum kfd_hold hold, bool held)
{
	struct kfd_vm *vm;

	lockdep_assert_held(&process->vm_lock);

	process->queue_holds = held ? process->queue_holds | hold : process->queue_holds & ~hold;
	kfd_for_each_vm(vm, process)
		kfd_queue_update_all(vm);
}

/*
 * The process has unmapped these SVM pages, so suspend each queue whose save area was in them.
 * Unmapping a buffer that a queue uses can be refused, but munmap() cannot.
 */
void kfd_queue_lose_save_areas(struct kfd_process *process, unsigned long first,
			       unsigned long last)
{
	struct kfd_queue *queue;
	struct kfd_vm *vm;

	lockdep_assert_held(&process->vm_lock);

	kfd_for_each_vm(vm, process) {
		list_for_each_entry(queue, &vm->queues, link) {
			unsigned long start = PFN_DOWN(queue->save_area);

			if (!queue->shared_save_pages || last < start ||
			    first >= start + queue->shared_save_pages)
				continue;
			kfd_queue_set_hold(queue, KFD_HOLD_SAVE_AREA_LOST, true);
		}
	}
}

/* Returns a queue that has no ring and no doorbell, and does not run yet. */
struct kfd_queue *kfd_queue_alloc(struct kfd_vm *vm, enum kfd_engine engine)
{
	struct kfd_bo *doorbells = kfd_vm_doorbells(vm);
	struct kfd_queue *queue;
	int err;

	err = PTR_ERR_OR_ZERO(doorbells) ?: kfd_queue_charge(vm->process);
	if (err)
		return ERR_PTR(err);
	queue = vm->dev->ops->alloc_queue(vm);
	if (!queue) {
		kfd_queue_uncharge(vm->process);
		return ERR_PTR(-ENOMEM);
	}

	kref_init(&queue->ref);
	kfd_process_get(vm->process);
	queue->vm = vm;
	queue->engine = engine;
	queue->sdma_slot = -1;
	queue->doorbells = kfd_bo_get(doorbells);
	queue->enabled_cus = vm->dev->info.compute_units;
	return queue;
}

void kfd_queue_start(struct kfd_queue *queue)
{
	lockdep_assert_held(&queue->vm->process->vm_lock);

	list_add_tail(&queue->link, &queue->vm->queues);
	queue->vm->dev->ops->start_queue(queue);
}

/* Undoes kfd_queue_start(). The queue touches no memory afterwards. */
void kfd_queue_stop(struct kfd_queue *queue)
{
	struct kfd_vm *vm = queue->vm;

	lockdep_assert_held(&vm->process->vm_lock);

	if (vm->gws_queue == queue)
		vm->gws_queue = NULL;
	kfd_queue_set_hold(queue, KFD_HOLD_DESTROYED, true);
	list_del(&queue->link);
}
