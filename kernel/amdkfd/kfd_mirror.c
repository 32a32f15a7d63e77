// SPDX-License-Identifier: GPL-2.0
/*
 * Mirrors a process's own pages into a GPU page table, for user pointers and for shared
 * virtual memory. Nothing is pinned. HMM takes a snapshot of the CPU's page table when the GPU
 * faults, and an MMU notifier removes the GPU's entries before the kernel moves, shares,
 * cleans or frees a page.
 *
 * mmu_interval_read_begin() waits for the invalidations that began before the fault, and later
 * ones set kfd_fault.stale. That flag replaces the usual mmu_interval_read_retry(), which
 * would also force a retry for invalidations outside the fault's pages.
 */
#include <linux/hmm.h>
#include <linux/memremap.h>
#include <linux/mm.h>

#include "kfd_mirror.h"
#include "kfd_page_table.h"
#include "kfd_refuse.h"

#define KFD_VM_DEVICE_MEMORY	(VM_IO | VM_PFNMAP | VM_MIXEDMAP)

/*
 * Returns -EFAULT unless every byte lies in a VMA that HMM can mirror. With @write, it also
 * fails as a write fault in HMM would: with -EFAULT for PROT_NONE, and -EPERM for read-only.
 */
int kfd_mirror_check(struct mm_struct *mm, unsigned long start, unsigned long end, bool write)
{
	struct vm_area_struct *vma;

	mmap_assert_locked(mm);

	for (; start < end; start = vma->vm_end) {
		vma = vma_lookup(mm, start);
		if (!vma)
			return kfd_refuse(-EFAULT, "nothing is mapped at %#lx", start);
		if (vma->vm_flags & KFD_VM_DEVICE_MEMORY)
			return kfd_refuse(-EFAULT, "%#lx is the memory of a device", start);
		if (write && !(vma->vm_flags & VM_READ))
			return kfd_refuse(-EFAULT, "%#lx is not readable", start);
		if (write && !(vma->vm_flags & VM_WRITE))
			return kfd_refuse(-EPERM, "%#lx is read-only", start);
	}
	return 0;
}

/*
 * Turns HMM's snapshot into page table entries, and sets a bit in @unwritten for each page
 * that still needs a CPU write fault.
 *
 * The GPU's stores set no dirty bit that reclaim can see, so reclaim would drop a clean file
 * page, or one under MADV_FREE, together with those stores. Each writable page therefore has
 * to be dirtied as by a CPU store. Cleaning it later invalidates our entry. Page flags cannot
 * tell which pages are safe, because MADV_FREE updates them lazily.
 */
static int kfd_mirror_convert(struct kfd_fault *fault, bool write, unsigned long *unwritten)
{
	unsigned long i;

	/*
	 * The frames of a fault that is not stale are still mapped. RCU keeps their struct
	 * pages from being freed, even if their GPU is removed.
	 */
	guard(rcu)();
	if (READ_ONCE(fault->stale))
		return -EAGAIN;

	for (i = 0; i <= fault->last - fault->first; i++) {
		struct page *page = hmm_pfn_to_page(fault->ptes[i]);
		bool writable = write && (fault->ptes[i] & HMM_PFN_WRITE);

		if (is_device_private_page(page)) {
			/* After fork(), only a CPU fault can make a VRAM page writable. */
			__assign_bit(i, unwritten,
				     fault->write && !writable && fault->first + i == fault->page);
			page = READ_ONCE(page->zone_device_data);
		} else {
			/* One dirty bit serves a whole huge page. */
			__assign_bit(i, unwritten, writable &&
				     (!i || IS_ALIGNED(page_to_pfn(page),
						       BIT(hmm_pfn_to_map_order(fault->ptes[i])))));
		}
		fault->ptes[i] = kfd_pte(page_to_pfn(page), writable);
	}
	return 0;
}

static int kfd_mirror_snapshot(struct kfd_fault *fault, const struct kfd_mirror_request *request,
			       bool write)
{
	struct hmm_range range = {
		.notifier = request->notifier,
		.notifier_seq = mmu_interval_read_begin(request->notifier),
		.start = PFN_PHYS(fault->first + request->page_offset),
		.end = PFN_PHYS(fault->last + 1 + request->page_offset),
		.hmm_pfns = fault->ptes,
		.default_flags = HMM_PFN_REQ_FAULT | (write ? HMM_PFN_REQ_WRITE : 0),
		.dev_private_owner = request->device_owner,
	};
	DECLARE_BITMAP(unwritten, KFD_FAULT_PAGES) = {};
	unsigned long i;
	int err;

	err = hmm_range_fault(&range) ?: kfd_mirror_convert(fault, write, unwritten);
	if (err)
		return err == -EBUSY ? -EAGAIN : err;

	for_each_set_bit(i, unwritten, KFD_FAULT_PAGES) {
		err = fixup_user_fault(request->notifier->mm, range.start + PFN_PHYS(i),
				       FAULT_FLAG_WRITE, NULL);
		if (err)
			return err;
	}
	return 0;
}

static int kfd_mirror_gather(struct kfd_fault *fault, const struct kfd_mirror_request *request)
{
	struct vm_area_struct *vma;
	bool write;
	int err;

	vma = vma_lookup(request->notifier->mm, (fault->page + request->page_offset) << PAGE_SHIFT);
	if (!vma || !(vma->vm_flags & VM_READ) || (vma->vm_flags & KFD_VM_DEVICE_MEMORY))
		return -EFAULT;

	write = request->writable && (vma->vm_flags & VM_WRITE);
	if (fault->write && !write)
		return -EPERM;
	write &= fault->write || request->expect_write;

	/* The VMA may start below GPU page zero. */
	kfd_fault_narrow(fault, max_t(long, PFN_DOWN(vma->vm_start) - request->page_offset, 0),
			 PFN_DOWN(vma->vm_end) - 1 - request->page_offset);
	err = kfd_mirror_snapshot(fault, request, write);
	if (!err || err == -EAGAIN)
		return err;

	/*
	 * The failure may be that of another page of the span, such as one past the end of
	 * a file. So retry with only the page that is needed.
	 */
	kfd_fault_narrow(fault, fault->page, fault->page);
	err = kfd_mirror_snapshot(fault, request, fault->write);
	if (err != -EFAULT)
		return err;

	/* HMM gives -EFAULT for a lack of memory too. A plain fault tells the two apart. */
	err = fixup_user_fault(request->notifier->mm, PFN_PHYS(fault->page + request->page_offset),
			       FAULT_FLAG_REMOTE | (fault->write ? FAULT_FLAG_WRITE : 0), NULL);
	return err ?: kfd_mirror_snapshot(fault, request, fault->write);
}

/**
 * kfd_mirror_fault() - Resolve a fault with the process's own pages.
 * @fault: The fault, whose span @request's notifier covers.
 * @request: Which CPU pages to use, and with what access.
 *
 * The caller keeps the address space alive, and does not hold its mmap_lock.
 *
 * Return: 0, -EAGAIN if the pages changed meanwhile, -ENOMEM, -EFAULT if the CPU could not
 * read there either, or -EPERM for a write to a read-only page.
 */
int kfd_mirror_fault(struct kfd_fault *fault, const struct kfd_mirror_request *request)
{
	struct mm_struct *mm = request->notifier->mm;
	int err;

	err = mmap_read_lock_killable(mm);
	if (err)
		return err;
	err = kfd_mirror_gather(fault, request);
	mmap_read_unlock(mm);

	return err ?: kfd_fault_commit(fault);
}
