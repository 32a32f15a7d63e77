/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_CHARDEV_H
#define KFD_CHARDEV_H

struct kfd_svm_ops;

int kfd_chardev_init(const struct kfd_svm_ops *svm_ops);
void kfd_chardev_exit(void);
int kfd_chardev_add_alias(void);
void kfd_chardev_remove_alias(void);

#endif /* KFD_CHARDEV_H */
