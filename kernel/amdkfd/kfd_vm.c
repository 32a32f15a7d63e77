// SPDX-License-Identifier: GPL-2.0
/*
 * A GPU address space. "page" is a GPU page number, and "last" is inclusive.
 *
 * Mappings say what belongs where. The page table is only a cache of them: a
 * fault fills it, and anything may empty it at any time. An entry holds no
 * reference, so whoever takes a page away invalidates first.
 *
 * A fault finds its mapping under vm_lock, gathers pages with no lock held, and
 * commits them under vm_lock again, unless an invalidation touched its span in
 * between. Then it does nothing, and the GPU faults again. Where there is no
 * mapping, shared virtual memory gathers the pages.
 *
 * Entries do not say whether a page is executable. A GPU asks for that, and may keep
 * the answer until its queues are next updated. So only a change to memory that has
 * held code costs it another question.
 *
 * The tree of mappings changes under both the process's lock and vm_lock, so
 * either is enough to read it.
 */
#include <linux/file.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include <drm/drm_drv.h>

#include "kfd_bo.h"
#include "kfd_mirror.h"
#include "kfd_process.h"
#include "kfd_queue.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"
#include "kfd_svm_ops.h"

#define KFD_MAX_MAPPINGS	(1 << 20)
/* The RAM that a leaf of the page table counts as, with its share of the nodes above it. */
#define KFD_LEAF_BYTES		SZ_1K
/* While RAM is short, a page table with this many leaves is emptied before it gets another. */
#define KFD_MIN_LEAVES		256

void kfd_vm_init(struct kfd_vm *vm, struct kfd_process *process, struct kfd_device *dev)
{
	drm_dev_get(&dev->drm);
	vm->process = process;
	vm->dev = dev;
	vm->is_user = true;
	atomic_inc(&dev->users);
	ida_init(&vm->doorbell_ids);
	vm->mappings = RB_ROOT_CACHED;
	xa_init_flags(&vm->ptes, XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&vm->faults);
	INIT_LIST_HEAD(&vm->queues);
	kfd_ring_init(vm);
}

static void kfd_vm_leave_device(struct kfd_vm *vm)
{
	if (vm->is_user)
		atomic_dec(&vm->dev->users);
	vm->is_user = false;
}

/* The process has exited, and its queues and handles are gone. */
void kfd_vm_release(struct kfd_vm *vm)
{
	kfd_ring_release(vm);
	vm->dev->ops->release_vm(vm);
	kfd_vm_unmap_all(vm);
	kfd_bo_put(vm->doorbells);
	kfd_bo_put(vm->mmio);
	if (vm->drm_file)
		fput(vm->drm_file);
	kfd_vm_leave_device(vm);
}

void kfd_vm_fini(struct kfd_vm *vm)
{
	kfd_vm_leave_device(vm);
	xa_destroy(&vm->ptes);
	kfd_ram_return(vm->process, vm->leaves * KFD_LEAF_BYTES);
	ida_destroy(&vm->doorbell_ids);
	drm_dev_put(&vm->dev->drm);
}

static struct kfd_bo *kfd_vm_keep(struct kfd_bo **slot, struct kfd_bo *bo)
{
	if (IS_ERR(bo))
		return bo;

	/* Pairs with kfd_mmap_registers(), which cannot take the process's lock. */
	smp_store_release(slot, bo);
	return bo;
}

/* The VM keeps the reference. */
struct kfd_bo *kfd_vm_doorbells(struct kfd_vm *vm)
{
	lockdep_assert_held(&vm->process->lock);

	return vm->doorbells ?: kfd_vm_keep(&vm->doorbells, vm->dev->ops->create_doorbells(vm));
}

/* Its registers flush write buffers. Memory here is coherent, so plain RAM will do. */
struct kfd_bo *kfd_vm_mmio(struct kfd_vm *vm)
{
	lockdep_assert_held(&vm->process->lock);

	return vm->mmio ?: kfd_vm_keep(&vm->mmio, kfd_bo_create(vm, KFD_DOMAIN_REGISTERS, PAGE_SIZE));
}

/* Returns the lowest mapping that overlaps the pages, or NULL. */
struct kfd_mapping *kfd_vm_find(struct kfd_vm *vm, unsigned long first, unsigned long last)
{
	struct interval_tree_node *node;

	lockdep_assert(lockdep_is_held(&vm->process->lock) ||
		       lockdep_is_held(&vm->process->vm_lock));

	node = interval_tree_iter_first(&vm->mappings, first, last);
	return node ? container_of(node, struct kfd_mapping, node) : NULL;
}

/* Narrows pages to those around @page that no mapping has. False if one has @page. */
bool kfd_vm_narrow_to_gap(struct kfd_vm *vm, unsigned long page, unsigned long *first,
			  unsigned long *last)
{
	struct rb_node *at = vm->mappings.rb_root.rb_node;

	lockdep_assert_held(&vm->process->vm_lock);

	/* Mappings never overlap, so the order by first page is that by last page too. */
	while (at) {
		const struct interval_tree_node *node = rb_entry(at, struct interval_tree_node, rb);

		if (node->last < page) {
			*first = max(*first, node->last + 1);
			at = at->rb_right;
		} else if (node->start > page) {
			*last = min(*last, node->start - 1);
			at = at->rb_left;
		} else {
			return false;
		}
	}
	return true;
}

static void kfd_mapping_get_backing(const struct kfd_mapping *mapping)
{
	if (mapping->bo)
		kfd_bo_get(mapping->bo);
	else
		kfd_userptr_get(mapping->userptr);
}

static void kfd_mapping_put_backing(const struct kfd_mapping *mapping)
{
	kfd_bo_put(mapping->bo);
	kfd_userptr_put(mapping->userptr);
}

/* Maps the backing that @what describes. -EINVAL if the addresses are bad or in use. */
struct kfd_mapping *kfd_vm_map(struct kfd_vm *vm, u64 address, u64 size,
			       const struct kfd_mapping *what)
{
	unsigned long first = address >> PAGE_SHIFT, last = first + (size >> PAGE_SHIFT) - 1;
	u64 end = kfd_vm_layout(vm->dev).end;
	struct kfd_mapping *mapping;

	lockdep_assert_held(&vm->process->lock);

	if (!size || !PAGE_ALIGNED(address | size) || !address || address >= end ||
	    size > end - address)
		return ERR_PTR(kfd_refuse(-EINVAL, "%#llx+%#llx is not a run of the GPU's pages",
					  address, size));
	if (kfd_vm_find(vm, first, last))
		return ERR_PTR(kfd_refuse(-EINVAL, "%#llx+%#llx overlaps a mapping", address, size));

	/* All private address spaces together may have as many as KFD's own. */
	if (vm->mapping_count ==
	    KFD_MAX_MAPPINGS / (vm->process->parent ? KFD_MAX_PRIVATE_PROCESSES : 1))
		return ERR_PTR(kfd_refuse(-ENOMEM, "it has %u mappings", vm->mapping_count));
	mapping = kfd_ram_zalloc(vm->process, sizeof(*mapping));
	if (!mapping)
		return ERR_PTR(-ENOMEM);

	*mapping = *what;
	vm->mapping_count++;
	atomic64_add(last - first + 1, &vm->dev->mapped_pages);
	mapping->node.start = first;
	mapping->node.last = last;
	kfd_mapping_get_backing(mapping);

	guard(mutex)(&vm->process->vm_lock);
	interval_tree_insert(&mapping->node, &vm->mappings);
	/* Shared virtual memory may have been showing here. */
	kfd_vm_invalidate(vm, first, last);
	kfd_vm_forget_shared_code(vm);
	return mapping;
}

/* The GPU can no longer reach the memory when this returns. Frees @mapping. */
void kfd_vm_unmap(struct kfd_vm *vm, struct kfd_mapping *mapping)
{
	lockdep_assert_held(&vm->process->lock);

	mutex_lock(&vm->process->vm_lock);
	interval_tree_remove(&mapping->node, &vm->mappings);
	kfd_vm_invalidate(vm, mapping->node.start, mapping->node.last);
	if (mapping->has_code)
		kfd_queue_update_all(vm);
	mutex_unlock(&vm->process->vm_lock);

	vm->mapping_count--;
	atomic64_sub(mapping->node.last - mapping->node.start + 1, &vm->dev->mapped_pages);
	kfd_mapping_put_backing(mapping);
	kfd_ram_free(vm->process, mapping, sizeof(*mapping));
}

void kfd_vm_unmap_all(struct kfd_vm *vm)
{
	struct kfd_mapping *mapping;

	while ((mapping = kfd_vm_find(vm, 0, ULONG_MAX))) {
		kfd_vm_unmap(vm, mapping);
		cond_resched();
	}
}

static bool kfd_vm_note_code(struct kfd_vm *vm, unsigned long page, unsigned long *first,
			     unsigned long *last)
{
	struct kfd_mapping *mapping;

	guard(mutex)(&vm->process->vm_lock);

	mapping = kfd_vm_find(vm, page, page);
	if (mapping) {
		*first = mapping->node.start;
		*last = mapping->node.last;
		mapping->has_code = mapping->executable;
		return mapping->executable;
	}

	if (vm->process->parent || !kfd_svm_ops->is_executable(vm->process, page, first, last))
		return false;
	vm->has_shared_code = true;
	return kfd_vm_narrow_to_gap(vm, page, first, last);
}

/* Returns whether the GPU may execute @page, and if so gives the run of such pages around it. */
bool kfd_vm_find_code(struct kfd_vm *vm, unsigned long page, unsigned long *first,
		      unsigned long *last)
{
	struct mm_struct *mm = vm->process->mm;
	bool executable;

	/* Shared virtual memory ends with the address space. */
	if (!mmget_not_zero(mm))
		return false;
	executable = kfd_vm_note_code(vm, page, first, last);
	mmput_async(mm);
	return executable;
}

/* Some shared memory may have ceased to be executable. */
void kfd_vm_forget_shared_code(struct kfd_vm *vm)
{
	lockdep_assert_held(&vm->process->vm_lock);

	if (vm->has_shared_code)
		kfd_queue_update_all(vm);
	vm->has_shared_code = false;
}

/* Gives the pages' entries, which are good until vm_lock is dropped or the GPU is told. */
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

/* Keeps the faults that are under way from entering the pages with all of @tags. Never sleeps. */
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

/* Removes the entries that have all of @tags. Returns the bits that any of them had. */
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
 * kfd_fault_commit() - Enter the pages that a fault has gathered.
 * @fault: The fault, with its entries filled in. Zero ones are skipped.
 *
 * Return: 0, -EAGAIN if the pages may have changed, or -ENOMEM.
 */
int kfd_fault_commit(struct kfd_fault *fault)
{
	struct kfd_vm *vm = fault->vm;
	int err;

	/* The whole span shares one leaf, so this allocates for all of it. */
	BUILD_BUG_ON(KFD_FAULT_PAGES > XA_CHUNK_SIZE);
	err = xa_reserve(&vm->ptes, fault->last, GFP_KERNEL);
	if (err)
		return err;

	err = kfd_fault_store(fault);
	xa_release(&vm->ptes, fault->last);
	return err;
}

static pgoff_t kfd_mapping_index(const struct kfd_mapping *mapping, unsigned long page)
{
	return (page - mapping->node.start + mapping->bo_page) % kfd_bo_page_count(mapping->bo);
}

static int kfd_fault_bo(struct kfd_fault *fault, const struct kfd_mapping *mapping)
{
	struct kfd_bo *bo = mapping->bo;
	bool dense = kfd_bo_is_dense_at(bo, kfd_mapping_index(mapping, fault->page));
	unsigned long run_pages = dense ? KFD_BO_FAULT_PAGES : 1;
	unsigned long page, run = ALIGN_DOWN(fault->page, run_pages);

	if (bo->trap)
		bo->trap->gpu_fault(bo);

	/* Allocate a short run, and take along whatever else exists already. */
	for (page = fault->first; page <= fault->last; page++) {
		pgoff_t index = kfd_mapping_index(mapping, page);
		struct page *backing = page - run < run_pages ? kfd_bo_page(bo, index) :
								kfd_bo_touched_page(bo, index);

		if (!backing && page == fault->page)
			return -ENOMEM;
		fault->ptes[page - fault->first] =
			backing ? kfd_pte(page_to_pfn(backing), mapping->writable) : 0;
	}
	return kfd_fault_commit(fault);
}

static int kfd_fault_mapping(struct kfd_fault *fault, const struct kfd_mapping *mapping)
{
	if (fault->write && !mapping->writable)
		return -EPERM;

	kfd_fault_narrow(fault, mapping->node.start, mapping->node.last);
	if (mapping->bo)
		return kfd_fault_bo(fault, mapping);
	return kfd_userptr_fault(mapping->userptr, fault, mapping->writable);
}

/**
 * kfd_vm_fault() - Resolve a GPU access that found no entry, or a read-only one.
 * @vm: The address space.
 * @page: The GPU page.
 * @write: Whether the access writes.
 *
 * Takes the client's mmap_lock, so the caller must hold no other.
 *
 * Return: 0 if the access should be tried again, -EPERM if the page is
 * read-only, -ENOMEM if RAM ran out, or another error if the address is bad.
 */
int kfd_vm_fault(struct kfd_vm *vm, unsigned long page, bool write)
{
	struct kfd_fault fault = {
		.vm = vm,
		.page = page,
		.write = write,
		.first = ALIGN_DOWN(page, KFD_FAULT_PAGES),
		.last = page | (KFD_FAULT_PAGES - 1),
	};
	struct kfd_mapping *found, mapping;
	int err;

	mutex_lock(&vm->process->vm_lock);
	list_add(&fault.link, &vm->faults);
	found = kfd_vm_find(vm, page, page);
	if (found) {
		mapping = *found;
		kfd_mapping_get_backing(&mapping);
	}
	mutex_unlock(&vm->process->vm_lock);

	if (found) {
		err = kfd_fault_mapping(&fault, &mapping);
		kfd_mapping_put_backing(&mapping);
	} else {
		err = vm->process->parent ? -EFAULT : kfd_svm_ops->fault(&fault);
	}

	mutex_lock(&vm->process->vm_lock);
	list_del(&fault.link);
	mutex_unlock(&vm->process->vm_lock);
	return err == -EAGAIN ? 0 : err;
}
