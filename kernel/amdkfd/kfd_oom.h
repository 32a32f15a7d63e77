/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_OOM_H
#define KFD_OOM_H

struct kfd_process;

int kfd_oom_init(void);
void kfd_oom_exit(void);
void kfd_oom_add(struct kfd_process *process);
void kfd_oom_remove(struct kfd_process *process);

#endif /* KFD_OOM_H */
