/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_PROCESS_H
#define KFD_PROCESS_H

#include "kfd_types.h"

/* Each child of a process can make the engine start workers, so their number is limited. */
#define KFD_MAX_SECONDARY_CONTEXTS	64
#define KFD_MAX_PRIVATE_PROCESSES	16

int kfd_process_wq_init(void);
void kfd_process_wq_exit(void);

void kfd_process_table_add(struct kfd_process *process);
void kfd_process_table_remove(struct kfd_process *process);
struct kfd_process *kfd_process_find(struct mm_struct *mm);
void kfd_process_put(struct kfd_process *process);
struct kfd_vm *kfd_process_vm(struct kfd_process *process, u32 gpu_id);
enum kfdkit_xnack kfd_process_xnack_support(const struct kfd_process *process);
bool kfd_process_lacks_svm(const struct kfd_process *process);
bool kfd_process_lacks_ipc(const struct kfd_process *process);

static inline struct kfd_process *kfd_process_get(struct kfd_process *process)
{
	kref_get(&process->ref);
	return process;
}

/* The process that is charged for @process: itself, or its parent if it is a child. */
static inline struct kfd_process *kfd_process_client(struct kfd_process *process)
{
	return process->parent ?: process;
}

#endif /* KFD_PROCESS_H */
