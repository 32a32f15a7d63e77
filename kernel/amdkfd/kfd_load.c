// SPDX-License-Identifier: GPL-2.0
/*
 * Measures GPU load: the share of time in which at least one queue is awake. Time is cut into
 * periods, and the reported load is that of the last complete period. No timer runs: each call
 * accounts for the time since the previous call.
 */
#include <linux/ktime.h>

#include "kfd_load.h"

/* About an eighth of a second. */
#define KFD_LOAD_PERIOD_NS	BIT_ULL(27)

void kfd_load_init(struct kfd_load *load)
{
	spin_lock_init(&load->lock);
}

static void kfd_load_count_until(struct kfd_load *load, u64 time)
{
	if (load->awake)
		load->busy += time - load->updated;
	load->updated = time;
}

static void kfd_load_catch_up(struct kfd_load *load)
{
	u64 now = ktime_get_ns(), start = round_down(now, KFD_LOAD_PERIOD_NS);

	lockdep_assert_held(&load->lock);

	if (load->awake)
		load->total_busy += now - load->updated;
	if (load->updated + KFD_LOAD_PERIOD_NS < start) {
		load->updated = start - KFD_LOAD_PERIOD_NS;
		load->busy = 0;
	}
	if (load->updated < start) {
		kfd_load_count_until(load, start);
		load->last_busy = load->busy;
		load->busy = 0;
	}
	kfd_load_count_until(load, now);
}

/* @awake is 1 for a queue that wakes, and -1 for one that goes to sleep. */
void kfd_load_change(struct kfd_load *load, int awake)
{
	spin_lock(&load->lock);
	kfd_load_catch_up(load);
	load->awake += awake;
	spin_unlock(&load->lock);
}

unsigned int kfd_load_percent(struct kfd_load *load)
{
	u64 busy;

	spin_lock(&load->lock);
	kfd_load_catch_up(load);
	busy = load->last_busy;
	spin_unlock(&load->lock);
	return DIV_ROUND_CLOSEST_ULL(100 * busy, KFD_LOAD_PERIOD_NS);
}

u64 kfd_load_total_ns(struct kfd_load *load)
{
	u64 total;

	spin_lock(&load->lock);
	kfd_load_catch_up(load);
	total = load->total_busy;
	spin_unlock(&load->lock);
	return total;
}
