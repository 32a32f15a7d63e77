/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_RAM_H
#define KFD_RAM_H

#include <linux/types.h>

struct kfd_process;

/* These three and kfd_ram_return() never sleep. */
bool kfd_ram_may_grow(struct kfd_process *process);
void kfd_ram_add(struct kfd_process *process, s64 bytes);
bool kfd_ram_take(struct kfd_process *process, size_t bytes);

static inline void kfd_ram_return(struct kfd_process *process, size_t bytes)
{
	kfd_ram_add(process, -(s64)bytes);
}

void *kfd_ram_zalloc(struct kfd_process *process, size_t size);
void kfd_ram_free(struct kfd_process *process, const void *object, size_t size);

void kfd_warn_out_of_memory(pid_t pid);

#endif /* KFD_RAM_H */
