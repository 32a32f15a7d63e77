/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_RING_H
#define KFD_RING_H

#include "kfd_types.h"

/* Linux's SDMA rings take this many command buffers in one job. */
#define KFD_JOB_MAX_BUFFERS	192

/**
 * struct kfd_job - Buffers of SDMA packets that run one after another.
 * @link: In the ring's list.
 * @finished: How many of the buffers have run.
 * @count: How many buffers there are.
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
