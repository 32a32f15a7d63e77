/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_RING_H
#define KFD_RING_H

#include <linux/list.h>
#include <linux/wait.h>

struct kfd_queue;
struct kfd_vm;

/* As many as Linux's SDMA rings take in one job. */
#define KFD_JOB_MAX_BUFFERS	192

/**
 * struct kfd_job - Buffers of SDMA packets that run one after another.
 * @link: In the ring's list.
 * @finished: How many of the buffers have run.
 * @count: How many there are.
 * @buffers: The GPU address and the size in bytes of each. Neither is zero.
 */
struct kfd_job {
	struct list_head link;
	unsigned int finished;
	unsigned int count;
	struct {
		u64 address;
		u32 bytes;
	} buffers[];
};

/**
 * struct kfd_ring_progress - How far a ring's jobs have come. They are numbered from 1.
 * @submitted: The number of the latest job.
 * @finished: That of the latest one that has run or was cancelled.
 * @first_cancelled: The first of the jobs that were last cancelled, or zero.
 * @last_cancelled: The last of them.
 * @resets: How many times the ring's queue was stopped by an error.
 */
struct kfd_ring_progress {
	u64 submitted;
	u64 finished;
	u64 first_cancelled;
	u64 last_cancelled;
	u32 resets;
};

/**
 * struct kfd_ring - The jobs of one GPU address space. All under the process's vm_lock.
 * @queue: Runs them, or is NULL before the first. Changes under the process's lock too.
 * @jobs: Those that have not finished, the oldest first.
 * @progress: Their numbers.
 * @wake: Where to wait for @progress.
 */
struct kfd_ring {
	struct kfd_queue *queue;
	struct list_head jobs;
	struct kfd_ring_progress progress;
	wait_queue_head_t wake;
};

void kfd_ring_init(struct kfd_vm *vm);
void kfd_ring_release(struct kfd_vm *vm);
int kfd_ring_continue(struct kfd_vm *to, struct kfd_vm *from);

struct kfd_ring_progress kfd_ring_progress(struct kfd_vm *vm);
s64 kfd_ring_submit(struct kfd_vm *vm, struct kfd_job *job, u32 resets);
int kfd_ring_wait(struct kfd_vm *vm, u64 number, long timeout);
void kfd_ring_drain(struct kfd_vm *vm);

int kfd_ring_finish_buffer(struct kfd_queue *queue);
void kfd_ring_reset(struct kfd_vm *vm);

#endif /* KFD_RING_H */
