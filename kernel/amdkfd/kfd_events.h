/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_EVENTS_H
#define KFD_EVENTS_H

#include <linux/types.h>

struct kfd_events;
struct kfd_hsa_memory_exception_data;
struct kfd_process;
struct vm_area_struct;

void kfd_events_init(struct kfd_events *events);
void kfd_events_release(struct kfd_process *process);
int kfd_events_mmap(struct kfd_events *events, struct vm_area_struct *vma);

int kfd_events_set(struct kfd_events *events, u32 id);
void kfd_events_interrupt(struct kfd_events *events, u32 hint);
void kfd_events_memory_fault(struct kfd_events *events,
			     const struct kfd_hsa_memory_exception_data *fault);
void kfd_events_gpu_reset(struct kfd_events *events, u32 gpu_id);

int kfd_ioctl_create_event(struct kfd_process *process, void *data);
int kfd_ioctl_destroy_event(struct kfd_process *process, void *data);
int kfd_ioctl_set_event(struct kfd_process *process, void *data);
int kfd_ioctl_reset_event(struct kfd_process *process, void *data);
int kfd_ioctl_wait_events(struct kfd_process *process, void *data);

#endif /* KFD_EVENTS_H */
