/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVM_REPORT_H
#define SVM_REPORT_H

#include "svm.h"

struct kfd_fault;

u32 svm_location_id(const struct kfd_process *process, u8 location);
void svm_report_fault(const struct kfd_fault *fault);
void svm_report_fault_done(const struct kfd_fault *fault, bool migrated, int result);
void svm_report_move(struct kfd_svm *svm, const struct svm_move *move, u32 from);
void svm_report_move_done(struct kfd_svm *svm, const struct svm_move *move, u32 from,
			  unsigned long moved);
void svm_report_unmap(struct kfd_vm *vm, unsigned long first, unsigned long last,
		      enum mmu_notifier_event event);

#endif /* SVM_REPORT_H */
