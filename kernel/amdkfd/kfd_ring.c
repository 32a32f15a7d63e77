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
 *
 * Linux requires every fence to signal in finite time, because other drivers may wait for it
 * uninterruptibly. So while a fence that has left the driver is unsignalled, a job that runs for
 * too long is an error. Otherwise a job may take any time, as under slow emulation it must.
 */
#include <linux/kfd_ioctl.h>

#include "compat/compat.h"
#include "kfd_device.h"
#include "kfd_job.h"
#include "kfd_queue.h"
#include "kfd_refuse.h"
#include "kfd_ring.h"

/* After this long, Linux resets a GPU whose SDMA job has not finished. */
#define KFD_JOB_TIMEOUT	(10 * HZ)

static void kfd_ring_stop_awaiting(struct kfd_ring *ring)
{
	if (ring->awaited)
		dma_fence_remove_callback(ring->awaited, &ring->callback);
	ring->awaited = NULL;
}

static void kfd_ring_retire(struct kfd_ring *ring, struct kfd_job *job, int error)
{
	kfd_ring_stop_awaiting(ring);
	list_del(&job->link);
	kfd_job_finish(job, error);
	kfd_job_put(job);
	WRITE_ONCE(ring->progress.finished, ring->progress.finished + 1);
	wake_up(&ring->wake);
}

/* Stops the ring's queue, counts a reset and cancels all jobs. */
void kfd_ring_reset(struct kfd_vm *vm)
{
	struct kfd_ring *ring = &vm->ring;
	struct kfd_job *job, *next;

	lockdep_assert_held(&vm->process->vm_lock);

	if (!ring->queue || kfd_queue_is_gone(ring->queue))
		return;

	/* A fence that has signalled promises that its job no longer touches any memory. */
	kfd_queue_set_hold(ring->queue, KFD_HOLD_ERROR, true);
	ring->progress.resets++;
	if (list_empty(&ring->jobs))
		return;

	ring->progress.first_cancelled = ring->progress.finished + 1;
	ring->progress.last_cancelled = ring->progress.submitted;
	list_for_each_entry_safe(job, next, &ring->jobs, link)
		kfd_ring_retire(ring, job, -ECANCELED);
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

static void kfd_ring_dependency_signalled(struct dma_fence *fence, struct dma_fence_cb *callback)
{
	mod_delayed_work(system_dfl_wq, &container_of(callback, struct kfd_ring, callback)->work, 0);
}

/* Returns whether the first job has to wait for a fence. If so, the ring's work will run later. */
static bool kfd_ring_await_dependency(struct kfd_ring *ring, struct kfd_job *job)
{
	kfd_ring_stop_awaiting(ring);
	while (job->dependency_count) {
		struct dma_fence *fence = job->dependencies[job->dependency_count - 1];

		if (!dma_fence_add_callback(fence, &ring->callback, kfd_ring_dependency_signalled)) {
			ring->awaited = fence;
			return true;
		}
		dma_fence_put(fence);
		job->dependency_count--;
	}
	return false;
}

static bool kfd_ring_has_deadline(const struct kfd_ring *ring)
{
	return !ring->awaited && ring->last_shared > ring->progress.finished;
}

static void kfd_ring_watch_deadline(struct kfd_ring *ring)
{
	if (kfd_ring_has_deadline(ring))
		mod_delayed_work(system_dfl_wq, &ring->work, max((long)(ring->deadline - jiffies), 0L));
}

static void kfd_ring_show_next_buffer(struct kfd_vm *vm)
{
	struct kfd_ring *ring = &vm->ring;
	struct kfd_job *job = list_first_entry_or_null(&ring->jobs, struct kfd_job, link);
	struct kfd_queue *queue = ring->queue;

	lockdep_assert_held(&vm->process->vm_lock);

	if (job && kfd_ring_await_dependency(ring, job))
		job = NULL;
	if (job && !job->finished) {
		ring->deadline = jiffies + KFD_JOB_TIMEOUT;
		kfd_ring_watch_deadline(ring);
	}

	queue->ring = job ? job->buffers[job->finished].address : 0;
	atomic64_set(&queue->ring_bytes, job ? job->buffers[job->finished].bytes : 0);
	kfd_queue_set_hold(queue, KFD_HOLD_NO_JOB, !job);
}

static void kfd_ring_work(struct work_struct *work)
{
	struct kfd_vm *vm = container_of(work, struct kfd_vm, ring.work.work);
	struct kfd_ring *ring = &vm->ring;

	guard(mutex)(&vm->process->vm_lock);

	if (ring->awaited) {
		kfd_ring_show_next_buffer(vm);
	} else if (kfd_ring_has_deadline(ring) && time_after_eq(jiffies, ring->deadline)) {
		dev_info_ratelimited(vm->dev->drm.dev, "a job of process %d has timed out\n",
				     vm->process->pid);
		kfd_ring_reset(vm);
	} else {
		kfd_ring_watch_deadline(ring);
	}
}

void kfd_ring_init(struct kfd_vm *vm)
{
	INIT_LIST_HEAD(&vm->ring.jobs);
	init_waitqueue_head(&vm->ring.wake);
	INIT_DELAYED_WORK(&vm->ring.work, kfd_ring_work);
	vm->ring.timeline = dma_fence_context_alloc(1);
}

void kfd_ring_fini(struct kfd_vm *vm)
{
	cancel_delayed_work_sync(&vm->ring.work);
}

/* The GPU has run the queue's current buffer, so start the next. -EINVAL if there was none. */
int kfd_ring_finish_buffer(struct kfd_queue *queue)
{
	struct kfd_vm *vm = queue->vm;
	struct kfd_job *job;

	guard(mutex)(&vm->process->vm_lock);

	if (kfd_queue_is_gone(queue))
		return -ENODEV;
	if (queue != vm->ring.queue || !queue->ring)
		return kfd_refuse(-EINVAL, "the queue was given no buffer");

	job = list_first_entry(&vm->ring.jobs, struct kfd_job, link);
	if (++job->finished == job->count)
		kfd_ring_retire(&vm->ring, job, 0);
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
 * @job: The job. The ring takes a reference.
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

	job->fence.context = ring->timeline;
	job->fence.seqno = ++ring->progress.submitted;
	dma_fence_get(&job->fence);
	list_add_tail(&job->link, &ring->jobs);
	if (list_is_singular(&ring->jobs))
		kfd_ring_show_next_buffer(vm);
	return ring->progress.submitted;
}

/*
 * Returns a reference to a fence for the job, which may be given to user space. The job and those
 * before it have a time limit from now on.
 */
struct dma_fence *kfd_ring_share_fence(struct kfd_vm *vm, u64 number)
{
	struct kfd_ring *ring = &vm->ring;
	struct kfd_job *job;

	guard(mutex)(&vm->process->vm_lock);

	list_for_each_entry(job, &ring->jobs, link) {
		if (job->fence.seqno == number) {
			ring->last_shared = max(ring->last_shared, number);
			kfd_ring_watch_deadline(ring);
			return dma_fence_get(&job->fence);
		}
	}
	return dma_fence_get_stub();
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
