/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_CLIENT_QUEUE_H
#define KFD_CLIENT_QUEUE_H

#include "kfd_device.h"

struct kfd_process;

#define KFD_ANY_SDMA_ENGINE	(-1)

/**
 * struct kfd_queue_desc - What a client asks of a new queue. Addresses are the GPU's.
 * @engine: The kind of engine that is to run it.
 * @sdma_engine: Which engine of that kind, counting from zero, or %KFD_ANY_SDMA_ENGINE.
 * @aql: A compute queue takes AQL packets, not PM4.
 * @suspended: It starts with %KFD_HOLD_CLIENT.
 * @priority: 0 to 15.
 * @ring: The ring buffer.
 * @ring_bytes: The size of @ring: a power of two.
 * @metadata_bytes: The size of the metadata ring that follows @ring, or zero.
 * @read_pointer: Where the GPU stores how far it has read the ring.
 * @write_pointer: Where the client stores how far it has filled the ring.
 * @eop: The end-of-pipe buffer of a compute queue, or zero.
 * @eop_bytes: The size of @eop.
 * @save_area: Where a compute queue's waves are saved when it is preempted.
 * @save_area_bytes: The size of @save_area, without the debugger's part at its end.
 * @control_stack_bytes: How much of @save_area is the control stack.
 */
struct kfd_queue_desc {
	enum kfd_engine engine;
	int sdma_engine;
	bool aql;
	bool suspended;
	u32 priority;
	u64 ring;
	u32 ring_bytes;
	u32 metadata_bytes;
	u64 read_pointer;
	u64 write_pointer;
	u64 eop;
	u64 eop_bytes;
	u64 save_area;
	u32 save_area_bytes;
	u32 control_stack_bytes;
};

struct kfd_queue *kfd_client_queue_create(struct kfd_vm *vm, const struct kfd_queue_desc *desc);
void kfd_client_queues_destroy(struct kfd_process *process);

int kfd_ioctl_create_queue(struct kfd_process *process, void *data);
int kfd_ioctl_destroy_queue(struct kfd_process *process, void *data);
int kfd_ioctl_update_queue(struct kfd_process *process, void *data);
int kfd_ioctl_set_cu_mask(struct kfd_process *process, void *data);
int kfd_ioctl_alloc_queue_gws(struct kfd_process *process, void *data);

#endif /* KFD_CLIENT_QUEUE_H */
