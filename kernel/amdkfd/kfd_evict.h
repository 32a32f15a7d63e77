/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_EVICT_H
#define KFD_EVICT_H

#include <linux/kfd_ioctl.h>
#include <linux/types.h>

struct kfd_eviction;
struct kfd_process;

/**
 * struct kfd_write_watch - CPU addresses that have to be writable for queues to run.
 * @link: In kfd_eviction.watches while the addresses may be read-only. Otherwise empty.
 * @start: The first address.
 * @end: The address after the last.
 */
struct kfd_write_watch {
	struct list_head link;
	unsigned long start;
	unsigned long end;
};

void kfd_eviction_init(struct kfd_eviction *eviction);
void kfd_eviction_fini(struct kfd_eviction *eviction);
void kfd_evict(struct kfd_process *process, enum KFD_QUEUE_EVICTION_TRIGGERS trigger);
void kfd_evict_until_writable(struct kfd_process *process, struct kfd_write_watch *watch);

#endif /* KFD_EVICT_H */
