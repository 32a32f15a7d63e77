/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_PROFILER_H
#define KFD_PROFILER_H

struct kfd_process;

int kfd_ioctl_profiler(struct kfd_process *process, void *data);
void kfd_profiler_release(struct kfd_process *process);

#endif /* KFD_PROFILER_H */
