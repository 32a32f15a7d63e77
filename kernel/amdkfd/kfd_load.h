/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_LOAD_H
#define KFD_LOAD_H

#include <linux/spinlock.h>

/**
 * struct kfd_load - How busy a GPU is, or one kind of its engines with the queues of one process.
 * @lock: Guards the rest. Innermost.
 * @awake: How many of its queues are awake.
 * @updated: The time up to which @busy counts, in nanoseconds.
 * @busy: For how long any queue was awake in the period that contains @updated.
 * @last_busy: For how long any queue was awake in the complete period before that.
 * @total_busy: For how long any queue was ever awake, up to @updated.
 */
struct kfd_load {
	spinlock_t lock;
	unsigned int awake;
	u64 updated;
	u64 busy;
	u64 last_busy;
	u64 total_busy;
};

void kfd_load_init(struct kfd_load *load);
void kfd_load_change(struct kfd_load *load, int awake);
unsigned int kfd_load_percent(struct kfd_load *load);
u64 kfd_load_total_ns(struct kfd_load *load);

#endif /* KFD_LOAD_H */
