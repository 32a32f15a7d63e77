/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_LIFECYCLE_H
#define KFD_LIFECYCLE_H

#include <linux/types.h>

struct kfd_device;
struct kfd_process;
struct kobject;

int kfd_processes_init(struct kobject *parent);
void kfd_processes_exit(void);

struct kfd_process *kfd_process_open(void);
struct kfd_process *kfd_process_get_current(bool excluded);
struct kfd_vm *kfd_process_current_vm(struct kfd_device *dev);
struct kfd_process *kfd_process_create_private(struct kfd_device *dev);
struct kfd_process *kfd_process_create_secondary(struct kfd_process *parent);
void kfd_process_end_child(struct kfd_process *process);
int kfd_process_exclude_current(void);

#endif /* KFD_LIFECYCLE_H */
