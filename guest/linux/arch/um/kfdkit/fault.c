// SPDX-License-Identifier: GPL-2.0
/*
 * Fault-around. A page fault in UML costs several context switches on the host, so each
 * fault also maps the neighbouring pages that the process is likely to touch next.
 */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/userfaultfd_k.h>

#include <asm/kfdkit.h>

#define RESTORE_BYTES	(16 * PAGE_SIZE)
#define MAX_AHEAD_PAGES	128

/* Has the host map the block around @address again. See stub-map.h and flush.c. */
static void restore_host_mappings(struct mm_struct *mm, unsigned long address)
{
	unsigned long start = ALIGN_DOWN(address, RESTORE_BYTES);
	pte_t *pte = virt_to_pte(mm, start);

	guard(spinlock)(&mm->page_table_lock);

	for (int i = 0; i < RESTORE_BYTES / PAGE_SIZE; i++) {
		if (pte_present(pte[i]))
			pte[i] = pte_mkneedsync(pte[i]);
	}
	um_tlb_mark_sync(mm, start, start + RESTORE_BYTES);
}

typedef bool page_test(struct mm_struct *mm, unsigned long address);

static bool is_present(struct mm_struct *mm, unsigned long address)
{
	pte_t *pte = virt_to_pte(mm, address);

	return pte && pte_present(*pte);
}

static bool is_untouched(struct mm_struct *mm, unsigned long address)
{
	pte_t *pte = virt_to_pte(mm, address);

	return !pte || pte_none(*pte);
}

/* In a private mapping of a file, only the process's own copies are writable. */
static bool is_copied(struct mm_struct *mm, unsigned long address)
{
	return is_present(mm, address) && pte_write(*virt_to_pte(mm, address));
}

static bool is_uncopied(struct mm_struct *mm, unsigned long address)
{
	return is_untouched(mm, address) || (is_present(mm, address) && !is_copied(mm, address));
}

/* Counts the pages in a row next to @address that pass @test. @step gives the direction. */
static long count_run(struct vm_area_struct *vma, unsigned long address, long step, long limit,
		      page_test *test)
{
	long count;

	for (count = 0; count < limit; count++) {
		address += step;
		if (address < vma->vm_start || address >= vma->vm_end || !test(vma->vm_mm, address))
			break;
	}
	return count;
}

/*
 * If @address is next to a run of pages that pass the test @done, the process is moving
 * through memory in order. So take the same fault on as many pages ahead as the run has, in
 * that direction, while they pass the test @to_do.
 *
 * A process with a fixed stride could keep hitting the first page after those, and so be
 * given all the pages in between. The limit varies by one with the address, so that no
 * stride matches it for long.
 */
static void fault_ahead(struct vm_area_struct *vma, unsigned long address, bool write,
			page_test *done, page_test *to_do)
{
	long limit = MAX_AHEAD_PAGES - hash_long(address >> PAGE_SHIFT, 1);
	long below = count_run(vma, address, -PAGE_SIZE, limit, done);
	long above = count_run(vma, address, PAGE_SIZE, limit, done);
	bool upwards = below >= above;
	long count = count_run(vma, address, upwards ? PAGE_SIZE : -PAGE_SIZE, max(below, above),
			       to_do);

	/*
	 * Fault in ascending order: pages that are physically consecutive can
	 * share one host mapping.
	 */
	address = upwards ? address + PAGE_SIZE : address - count * PAGE_SIZE;
	for (; count; count--, address += PAGE_SIZE) {
		if (handle_mm_fault(vma, address, write ? FAULT_FLAG_WRITE : 0, NULL) &
		    VM_FAULT_ERROR)
			break;
	}
}

/* The dynamic linker writes to thousands of private file pages in a row to relocate LLVM. */
static bool maps_file_privately(struct vm_area_struct *vma)
{
	return !(vma->vm_flags & (VM_MAYSHARE | VM_SPECIAL));
}

/* Called after a fault has left the page at @address present. */
void um_fault_around(struct vm_area_struct *vma, unsigned long address, bool write)
{
	mmap_assert_locked(vma->vm_mm);

	/* If the fault did not change the entry, only the host's mapping was missing. */
	if (!pte_needsync(*virt_to_pte(vma->vm_mm, address))) {
		restore_host_mappings(vma->vm_mm, address);
		return;
	}
	if (userfaultfd_armed(vma))
		return;

	address &= PAGE_MASK;
	if (vma_is_anonymous(vma))
		fault_ahead(vma, address, write, is_present, is_untouched);
	else if (write && maps_file_privately(vma))
		fault_ahead(vma, address, write, is_copied, is_uncopied);
}
