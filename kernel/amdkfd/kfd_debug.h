/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_DEBUG_H
#define KFD_DEBUG_H

struct kfd_process;

int kfd_ioctl_set_trap_handler(struct kfd_process *process, void *data);
int kfd_ioctl_runtime_enable(struct kfd_process *process, void *data);

#endif /* KFD_DEBUG_H */
