/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVM_VRAM_H
#define SVM_VRAM_H

#include "svm.h"

/* How many pages migrate at a time. */
#define SVM_BATCH_PAGES	512

/**
 * struct svm_victims - A run of consecutive pages that have been in VRAM longest.
 * @process: The process that migrated them in, with a reference.
 * @first: The page number of the first in that process, when it was last seen.
 * @count: How many pages there are.
 * @pfns: Their frames. No reference is held, so they may be free by now.
 */
struct svm_victims {
	struct kfd_process *process;
	unsigned long first;
	unsigned int count;
	unsigned long pfns[SVM_BATCH_PAGES];
};

int svm_vram_init(struct kfd_device *dev, vm_fault_t (*cpu_fault)(struct vm_fault *vmf));
void svm_vram_close(struct kfd_device *dev);
void svm_vram_fini(struct kfd_device *dev);
void svm_vram_grow(struct kfd_device *dev);
long svm_vram_used(struct kfd_device *dev);
long svm_vram_room(struct kfd_device *dev);
struct page *svm_vram_alloc(struct kfd_vm *vm, unsigned long page);
void svm_vram_occupy(struct page *page);
void svm_vram_vacate(struct page *page);
bool svm_vram_is_occupied(struct page *page);
u32 svm_vram_seen_at(unsigned long pfn, struct mm_struct *mm, unsigned long page);
struct kfd_device *svm_vram_device(struct page *page);
bool svm_vram_pick_victims(struct kfd_device *dev, unsigned long wanted,
			   struct svm_victims *victims);

/* The RAM that holds the contents of a page, which may be in VRAM. */
static inline struct page *svm_contents(struct page *page)
{
	return is_device_private_page(page) ? page->zone_device_data : page;
}

#endif /* SVM_VRAM_H */
