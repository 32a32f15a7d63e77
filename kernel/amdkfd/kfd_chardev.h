/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_CHARDEV_H
#define KFD_CHARDEV_H

int kfd_chardev_init(void);
void kfd_chardev_exit(void);

#endif /* KFD_CHARDEV_H */
