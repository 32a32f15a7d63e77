// SPDX-License-Identifier: GPL-2.0
/* A page fault costs several context switches on the host, so each serves its neighbours too. */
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

/* Counts the pages in a row next to @address that pass @test. @step gives the direction. */
static long count_run(struct vm_area_struct *vma, unsigned long address, long step, long limit,
		      bool (*test)(struct mm_struct *mm, unsigned long address))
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
 * If @address extends a run of present pages, upwards or downwards, fills as many more beyond it.
 *
 * A process that goes on in strides could hit the first page after each window, and get all the
 * pages between. So the limit varies by one with the address, and no stride keeps in step.
 */
static void fault_ahead(struct vm_area_struct *vma, unsigned long address, bool write)
{
	long limit = MAX_AHEAD_PAGES - hash_long(address >> PAGE_SHIFT, 1);
	long below = count_run(vma, address, -PAGE_SIZE, limit, is_present);
	long above = count_run(vma, address, PAGE_SIZE, limit, is_present);
	bool upwards = below >= above;
	long count = count_run(vma, address, upwards ? PAGE_SIZE : -PAGE_SIZE, max(below, above),
			       is_untouched);

	/* Pages are allocated at rising addresses, and in that order can share a host mapping. */
	address = upwards ? address + PAGE_SIZE : address - count * PAGE_SIZE;
	for (; count; count--, address += PAGE_SIZE) {
		if (handle_mm_fault(vma, address, write ? FAULT_FLAG_WRITE : 0, NULL) &
		    VM_FAULT_ERROR)
			break;
	}
}

/* Called after a fault has left the page at @address present. */
void um_fault_around(struct vm_area_struct *vma, unsigned long address, bool write)
{
	mmap_assert_locked(vma->vm_mm);

	/* If the fault did not change the entry, only the host's mapping was missing. */
	if (!pte_needsync(*virt_to_pte(vma->vm_mm, address)))
		restore_host_mappings(vma->vm_mm, address);
	else if (vma_is_anonymous(vma) && !userfaultfd_armed(vma))
		fault_ahead(vma, address & PAGE_MASK, write);
}
