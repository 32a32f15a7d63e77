/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_MMAP_H
#define KFD_MMAP_H

#include <linux/bits.h>
#include <linux/types.h>

/* The fields of an offset for mmap() on /dev/kfd. The bits below them are a byte offset. */
#define KFD_MMAP_KIND		GENMASK_ULL(63, 62)
#define KFD_MMAP_GPU_ID		GENMASK_ULL(61, 46)

enum kfd_mmap_kind {
	KFD_MMAP_MMIO = 0,
	KFD_MMAP_EVENTS = 2,
	KFD_MMAP_DOORBELLS = 3,
};

static inline u64 kfd_mmap_offset(enum kfd_mmap_kind kind, u32 gpu_id)
{
	return (u64)kind << __builtin_ctzll(KFD_MMAP_KIND) |
	       (u64)gpu_id << __builtin_ctzll(KFD_MMAP_GPU_ID);
}

#endif /* KFD_MMAP_H */
