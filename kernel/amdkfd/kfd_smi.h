/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_SMI_H
#define KFD_SMI_H

#include <linux/kfd_ioctl.h>
#include <linux/ktime.h>

struct kfd_device;

__printf(4, 5)
void kfd_smi_report(struct kfd_device *dev, pid_t pid, enum kfd_smi_event event,
		    const char *fmt, ...);

/* For the lines that start with the time and the process. */
#define kfd_smi_timed(dev, pid, event, fmt, ...)				\
	kfd_smi_report(dev, pid, KFD_SMI_EVENT_##event, "%llu -%d " fmt,	\
		       ktime_get_boottime_ns(), pid, __VA_ARGS__)

#endif /* KFD_SMI_H */
