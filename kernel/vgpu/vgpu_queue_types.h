/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_QUEUE_TYPES_H
#define VGPU_QUEUE_TYPES_H

#include <linux/wait.h>

#include <kfdkit/vgpu_engine.h>

#include "amdkfd/kfd_queue.h"

struct vgpu_context;

/**
 * struct vgpu_ring_fault - A page fault that a client took to ring a doorbell.
 * @happened: There was one.
 * @value: What the doorbell held then. While it still does, the store may be yet to come.
 * @time: When it happened, in jiffies.
 */
struct vgpu_ring_fault {
	bool happened;
	u64 value;
	unsigned long time;
};

/**
 * struct vgpu_queue - A queue, as the engine gets it.
 * @base: The core's queue.
 * @context: Its context. The queue counts among the context's holders.
 * @pending: In its context's list, until a worker accepts it.
 * @engine_mm: The worker that accepted it, with mmgrab(), or NULL.
 * @wake: Here the worker waits for the doorbell or for @status to change, and a client
 *	waits for the queue to be unloaded.
 * @awake_since: When the worker last woke from that wait, in nanoseconds, or zero while
 *	it sleeps.
 * @ring_fault: The latest fault on its doorbell that woke the worker. Under the doorbells' lock.
 * @status: The page that the worker watches. This and the rest change under vm_lock.
 * @windows: Each window that has page table entries.
 * @wave_state_waiters: How many of the client's threads are in GET_QUEUE_WAVE_STATE.
 * @loaded: The worker has the queue's state.
 * @saved: The state of an unloaded queue. NULL while it is loaded, or if it has never run.
 * @report: What the worker last said that the queue is doing, or NULL.
 */
struct vgpu_queue {
	struct kfd_queue base;
	struct vgpu_context *context;
	struct list_head pending;
	struct mm_struct *engine_mm;
	wait_queue_head_t wake;
	atomic64_t awake_since;
	struct vgpu_ring_fault ring_fault;
	struct vgpu_queue_status *status;
	struct list_head windows;
	unsigned int wave_state_waiters;
	bool loaded;
	struct vgpu_queue_saved *saved;
	struct vgpu_queue_report *report;
};

static inline struct vgpu_queue *to_vgpu_queue(struct kfd_queue *queue)
{
	return container_of(queue, struct vgpu_queue, base);
}

/* Makes the worker read the queue's settings again. The caller holds vm_lock. */
static inline void vgpu_queue_raise_generation(struct vgpu_queue *queue)
{
	/* Pairs with the engine's acquire: a new generation comes with its state. */
	smp_store_release(&queue->status->generation, queue->status->generation + 1);
	wake_up_interruptible(&queue->wake);
}

#endif /* VGPU_QUEUE_TYPES_H */
