/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_RING_H
#define KFD_RING_H

#include "kfd_types.h"

struct kfd_job;

void kfd_ring_init(struct kfd_vm *vm);
void kfd_ring_release(struct kfd_vm *vm);
void kfd_ring_fini(struct kfd_vm *vm);
int kfd_ring_continue(struct kfd_vm *to, struct kfd_vm *from);

struct kfd_ring_progress kfd_ring_progress(struct kfd_vm *vm);
s64 kfd_ring_submit(struct kfd_vm *vm, struct kfd_job *job, u32 resets);
struct dma_fence *kfd_ring_share_fence(struct kfd_vm *vm, u64 number);
int kfd_ring_wait(struct kfd_vm *vm, u64 number, long timeout);
void kfd_ring_drain(struct kfd_vm *vm);

int kfd_ring_finish_buffer(struct kfd_queue *queue);
void kfd_ring_reset(struct kfd_vm *vm);

#endif /* KFD_RING_H */
