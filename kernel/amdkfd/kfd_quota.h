/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_QUOTA_H
#define KFD_QUOTA_H

#include "kfd_types.h"

u64 kfd_gtt_size(void);
u64 kfd_gtt_used(void);
u64 kfd_quota_left(struct kfd_vm *vm, enum kfd_domain domain);
bool kfd_quota_take(struct kfd_vm *vm, enum kfd_domain domain, u64 bytes);
void kfd_quota_return(struct kfd_vm *vm, enum kfd_domain domain, u64 bytes);
bool kfd_quota_take_resident(struct kfd_process *process, u64 bytes);
void kfd_quota_return_resident(struct kfd_process *process, u64 bytes);

#endif /* KFD_QUOTA_H */
