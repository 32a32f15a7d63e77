// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler's clock. Linux's default counts ticks, so a task that runs between two ticks is
 * charged nothing, and one that runs across a tick is charged all of it. Tasks that hand the CPU
 * to each other many times a tick then get very uneven shares.
 */
#include <linux/sched/clock.h>
#include <os.h>

notrace unsigned long long sched_clock(void)
{
	static long long boot;
	long long now = os_nsecs();

	if (unlikely(!boot))
		boot = now;
	return now - boot;
}
