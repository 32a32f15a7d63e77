/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_OOM_H
#define KFD_OOM_H

#include <linux/types.h>

struct kfd_process;

/**
 * struct kfd_oom_entry - What the OOM notifier knows of a process. Under kfd_oom_lock.
 * @link: In the list of all processes, for as long as the process's structure lives.
 * @victim: The OOM killer has chosen the process.
 * @written_off: Its RAM did not come back in time, so nobody waits for it any more.
 */
struct kfd_oom_entry {
	struct list_head link;
	bool victim;
	bool written_off;
};

int kfd_oom_init(void);
void kfd_oom_exit(void);
void kfd_oom_add(struct kfd_process *process);
void kfd_oom_remove(struct kfd_process *process);

#endif /* KFD_OOM_H */
