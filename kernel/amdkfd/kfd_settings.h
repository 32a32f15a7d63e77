/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_SETTINGS_H
#define KFD_SETTINGS_H

struct kfd_process;

int kfd_ioctl_set_memory_policy(struct kfd_process *process, void *data);
int kfd_ioctl_set_scratch_backing(struct kfd_process *process, void *data);
int kfd_ioctl_set_xnack_mode(struct kfd_process *process, void *data);

#endif /* KFD_SETTINGS_H */
