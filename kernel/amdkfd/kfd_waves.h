/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_WAVES_H
#define KFD_WAVES_H

struct kfd_process;

int kfd_ioctl_get_wave_state(struct kfd_process *process, void *data);

#endif /* KFD_WAVES_H */
