/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVM_IOCTL_H
#define SVM_IOCTL_H

struct kfd_ioctl_svm_args;
struct kfd_process;

int svm_ioctl(struct kfd_process *process, struct kfd_ioctl_svm_args *args);

#endif /* SVM_IOCTL_H */
