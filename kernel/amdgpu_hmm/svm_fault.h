/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVM_FAULT_H
#define SVM_FAULT_H

struct kfd_fault;

int svm_fault(struct kfd_fault *fault);

#endif /* SVM_FAULT_H */
