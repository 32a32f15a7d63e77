// SPDX-License-Identifier: GPL-2.0
/*
 * A GPU address space (VM). In this file "page" is a GPU page number, and "last" is inclusive.
 *
 * A mapping says which buffer or user pointer belongs at a range of GPU pages. A GPU fault
 * finds the mapping, and copies its pages into the page table (kfd_page_table.c). Where
 * there is no mapping, shared virtual memory resolves the fault.
 *
 * Page table entries do not say whether a page is executable. A GPU asks kfd_vm_find_code(),
 * and may cache the answer until its queues are next updated. Removing memory therefore
 * updates the queues only if the GPU has been told that this memory is executable.
 *
 * The tree of mappings changes under both the process's lock and vm_lock, so
 * either is enough to read it.
 */
#include <linux/file.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include <drm/drm_drv.h>

#include "kfd_bo.h"
#include "kfd_device.h"
#include "kfd_page_table.h"
#include "kfd_process.h"
#include "kfd_queue.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"
#include "kfd_remote.h"
#include "kfd_ring.h"
#include "kfd_smi.h"
#include "kfd_svm_ops.h"
#include "kfd_userptr.h"
#include "kfd_vm.h"

#define KFD_MAX_MAPPINGS	(1 << 20)

void kfd_vm_init(struct kfd_vm *vm, struct kfd_process *process, struct kfd_device *dev)
{
	drm_dev_get(&dev->drm);
	vm->process = process;
	vm->dev = dev;
	vm->is_user = true;
	atomic_inc(&dev->users);
	kfd_load_init(&vm->compute_load);
	kfd_load_init(&vm->sdma_load);
	ida_init(&vm->doorbell_ids);
	vm->mappings = RB_ROOT_CACHED;
	kfd_page_table_init(vm);
	INIT_LIST_HEAD(&vm->queues);
	kfd_ring_init(vm);
}

static void kfd_vm_leave_device(struct kfd_vm *vm)
{
	if (vm->is_user)
		atomic_dec(&vm->dev->users);
	vm->is_user = false;
}

/* The process has ended, and its queues and handles are gone. */
void kfd_vm_release(struct kfd_vm *vm)
{
	kfd_ring_release(vm);
	vm->dev->ops->release_vm(vm);
	kfd_vm_unmap_all(vm);
	kfd_bo_put(vm->doorbells);
	kfd_bo_put(vm->mmio);
	if (vm->drm_file) {
		kfd_smi_report_process(vm, KFDX_SMI_EVENT_PROCESS_END);
		fput(vm->drm_file);
	}
	kfd_vm_leave_device(vm);
}

void kfd_vm_fini(struct kfd_vm *vm)
{
	kfd_vm_leave_device(vm);
	kfd_ring_fini(vm);
	kfd_page_table_fini(vm);
	ida_destroy(&vm->doorbell_ids);
	drm_dev_put(&vm->dev->drm);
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

/*
 * Shrinks the range *@first to *@last to the unmapped gap that contains @page. Returns false
 * if @page is in a mapping.
 */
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

static int kfd_vm_check_range(const struct kfd_vm *vm, u64 address, u64 size)
{
	u64 end = kfd_vm_layout(vm->dev).end;

	if (!size || !PAGE_ALIGNED(address | size) || !address || address >= end ||
	    size > end - address)
		return kfd_refuse(-EINVAL, "%#llx+%#llx is not a run of the GPU's pages", address,
				  size);
	return 0;
}

/* Returns a copy of @what for these pages, which is charged to the VM but not yet in its tree. */
static struct kfd_mapping *kfd_mapping_alloc(struct kfd_vm *vm, unsigned long first,
					     unsigned long last, const struct kfd_mapping *what)
{
	struct kfd_mapping *mapping;

	lockdep_assert_held(&vm->process->lock);

	/* A private VM gets a share of the limit, so that all of them together stay within it. */
	if (vm->mapping_count ==
	    KFD_MAX_MAPPINGS / (vm->process->is_private ? KFD_MAX_PRIVATE_PROCESSES : 1))
		return ERR_PTR(kfd_refuse(-ENOMEM, "it has %u mappings", vm->mapping_count));
	mapping = kfd_ram_zalloc(vm->process, sizeof(*mapping));
	if (!mapping)
		return ERR_PTR(-ENOMEM);

	*mapping = *what;
	vm->mapping_count++;
	mapping->node.start = first;
	mapping->node.last = last;
	kfd_mapping_get_backing(mapping);
	if (!mapping->has_handle)
		atomic_inc(&mapping->bo->gem_mappings);
	return mapping;
}

static void kfd_mapping_free(struct kfd_vm *vm, struct kfd_mapping *mapping)
{
	if (!mapping)
		return;

	if (!mapping->has_handle)
		atomic_dec(&mapping->bo->gem_mappings);
	vm->mapping_count--;
	kfd_mapping_put_backing(mapping);
	kfd_ram_free(vm->process, mapping, sizeof(*mapping));
}

/* Mapped pages count as VRAM in use. A sparse range is free, so one could make any GPU look full. */
static unsigned long kfd_mapping_counted_pages(const struct kfd_mapping *mapping)
{
	return mapping->sparse ? 0 : mapping->node.last - mapping->node.start + 1;
}

static void kfd_vm_insert(struct kfd_vm *vm, struct kfd_mapping *mapping)
{
	lockdep_assert_held(&vm->process->vm_lock);

	interval_tree_insert(&mapping->node, &vm->mappings);
	atomic64_add(kfd_mapping_counted_pages(mapping), &vm->dev->mapped_pages);
	kfd_vm_forget_shared_code(vm);
	if (mapping->unreadable && mapping->writable && !vm->has_stores_only) {
		vm->has_stores_only = true;
		kfd_queue_update_all(vm);
	}
}

/* The caller invalidates the page table before it drops vm_lock. */
static void kfd_vm_remove(struct kfd_vm *vm, struct kfd_mapping *mapping)
{
	lockdep_assert_held(&vm->process->vm_lock);

	interval_tree_remove(&mapping->node, &vm->mappings);
	atomic64_sub(kfd_mapping_counted_pages(mapping), &vm->dev->mapped_pages);
	if (mapping->has_code)
		kfd_queue_update_all(vm);
}

/* Maps the buffer or user pointer of @what. -EINVAL if the addresses are bad or in use. */
struct kfd_mapping *kfd_vm_map(struct kfd_vm *vm, u64 address, u64 size,
			       const struct kfd_mapping *what)
{
	unsigned long first = PFN_DOWN(address), last = first + PFN_DOWN(size) - 1;
	int err = kfd_vm_check_range(vm, address, size);
	struct kfd_mapping *mapping;

	if (err)
		return ERR_PTR(err);
	if (kfd_vm_find(vm, first, last))
		return ERR_PTR(kfd_refuse(-EINVAL, "%#llx+%#llx overlaps a mapping", address, size));
	mapping = kfd_mapping_alloc(vm, first, last, what);
	if (IS_ERR(mapping))
		return mapping;

	guard(mutex)(&vm->process->vm_lock);
	kfd_vm_insert(vm, mapping);
	/* The page table may still have SVM entries at these addresses. */
	kfd_vm_invalidate(vm, first, last);
	return mapping;
}

/* The GPU can no longer reach the memory when this returns. Frees @mapping. */
void kfd_vm_unmap(struct kfd_vm *vm, struct kfd_mapping *mapping)
{
	lockdep_assert_held(&vm->process->lock);

	scoped_guard(mutex, &vm->process->vm_lock) {
		kfd_vm_remove(vm, mapping);
		kfd_vm_invalidate(vm, mapping->node.start, mapping->node.last);
	}
	kfd_mapping_free(vm, mapping);
}

/* Handles and queues point to their mappings, so those must stay whole. */
static int kfd_vm_check_replaceable(struct kfd_vm *vm, unsigned long first, unsigned long last)
{
	struct kfd_mapping *mapping;

	while (first <= last && (mapping = kfd_vm_find(vm, first, last))) {
		if (mapping->has_handle || mapping->queue_uses)
			return kfd_refuse(-EBUSY, "KFD or a queue uses the mapping at %#llx",
					  PFN_PHYS(mapping->node.start));
		first = mapping->node.last + 1;
		cond_resched();
	}
	return 0;
}

/* If a mapping goes on after the page @last, returns a new one for that part. Otherwise NULL. */
static struct kfd_mapping *kfd_vm_copy_tail(struct kfd_vm *vm, unsigned long last)
{
	struct kfd_mapping *whole = kfd_vm_find(vm, last, last), *tail;

	if (!whole || whole->node.last == last)
		return NULL;

	tail = kfd_mapping_alloc(vm, last + 1, whole->node.last, whole);
	if (!IS_ERR(tail))
		tail->bo_page += last + 1 - whole->node.start;
	return tail;
}

/* Ends each mapping in the range before @first, and moves those with nothing left to @removed. */
static void kfd_vm_cut(struct kfd_vm *vm, unsigned long first, unsigned long last,
		       struct rb_root_cached *removed)
{
	struct kfd_mapping *mapping;

	while ((mapping = kfd_vm_find(vm, first, last))) {
		kfd_vm_remove(vm, mapping);
		if (mapping->node.start < first) {
			mapping->node.last = first - 1;
			kfd_vm_insert(vm, mapping);
		} else {
			interval_tree_insert(&mapping->node, removed);
		}
		cond_resched();
	}
}

/**
 * kfd_vm_replace() - Change what a range maps, whatever is there now.
 * @vm: The address space, whose process is locked.
 * @address: The start of the range.
 * @size: Its size in bytes. A mapping that reaches beyond the range keeps those parts.
 * @what: The buffer to map there, or NULL to leave the range empty.
 *
 * A GPU that uses the range meanwhile finds the old memory or the new, and never a gap.
 *
 * Return: 0, or -EINVAL, -EBUSY or -ENOMEM with nothing changed.
 */
int kfd_vm_replace(struct kfd_vm *vm, u64 address, u64 size, const struct kfd_mapping *what)
{
	unsigned long first = PFN_DOWN(address), last = first + PFN_DOWN(size) - 1;
	struct rb_root_cached removed = RB_ROOT_CACHED;
	struct kfd_mapping *mapping, *tail, *next;
	int err;

	err = kfd_vm_check_range(vm, address, size) ?: kfd_vm_check_replaceable(vm, first, last);
	if (err)
		return err;
	tail = kfd_vm_copy_tail(vm, last);
	if (IS_ERR(tail))
		return PTR_ERR(tail);
	mapping = what ? kfd_mapping_alloc(vm, first, last, what) : NULL;
	if (IS_ERR(mapping)) {
		kfd_mapping_free(vm, tail);
		return PTR_ERR(mapping);
	}

	scoped_guard(mutex, &vm->process->vm_lock) {
		kfd_vm_cut(vm, first, last, &removed);
		if (tail)
			kfd_vm_insert(vm, tail);
		if (mapping)
			kfd_vm_insert(vm, mapping);
		kfd_vm_invalidate(vm, first, last);
	}

	rbtree_postorder_for_each_entry_safe(mapping, next, &removed.rb_root, node.rb) {
		kfd_mapping_free(vm, mapping);
		cond_resched();
	}
	return 0;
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

	/* process->svm is freed when the mm dies, so hold the mm. */
	if (!mmget_not_zero(mm))
		return false;
	executable = kfd_vm_note_code(vm, page, first, last);
	mmput_async(mm);
	return executable;
}

/* Makes the GPU ask again which SVM pages are executable, because some may no longer be. */
void kfd_vm_forget_shared_code(struct kfd_vm *vm)
{
	lockdep_assert_held(&vm->process->vm_lock);

	if (vm->has_shared_code)
		kfd_queue_update_all(vm);
	vm->has_shared_code = false;
}

static pgoff_t kfd_mapping_index(const struct kfd_mapping *mapping, unsigned long page)
{
	return (page - mapping->node.start + mapping->bo_page) % kfd_bo_page_count(mapping->bo);
}

static unsigned long kfd_mapping_pte(const struct kfd_mapping *mapping, struct page *page)
{
	return kfd_pte(page_to_pfn(page), mapping->writable) |
	       (mapping->unreadable ? KFD_PTE_STORES_ONLY : 0) |
	       (mapping->sparse ? KFD_PTE_READS_ZERO : 0);
}

static int kfd_fault_bo(struct kfd_fault *fault, const struct kfd_mapping *mapping)
{
	struct kfd_bo *bo = mapping->bo;
	bool dense = kfd_bo_is_dense_at(bo, kfd_mapping_index(mapping, fault->page));
	unsigned long run_pages = dense ? KFD_BO_FAULT_PAGES : 1;
	unsigned long page, run = ALIGN_DOWN(fault->page, run_pages);

	if (bo->trap)
		bo->trap->gpu_fault(bo);

	/* Allocate the pages of the run. Of the rest of the span, map those that exist. */
	for (page = fault->first; page <= fault->last; page++) {
		pgoff_t index = kfd_mapping_index(mapping, page);
		struct page *backing = page - run < run_pages ? kfd_bo_page(bo, index) :
								kfd_bo_touched_page(bo, index);

		if (!backing && page == fault->page)
			return -ENOMEM;
		fault->ptes[page - fault->first] = backing ? kfd_mapping_pte(mapping, backing) : 0;
	}
	return kfd_fault_commit(fault);
}

/* Whether the page is in a mapping whose memory the GPU may not read. */
bool kfd_vm_is_unreadable(struct kfd_vm *vm, unsigned long page)
{
	struct kfd_mapping *mapping;

	guard(mutex)(&vm->process->vm_lock);

	mapping = kfd_vm_find(vm, page, page);
	return mapping && mapping->unreadable;
}

/* Returns the CPU address if the word is in a user pointer, and otherwise 0 or -EFAULT. */
static s64 kfd_vm_peek_buffer(struct kfd_vm *vm, u64 address, u64 *word)
{
	unsigned long page = PFN_DOWN(address);
	struct kfd_mapping *mapping;
	struct page *backing;

	guard(mutex)(&vm->process->vm_lock);

	mapping = kfd_vm_find(vm, page, page);
	if (!mapping || mapping->unreadable)
		return -EFAULT;
	if (mapping->userptr)
		return kfd_userptr_cpu_address(mapping->userptr, address);

	backing = kfd_bo_touched_page(mapping->bo, kfd_mapping_index(mapping, page));
	*word = backing ? READ_ONCE(*(u64 *)(page_address(backing) + offset_in_page(address))) : 0;
	return 0;
}

/* Reads an aligned word of a mapping for a monitor, which the VM's process must not hold up. */
bool kfd_vm_peek(struct kfd_vm *vm, u64 address, u64 *word)
{
	s64 cpu_address = kfd_vm_peek_buffer(vm, address, word);

	return cpu_address > 0 ? kfd_remote_peek(vm->process->mm, cpu_address, word) : !cpu_address;
}

static int kfd_fault_mapping(struct kfd_fault *fault, const struct kfd_mapping *mapping,
			     enum kfd_access access)
{
	if (fault->write && !mapping->writable)
		return -EPERM;
	if (mapping->unreadable && access != KFD_ACCESS_STORE &&
	    !(mapping->sparse && access == KFD_ACCESS_LOAD))
		return -EACCES;

	kfd_fault_narrow(fault, mapping->node.start, mapping->node.last);
	if (mapping->bo)
		return kfd_fault_bo(fault, mapping);
	return kfd_userptr_fault(mapping->userptr, fault, mapping->writable);
}

/**
 * kfd_vm_fault() - Resolve a GPU access that found no entry, or a read-only one.
 * @vm: The address space.
 * @page: The GPU page.
 * @access: What the GPU wants to do there.
 *
 * Takes the client's mmap_lock, so the caller must hold no other.
 *
 * Return: 0 if the access should be tried again, -EPERM if the page may not be written, -EACCES
 * if it may not be read, -ENOMEM if RAM ran out, or another error if the address is bad.
 */
int kfd_vm_fault(struct kfd_vm *vm, unsigned long page, enum kfd_access access)
{
	struct kfd_fault fault = {
		.vm = vm,
		.page = page,
		.write = access != KFD_ACCESS_LOAD,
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
		err = kfd_fault_mapping(&fault, &mapping, access);
		kfd_mapping_put_backing(&mapping);
	} else {
		err = vm->process->parent ? -EFAULT : kfd_svm_ops->fault(&fault);
	}

	mutex_lock(&vm->process->vm_lock);
	list_del(&fault.link);
	mutex_unlock(&vm->process->vm_lock);
	return err == -EAGAIN ? 0 : err;
}
