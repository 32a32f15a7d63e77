/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_SMI_H
#define KFD_SMI_H

#include <linux/ktime.h>

#include <kfdkit/kfd_ext.h>

struct kfd_device;
struct kfd_process;
struct kfd_vm;

__printf(4, 5)
void kfd_smi_report(struct kfd_device *dev, struct kfd_process *process, unsigned int event,
		    const char *fmt, ...);

/* kfd_smi_report() for the events whose line starts with a timestamp and the pid. */
#define kfd_smi_timed(dev, process, event, fmt, ...) do {			\
	struct kfd_process *__process = (process);				\
										\
	kfd_smi_report(dev, __process, KFD_SMI_EVENT_##event, "%llu -%d " fmt,	\
		       ktime_get_boottime_ns(), __process->own_pid, __VA_ARGS__); \
} while (0)

void kfd_smi_report_process(struct kfd_vm *vm, unsigned int event);

int kfd_ioctl_smi_events(struct kfd_process *process, void *data);

#endif /* KFD_SMI_H */
