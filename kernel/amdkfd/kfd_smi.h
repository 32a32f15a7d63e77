/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_SMI_H
#define KFD_SMI_H

#include <linux/kfd_ioctl.h>

struct kfd_device;

__printf(4, 5)
void kfd_smi_report(struct kfd_device *dev, pid_t pid, enum kfd_smi_event event,
		    const char *fmt, ...);

#endif /* KFD_SMI_H */
