/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_MIRROR_H
#define KFD_MIRROR_H

#include <linux/mmu_notifier.h>

struct kfd_fault;

/**
 * struct kfd_mirror_request - How to show the process's own pages to a GPU.
 * @notifier: Covers the pages, and invalidates their entries.
 * @page_offset: CPU page number minus GPU page number.
 * @writable: The GPU may write where the CPU may.
 * @expect_write: Make the pages writable even for a read, to save a second fault.
 * @device_owner: Device-private pages of this owner are used where they are.
 *	Their zone_device_data must be the RAM page that has the contents.
 */
struct kfd_mirror_request {
	struct mmu_interval_notifier *notifier;
	long page_offset;
	bool writable;
	bool expect_write;
	void *device_owner;
};

int kfd_mirror_fault(struct kfd_fault *fault, const struct kfd_mirror_request *request);
int kfd_mirror_check(struct mm_struct *mm, unsigned long start, unsigned long end, bool write);

#endif /* KFD_MIRROR_H */
