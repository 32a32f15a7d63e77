/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_REAPER_H
#define KFD_REAPER_H

#include <linux/mmu_notifier.h>

struct kfd_process;

void kfd_reaper_init(struct kfd_process *process);
void kfd_reaper_fini(struct kfd_process *process);
bool kfd_reaper_invalidate(struct kfd_process *process, unsigned long first, unsigned long last,
			   unsigned long tags, struct mmu_interval_notifier *notifier,
			   unsigned long sequence);

#endif /* KFD_REAPER_H */
