/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVM_PROCESS_H
#define SVM_PROCESS_H

#include "amdkfd/kfd_svm_ops.h"

extern const struct kfd_svm_ops svm_ops;

#endif /* SVM_PROCESS_H */
