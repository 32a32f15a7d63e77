// SPDX-License-Identifier: GPL-2.0
/*
 * Removes the host's mappings of pages that the guest has unmapped.
 *
 * UML sets a "needs sync" bit in each page table entry whose host mapping is out of date,
 * and updates those mappings when the process next runs. The bit is lost if the page table
 * is freed and made anew before then, as when mremap() moves onto a mapping. The process
 * could then still reach the freed pages.
 */
#include <linux/mm.h>

#include <asm/kfdkit.h>
#include <asm/tlb.h>
#include <os.h>

void um_tlb_flush(struct mmu_gather *tlb)
{
	struct mm_struct *mm = tlb->mm;
	bool all = tlb->fullmm || tlb->need_flush_all;
	unsigned long start = all ? 0 : tlb->start;
	unsigned long end = all ? TASK_SIZE : tlb->end;

	/* An address space without users never runs again. */
	if (!atomic_read(&mm->mm_users) || start >= end)
		return;

	/* Unmap the whole range. um_fault_around() restores any page that is still in use. */
	unmap(&mm->context.id, start, end - start);
	um_tlb_mark_sync(mm, start, end);

	/* Sync the earlier changes now, before a new page table replaces their entries. */
	if (tlb->freed_tables)
		um_tlb_sync(mm);
}
