/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_MMAP_H
#define KFD_MMAP_H

#include <linux/bits.h>
#include <linux/types.h>

/* An offset for mmap() on /dev/kfd: a kind, a gpu_id, and bytes. */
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
