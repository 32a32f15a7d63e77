/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_ATOMICS_SYSFS_H
#define KFD_ATOMICS_SYSFS_H

int kfd_atomics_sysfs_init(void);
void kfd_atomics_sysfs_exit(void);

#endif /* KFD_ATOMICS_SYSFS_H */
