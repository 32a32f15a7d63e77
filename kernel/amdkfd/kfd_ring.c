// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the SDMA jobs that are submitted through a render node, in order.
 *
 * The driver creates a queue of its own in the file's VM. Each command buffer of a job becomes
 * that queue's ring in turn, and the GPU reports when it has reached the end. While there is
 * no buffer to run, the queue has KFD_HOLD_NO_JOB.
 *
 * An error stops the queue like any other, and cancels all jobs. The next job
 * gets a new queue.
 */
#include <linux/kfd_ioctl.h>
#include <linux/slab.h>

#include "kfd_device.h"
#include "kfd_queue.h"
#include "kfd_refuse.h"
#include "kfd_ring.h"

/* After this long, Linux resets a GPU whose SDMA job has not finished. */
#define KFD_JOB_TIMEOUT	(10 * HZ)

void kfd_ring_init(struct kfd_vm *vm)
{
	INIT_LIST_HEAD(&vm->ring.jobs);
	init_waitqueue_head(&vm->ring.wake);
}

static void kfd_ring_retire(struct kfd_ring *ring, struct kfd_job *job)
{
	list_del(&job->link);
	kfree(job);
	WRITE_ONCE(ring->progress.finished, ring->progress.finished + 1);
	wake_up(&ring->wake);
}

/* Cancels all jobs and counts a reset, because the caller is about to stop the ring's queue. */
void kfd_ring_reset(struct kfd_vm *vm)
{
	struct kfd_ring *ring = &vm->ring;
	struct kfd_job *job, *next;

	lockdep_assert_held(&vm->process->vm_lock);

	if (!ring->queue || kfd_queue_is_gone(ring->queue))
		return;

	ring->progress.resets++;
	if (list_empty(&ring->jobs))
		return;

	ring->progress.first_cancelled = ring->progress.finished + 1;
	ring->progress.last_cancelled = ring->progress.submitted;
	list_for_each_entry_safe(job, next, &ring->jobs, link)
		kfd_ring_retire(ring, job);
}

/* Cancels the jobs, and destroys the queue. */
void kfd_ring_release(struct kfd_vm *vm)
{
	struct kfd_queue *queue = vm->ring.queue;

	lockdep_assert_held(&vm->process->lock);

	if (!queue)
		return;

	scoped_guard(mutex, &vm->process->vm_lock) {
		kfd_ring_reset(vm);
		kfd_queue_stop(queue);
		vm->ring.queue = NULL;
	}
	kfd_queue_put(queue);
}

struct kfd_ring_progress kfd_ring_progress(struct kfd_vm *vm)
{
	guard(mutex)(&vm->process->vm_lock);
	return vm->ring.progress;
}

/* Makes @to continue the job numbers of @from. Returns -EBUSY if @from has unfinished jobs. */
int kfd_ring_continue(struct kfd_vm *to, struct kfd_vm *from)
{
	struct kfd_ring_progress progress = kfd_ring_progress(from);

	if (progress.finished != progress.submitted)
		return kfd_refuse(-EBUSY, "the render node has unfinished jobs");

	guard(mutex)(&to->process->vm_lock);
	to->ring.progress = progress;
	return 0;
}

static void kfd_ring_show_next_buffer(struct kfd_vm *vm)
{
	struct kfd_job *job = list_first_entry_or_null(&vm->ring.jobs, struct kfd_job, link);
	struct kfd_queue *queue = vm->ring.queue;

	lockdep_assert_held(&vm->process->vm_lock);

	queue->ring = job ? job->buffers[job->finished].address : 0;
	atomic64_set(&queue->ring_bytes, job ? job->buffers[job->finished].bytes : 0);
	kfd_queue_set_hold(queue, KFD_HOLD_NO_JOB, !job);
}

/* The GPU has run the queue's current buffer, so start the next. -EINVAL if there was none. */
int kfd_ring_finish_buffer(struct kfd_queue *queue)
{
	struct kfd_vm *vm = queue->vm;
	struct kfd_job *job;

	guard(mutex)(&vm->process->vm_lock);

	if (kfd_queue_is_gone(queue))
		return -ENODEV;
	if (queue != vm->ring.queue || list_empty(&vm->ring.jobs))
		return kfd_refuse(-EINVAL, "the queue was given no buffer");

	job = list_first_entry(&vm->ring.jobs, struct kfd_job, link);
	if (++job->finished == job->count)
		kfd_ring_retire(&vm->ring, job);
	kfd_ring_show_next_buffer(vm);
	return 0;
}

/* Creates the ring's queue, unless there is one that no error has stopped. */
static int kfd_ring_start(struct kfd_vm *vm)
{
	struct kfd_queue *queue = vm->ring.queue;

	scoped_guard(mutex, &vm->process->vm_lock)
		if (queue && !kfd_queue_is_gone(queue))
			return 0;

	kfd_ring_release(vm);
	queue = kfd_queue_alloc(vm, KFD_ENGINE_SDMA);
	if (IS_ERR(queue))
		return PTR_ERR(queue);

	queue->runs_jobs = true;
	/* Nobody rings this doorbell. Use the last, which no queue of a client ever gets. */
	queue->doorbell = KFD_DOORBELL_COUNT - 1;
	queue->holds = KFD_HOLD_NO_JOB;
	queue->priority = KFD_MAX_QUEUE_PRIORITY / 2;

	guard(mutex)(&vm->process->vm_lock);
	vm->ring.queue = queue;
	kfd_queue_start(queue);
	return 0;
}

/**
 * kfd_ring_submit() - Run a job after those that were submitted before.
 * @vm: The address space, whose process is locked.
 * @job: The job. The ring frees it, unless this fails.
 * @resets: The ring's count of resets when the submitter's context was created.
 *
 * Return: The job's number, -ECANCELED if there was another reset, -ENOSPC or -ENOMEM.
 */
s64 kfd_ring_submit(struct kfd_vm *vm, struct kfd_job *job, u32 resets)
{
	struct kfd_ring *ring = &vm->ring;
	int err;

	lockdep_assert_held(&vm->process->lock);

	err = kfd_ring_start(vm);
	if (err)
		return err;

	guard(mutex)(&vm->process->vm_lock);

	if (ring->progress.resets != resets || kfd_queue_is_gone(ring->queue))
		return kfd_refuse(-ECANCELED, "the context was lost in a reset");

	list_add_tail(&job->link, &ring->jobs);
	if (list_is_singular(&ring->jobs))
		kfd_ring_show_next_buffer(vm);
	return ++ring->progress.submitted;
}

static bool kfd_ring_has_finished(struct kfd_vm *vm, u64 number)
{
	return READ_ONCE(vm->ring.progress.finished) >= number;
}

/**
 * kfd_ring_wait() - Wait for a job, with no lock held.
 * @vm: The address space.
 * @number: The job.
 * @timeout: In jiffies.
 *
 * Return: 0 if the job has run or was cancelled, -ETIME or -ERESTARTSYS.
 */
int kfd_ring_wait(struct kfd_vm *vm, u64 number, long timeout)
{
	long left;

	left = wait_event_interruptible_timeout(vm->ring.wake, kfd_ring_has_finished(vm, number),
						timeout);
	return left > 0 ? 0 : left ?: -ETIME;
}

/*
 * Waits for the jobs submitted so far, with no lock held. Callers do this before they unmap a
 * buffer, because a program may unmap it as soon as it has submitted the last job that uses
 * it. After the timeout the caller goes ahead, and a job that still needs the buffer faults.
 */
void kfd_ring_drain(struct kfd_vm *vm)
{
	u64 number = kfd_ring_progress(vm).submitted;

	wait_event_killable_timeout(vm->ring.wake, kfd_ring_has_finished(vm, number),
				    KFD_JOB_TIMEOUT);
}
