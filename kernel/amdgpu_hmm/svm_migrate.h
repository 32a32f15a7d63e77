/* SPDX-License-Identifier: GPL-2.0 */
/* Migration between RAM and VRAM. Without CONFIG_DEVICE_PRIVATE all pages stay in RAM. */
#ifndef SVM_MIGRATE_H
#define SVM_MIGRATE_H

#include "svm.h"

struct kfd_fault;

/* The largest block that one fault migrates, whatever the granularity: 1 GiB. */
#define SVM_MAX_FAULT_ORDER	18

#ifdef CONFIG_DEVICE_PRIVATE

int svm_migrate_add_device(struct kfd_device *dev);
void svm_migrate_remove_device(struct kfd_device *dev);
void svm_migrate_trim(struct kfd_device *dev);
u64 svm_migrate_bytes(struct kfd_device *dev);
u32 svm_locate(struct mm_struct *mm, unsigned long page);
void svm_narrow_to_location(struct kfd_fault *fault);
long svm_migrate(struct kfd_svm *svm, const struct svm_move *move);

#else

static inline int svm_migrate_add_device(struct kfd_device *dev)
{
	return 0;
}

static inline void svm_migrate_remove_device(struct kfd_device *dev)
{
}

static inline void svm_migrate_trim(struct kfd_device *dev)
{
}

static inline u64 svm_migrate_bytes(struct kfd_device *dev)
{
	return 0;
}

static inline u32 svm_locate(struct mm_struct *mm, unsigned long page)
{
	return 0;
}

static inline void svm_narrow_to_location(struct kfd_fault *fault)
{
}

static inline long svm_migrate(struct kfd_svm *svm, const struct svm_move *move)
{
	return 0;
}

#endif

#endif /* SVM_MIGRATE_H */
