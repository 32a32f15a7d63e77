/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_QUERY_H
#define KFD_QUERY_H

struct kfd_process;

int kfd_ioctl_get_version(struct kfd_process *process, void *data);
int kfd_ioctl_get_clock_counters(struct kfd_process *process, void *data);
int kfd_ioctl_get_apertures(struct kfd_process *process, void *data);
int kfd_ioctl_get_apertures_new(struct kfd_process *process, void *data);
int kfd_ioctl_get_tile_config(struct kfd_process *process, void *data);

#endif /* KFD_QUERY_H */
