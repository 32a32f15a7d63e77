// SPDX-License-Identifier: GPL-2.0
/*
 * A VM's page table: an XArray from GPU page number to page frame number and flags.
 *
 * It is only a cache of the VM's mappings and of shared virtual memory. A GPU fault fills
 * it, and anything may empty it at any time. An entry holds no reference to its page, so
 * whoever frees or moves a page invalidates the entry first.
 *
 * A fault gathers its pages with no lock held. An invalidation that overlaps the fault in
 * that time marks it stale, and kfd_fault_commit() then stores nothing.
 */
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/xarray.h>

#include "kfd_device.h"
#include "kfd_page_table.h"
#include "kfd_ram.h"
#include "kfd_types.h"

/* The RAM that is charged for a leaf of the page table, with its share of the inner nodes. */
#define KFD_LEAF_BYTES		SZ_1K
/* While RAM is short, a page table with this many leaves is emptied before it gets another. */
#define KFD_MIN_LEAVES		256

void kfd_page_table_init(struct kfd_vm *vm)
{
	xa_init_flags(&vm->ptes, XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&vm->faults);
}

void kfd_page_table_fini(struct kfd_vm *vm)
{
	xa_destroy(&vm->ptes);
	kfd_ram_return(vm->process, vm->leaves * KFD_LEAF_BYTES);
}

/*
 * Copies the entries of pages @first to @last to @ptes, with zero for a missing one. A caller
 * that keeps them after it drops vm_lock must forget them in kfd_device_ops.invalidate.
 */
void kfd_vm_translate(struct kfd_vm *vm, unsigned long first, unsigned long last,
		      unsigned long *ptes)
{
	XA_STATE(xas, &vm->ptes, first);
	unsigned long page;

	lockdep_assert_held(&vm->process->vm_lock);

	xas_lock(&xas);
	for (page = first; page <= last; page++) {
		void *entry = xas_next(&xas);

		*ptes++ = xa_is_value(entry) ? xa_to_value(entry) : 0;
	}
	xas_unlock(&xas);
}

static bool kfd_vm_has_leaf(struct kfd_vm *vm, unsigned long page)
{
	unsigned long first = ALIGN_DOWN(page, KFD_FAULT_PAGES);

	return xa_find(&vm->ptes, &first, page | (KFD_FAULT_PAGES - 1), XA_PRESENT);
}

static void kfd_vm_count_leaves(struct kfd_vm *vm, long change)
{
	lockdep_assert_held(&vm->process->vm_lock);

	vm->leaves += change;
	kfd_ram_add(vm->process, change * KFD_LEAF_BYTES);
}

/* Marks each fault as stale that overlaps the pages and has all of @tags. Never sleeps. */
void kfd_vm_cancel_faults(struct kfd_vm *vm, unsigned long first, unsigned long last,
			  unsigned long tags)
{
	struct kfd_fault *fault;

	lockdep_assert_held(&vm->process->vm_lock);

	list_for_each_entry(fault, &vm->faults, link)
		if (first <= (fault->page | (KFD_FAULT_PAGES - 1)) &&
		    last >= ALIGN_DOWN(fault->page, KFD_FAULT_PAGES) &&
		    (fault->tags & tags) == tags)
			WRITE_ONCE(fault->stale, true);
}

/*
 * Removes the entries from @first to @last that have all of @tags, and makes the GPU forget
 * them. Returns the union of their KFD_PTE_* bits, which is zero if there were none.
 */
unsigned long kfd_vm_invalidate_tagged(struct kfd_vm *vm, unsigned long first, unsigned long last,
				       unsigned long tags)
{
	unsigned long lowest = ULONG_MAX, highest = 0, bits = 0, emptied = 0;
	XA_STATE(xas, &vm->ptes, first);
	void *entry;

	kfd_vm_cancel_faults(vm, first, last, tags);

	xas_lock(&xas);
	xas_for_each(&xas, entry, last) {
		unsigned long page = xas.xa_index;

		if (xa_is_value(entry) && (xa_to_value(entry) & tags) == tags) {
			if (bits && (page ^ highest) >= KFD_FAULT_PAGES)
				emptied += !kfd_vm_has_leaf(vm, highest);
			xas_store(&xas, NULL);
			bits |= xa_to_value(entry);
			lowest = min(lowest, page);
			highest = page;
		}
		if (need_resched()) {
			/* If the store has freed the leaf, xas_pause() would skip into the next. */
			xas_set(&xas, page + 1);
			cond_resched_lock(&vm->ptes.xa_lock);
		}
	}
	xas_unlock(&xas);

	if (!bits)
		return 0;

	kfd_vm_count_leaves(vm, -(emptied + !kfd_vm_has_leaf(vm, highest)));
	vm->dev->ops->invalidate(vm, lowest, highest);
	return bits & (BIT(KFD_PTE_SHIFT) - 1);
}

static int kfd_fault_store(const struct kfd_fault *fault)
{
	XA_STATE(xas, &fault->vm->ptes, fault->first);
	struct kfd_vm *vm = fault->vm;
	unsigned long page;
	bool had_leaf;

	guard(mutex)(&vm->process->vm_lock);

	if (fault->stale)
		return -EAGAIN;

	/* One buffer can be mapped a million times, so nothing else bounds the page table. */
	had_leaf = kfd_vm_has_leaf(vm, fault->first);
	if (!had_leaf && vm->leaves >= KFD_MIN_LEAVES && !kfd_ram_may_grow(vm->process))
		kfd_vm_invalidate(vm, 0, ULONG_MAX);

	xas_lock(&xas);
	for (page = fault->first; page <= fault->last && !xas_error(&xas); page++) {
		unsigned long pte = fault->ptes[page - fault->first];
		void *old = xas_next(&xas);

		if (pte && !(xa_is_value(old) && kfd_pte_allows(xa_to_value(old), true)))
			xas_store(&xas, xa_mk_value(pte | fault->tags));
	}
	xas_unlock(&xas);

	if (!had_leaf && kfd_vm_has_leaf(vm, fault->first))
		kfd_vm_count_leaves(vm, 1);
	return xas_error(&xas) ? -EAGAIN : 0;
}

/**
 * kfd_fault_commit() - Store the entries that a fault has gathered in the page table.
 * @fault: The fault, with its entries filled in. Zero ones are skipped.
 *
 * Return: 0, -EAGAIN if the pages may have changed, or -ENOMEM.
 */
int kfd_fault_commit(struct kfd_fault *fault)
{
	struct kfd_vm *vm = fault->vm;
	int err;

	/* Allocate outside vm_lock. The span lies in one leaf, so one reservation is enough. */
	BUILD_BUG_ON(KFD_FAULT_PAGES > XA_CHUNK_SIZE);
	err = xa_reserve(&vm->ptes, fault->last, GFP_KERNEL);
	if (err)
		return err;

	err = kfd_fault_store(fault);
	xa_release(&vm->ptes, fault->last);
	return err;
}
