/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_IOCTLS_H
#define KFD_IOCTLS_H

struct file;

long kfd_ioctl(struct file *file, unsigned int cmd, unsigned long arg);

#endif /* KFD_IOCTLS_H */
