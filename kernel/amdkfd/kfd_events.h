/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_EVENTS_H
#define KFD_EVENTS_H

#include <linux/xarray.h>

struct kfd_hsa_memory_exception_data;
struct kfd_process;
struct vm_area_struct;

/**
 * struct kfd_events - The events of one process.
 * @lock: Guards every event, its waiters, and lookups in and removals from @table.
 * @table: Each struct kfd_event, by id. Changes under the process's lock.
 * @waiters: How many events its threads wait for now, all together.
 * @slots: The signal page, or NULL. Set once, under both locks.
 * @slot_count: How many slots the process can see, and so may use.
 * @page_bo: The buffer behind @slots, if the process supplied one.
 * @page_handle: Its handle, which may not be freed.
 */
struct kfd_events {
	spinlock_t lock;
	struct xarray table;
	unsigned int waiters;
	u64 *slots;
	unsigned int slot_count;
	struct kfd_bo *page_bo;
	u64 page_handle;
};

void kfd_events_init(struct kfd_events *events);
void kfd_events_release(struct kfd_process *process);
int kfd_events_mmap(struct kfd_events *events, struct vm_area_struct *vma);

int kfd_events_set(struct kfd_events *events, u32 id);
void kfd_events_interrupt(struct kfd_events *events, u32 hint);
void kfd_events_memory_fault(struct kfd_events *events,
			     const struct kfd_hsa_memory_exception_data *fault);
void kfd_events_gpu_reset(struct kfd_events *events, u32 gpu_id);

#endif /* KFD_EVENTS_H */
