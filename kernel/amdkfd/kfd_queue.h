/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_QUEUE_H
#define KFD_QUEUE_H

#include <linux/kref.h>

#include "kfd_device.h"
#include "kfd_types.h"

#define KFD_DOORBELL_COUNT	1024

/**
 * enum kfd_hold - A reason why a queue may not run.
 * @KFD_HOLD_CLIENT: CREATE_QUEUE or UPDATE_QUEUE gave it no ring, or a percentage of zero.
 * @KFD_HOLD_NO_JOB: It runs the jobs of a render node, and none is pending. See kfd_ring.c.
 * @KFD_HOLD_EVICTED: The kernel is taking away or protecting pages of a user pointer, or
 *	shared pages on which the GPU may not fault. See kfd_evict.c.
 * @KFD_HOLD_SAVE_AREA_LOST: The process has unmapped the queue's save area. Never released.
 * @KFD_HOLD_ERROR: A queue of its VM had a memory fault or was lost, or its jobs were cancelled.
 *	Never released.
 * @KFD_HOLD_DESTROYED: The queue was destroyed. Never released.
 *
 * A queue runs only while it has no hold. Each hold has one owner, which sets and clears
 * that bit alone, so that no owner can restart a queue that another wants stopped.
 */
enum kfd_hold {
	KFD_HOLD_CLIENT		= BIT(0),
	KFD_HOLD_NO_JOB		= BIT(1),
	KFD_HOLD_EVICTED	= BIT(2),
	KFD_HOLD_SAVE_AREA_LOST	= BIT(3),
	KFD_HOLD_ERROR		= BIT(4),
	KFD_HOLD_DESTROYED	= BIT(5),
};

/**
 * enum kfd_queue_state - What a queue's holds mean for the GPU.
 * @KFD_QUEUE_ACTIVE: It has no hold, and runs.
 * @KFD_QUEUE_SUSPENDED: It is paused. Its waves are kept, in the GPU or in its save area.
 * @KFD_QUEUE_GONE: It has %KFD_HOLD_ERROR or %KFD_HOLD_DESTROYED, and its waves are dropped.
 */
enum kfd_queue_state {
	KFD_QUEUE_ACTIVE,
	KFD_QUEUE_SUSPENDED,
	KFD_QUEUE_GONE,
};

enum kfd_queue_buffer {
	KFD_BUFFER_RING,
	KFD_BUFFER_READ_POINTER,
	KFD_BUFFER_WRITE_POINTER,
	KFD_BUFFER_EOP,
	KFD_BUFFER_SAVE_AREA,
	KFD_BUFFER_COUNT,
};

/**
 * struct kfd_queue - A user-mode queue. Its GPU embeds this in a type of its own.
 * @ref: Held by the process until it destroys the queue, and by the GPU.
 * @vm: Its address space. The queue holds a reference to that process.
 * @id: Its id within the process.
 * @engine: The kind of engine that runs it.
 * @aql: A compute queue takes AQL packets, not PM4.
 * @runs_jobs: The driver created it, to run the jobs of a render node. See kfd_ring.c.
 * @doorbell: Its index in @doorbells.
 * @sdma_slot: Its bit in the GPU's sdma_slots, or -1 if it has none.
 * @doorbells: The VM's doorbells, with a reference.
 * @read_pointer: GPU address of its read pointer.
 * @write_pointer: GPU address of its write pointer.
 * @save_area: GPU address of its context-save area, or zero.
 * @shared_save_pages: The size of that area if it is shared virtual memory, or zero.
 * @metadata_bytes: The size of the metadata ring, which follows its ring in one mapping.
 * @buffers: The mappings that may not be unmapped while it exists. Under the process's lock.
 * @link: In the VM's list of queues. This and the members below change under vm_lock.
 * @ring: GPU address of its ring, or zero if it has none for now.
 * @ring_bytes: Size of the ring.
 * @ring_denied: A compute queue's ring is not executable, so fetching a packet faults.
 * @priority: 0 to 15.
 * @enabled_cus: How many compute units its CU mask enables.
 * @holds: A mask of enum kfd_hold. The @queue_holds of its process apply as well.
 */
struct kfd_queue {
	struct kref ref;
	struct kfd_vm *vm;
	u32 id;
	enum kfd_engine engine;
	bool aql;
	bool runs_jobs;
	int doorbell;
	int sdma_slot;
	struct kfd_bo *doorbells;
	u64 read_pointer;
	u64 write_pointer;
	u64 save_area;
	unsigned long shared_save_pages;
	u32 metadata_bytes;

	struct kfd_mapping *buffers[KFD_BUFFER_COUNT];

	struct list_head link;
	u64 ring;
	atomic64_t ring_bytes;
	bool ring_denied;
	u32 priority;
	u32 enabled_cus;
	unsigned int holds;
};

static inline void kfd_queue_get(struct kfd_queue *queue)
{
	kref_get(&queue->ref);
}

/* Whether the queue has a hold that ends it, so that it will never touch memory again. */
static inline bool kfd_queue_is_gone(const struct kfd_queue *queue)
{
	lockdep_assert_held(&queue->vm->process->vm_lock);

	return queue->holds & (KFD_HOLD_ERROR | KFD_HOLD_DESTROYED);
}

struct kfd_queue *kfd_queue_alloc(struct kfd_vm *vm, enum kfd_engine engine);
void kfd_queue_start(struct kfd_queue *queue);
void kfd_queue_stop(struct kfd_queue *queue);
void kfd_queue_put(struct kfd_queue *queue);
enum kfd_queue_state kfd_queue_state(struct kfd_queue *queue);
void kfd_queue_set_hold(struct kfd_queue *queue, enum kfd_hold hold, bool held);
void kfd_queues_set_hold(struct kfd_process *process, enum kfd_hold hold, bool held);
void kfd_queue_update_all(struct kfd_vm *vm);
void kfd_queue_lose_save_areas(struct kfd_process *process, unsigned long first,
			       unsigned long last);

#endif /* KFD_QUEUE_H */
