/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_INSPECT_H
#define VGPU_INSPECT_H

#include "vgpu_queue_types.h"

struct seq_file;

void vgpu_inspect_show(struct kfd_queue *base, struct seq_file *out);
int vgpu_inspect_ioctl_report(struct vgpu_queue *queue, void __user *user);
int vgpu_inspect_ioctl_allocation(struct vgpu_queue *queue, void __user *user);

#endif /* VGPU_INSPECT_H */
