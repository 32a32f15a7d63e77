/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_SMI_H
#define KFD_SMI_H

#include <linux/kfd_ioctl.h>
#include <linux/ktime.h>

struct kfd_device;
struct kfd_process;

__printf(4, 5)
void kfd_smi_report(struct kfd_device *dev, struct kfd_process *process, enum kfd_smi_event event,
		    const char *fmt, ...);

/* kfd_smi_report() for the events whose line starts with a timestamp and the pid. */
#define kfd_smi_timed(dev, process, event, fmt, ...) do {			\
	struct kfd_process *__process = (process);				\
										\
	kfd_smi_report(dev, __process, KFD_SMI_EVENT_##event, "%llu -%d " fmt,	\
		       ktime_get_boottime_ns(), __process->pid, __VA_ARGS__);	\
} while (0)

int kfd_ioctl_smi_events(struct kfd_process *process, void *data);

#endif /* KFD_SMI_H */
