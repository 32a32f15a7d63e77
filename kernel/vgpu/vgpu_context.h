/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_CONTEXT_H
#define VGPU_CONTEXT_H

#include <linux/kref.h>
#include <linux/wait.h>

#include "vgpu_client.h"

struct kfd_vm;
struct vgpu_queue;

/**
 * struct vgpu_context - One client on one GPU, as the engine gets it.
 * @ref: One for all @holders together, and one for the context's file.
 * @client: The client. It does not change.
 * @worker_mm: The process that has attached to the file, with mmgrab(), or NULL.
 * @served: That process has accepted a queue.
 * @wake: Where it waits for a queue.
 * @holders: Counts its queues, and its VM while this is the VM's latest context.
 *	vgpu_engine_lock guards this member and those below.
 * @siblings: A ring of the VM's contexts that have not ended.
 * @offer: In the list of contexts that need a worker.
 * @pending: The queues that no worker has accepted. It holds no references,
 *	because a queue is withdrawn before its process lets go of it.
 * @accepted: The engine has accepted it, and has a file for it.
 * @ended: No queue will come, because the client has exited or no holder is left.
 */
struct vgpu_context {
	struct kref ref;
	struct vgpu_client client;
	struct mm_struct *worker_mm;
	bool served;
	wait_queue_head_t wake;
	unsigned int holders;
	struct list_head siblings;
	struct list_head offer;
	struct list_head pending;
	bool accepted;
	bool ended;
};

struct vgpu_context *vgpu_context_hold(struct kfd_vm *vm);
void vgpu_context_drop(struct vgpu_context *context);
void vgpu_context_end_all(struct kfd_vm *vm);
void vgpu_context_offer(struct vgpu_queue *queue);
void vgpu_context_withdraw(struct vgpu_queue *queue);
struct vgpu_queue *vgpu_context_take(struct vgpu_context *context);
struct vgpu_queue *vgpu_context_wait(struct vgpu_context *context);
struct vgpu_context *vgpu_context_accept(void);
void vgpu_context_return(struct vgpu_context *context);

#endif /* VGPU_CONTEXT_H */
