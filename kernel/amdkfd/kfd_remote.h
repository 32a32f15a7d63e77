/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_REMOTE_H
#define KFD_REMOTE_H

#include <linux/types.h>

struct mm_struct;

int kfd_remote_copy(struct mm_struct *mm, u64 address, void *data, size_t size, bool write);
bool kfd_remote_peek(struct mm_struct *mm, u64 address, u64 *word);

#endif /* KFD_REMOTE_H */
