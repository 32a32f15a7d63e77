// SPDX-License-Identifier: GPL-2.0
/*
 * Removes the host's mappings of pages that the guest has unmapped.
 *
 * UML notes in each page table entry that the host's mapping is out of date, and acts on the notes
 * when the process next runs. A note is lost if its table is freed and made anew before then, as
 * when mremap() moves onto a mapping. The process could then still reach the freed pages.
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

	/* This needs no note. If it removes too much, um_fault_around() brings that back. */
	unmap(&mm->context.id, start, end - start);
	um_tlb_mark_sync(mm, start, end);

	/* Act on the notes of earlier changes before a new table can hide them. */
	if (tlb->freed_tables)
		um_tlb_sync(mm);
}
