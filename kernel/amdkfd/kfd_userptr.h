/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_USERPTR_H
#define KFD_USERPTR_H

#include <linux/types.h>

struct kfd_fault;
struct kfd_process;
struct kfd_userptr;

struct kfd_userptr *kfd_userptr_create(struct kfd_process *process, u64 cpu_address,
				       u64 gpu_address, u64 size, bool doubled);
void kfd_userptr_get(struct kfd_userptr *userptr);
void kfd_userptr_put(struct kfd_userptr *userptr);
u64 kfd_userptr_cpu_address(const struct kfd_userptr *userptr, u64 gpu_address);
int kfd_userptr_fault(struct kfd_userptr *userptr, struct kfd_fault *fault, bool writable);

#endif /* KFD_USERPTR_H */
