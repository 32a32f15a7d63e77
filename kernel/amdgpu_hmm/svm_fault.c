// SPDX-License-Identifier: GPL-2.0
/*
 * Resolves a GPU fault at an address where no buffer or user pointer is mapped.
 *
 * With XNACK a real GPU would fault here too, so the fault is reported and may migrate memory.
 * Without XNACK, and in ranges that are always mapped, a real GPU would have had an entry
 * already. Then the fault only fills the page table, and the process does not see it.
 */
#include <linux/hash.h>
#include <linux/oom.h>
#include <linux/sched/mm.h>

#include "amdkfd/kfd_device.h"
#include "amdkfd/kfd_mirror.h"
#include "amdkfd/kfd_page_table.h"
#include "amdkfd/kfd_process.h"
#include "amdkfd/kfd_refuse.h"
#include "amdkfd/kfd_vm.h"
#include "svm.h"
#include "svm_fault.h"
#include "svm_migrate.h"
#include "svm_ranges.h"
#include "svm_report.h"

/* Faulting pages in may invalidate them, as when they were shared after fork(). */
#define SVM_MIRROR_ATTEMPTS	8

/* A block thrashes after this many migrations with no pause of SVM_THRASH_PAUSE between two. */
#define SVM_THRASH_MOVES	8
#define SVM_THRASH_PAUSE	HZ

/*
 * Checks the GPU's access, and narrows the fault to the pages with the same attributes. Also
 * clears the fault's stale flag, because it has read the attributes anew.
 */
static int svm_fault_begin(struct kfd_fault *fault, struct svm_range *range)
{
	struct kfd_process *process = fault->vm->process;
	const struct svm_attrs *attrs = &range->attrs;
	struct kfd_vm *vm;
	bool retries;

	guard(mutex)(&process->vm_lock);

	*range = svm_find_range(process->svm, fault->page);
	kfd_for_each_vm(vm, process)
		if (!kfd_vm_narrow_to_gap(vm, fault->page, &range->first, &range->last))
			return vm == fault->vm ? -EAGAIN :
			       kfd_refuse(-EFAULT, "page %#lx is in a buffer of another GPU",
					  fault->page);

	if (!((attrs->access | attrs->in_place) & BIT(svm_gpu_index(fault->vm))))
		return kfd_refuse(-EFAULT, "the GPU has no access to page %#lx", fault->page);
	if (fault->write && (attrs->flags & KFD_IOCTL_SVM_FLAG_GPU_RO))
		return kfd_refuse(-EPERM, "page %#lx is read-only for GPUs", fault->page);

	retries = process->xnack && !(attrs->flags & KFD_IOCTL_SVM_FLAG_GPU_ALWAYS_MAPPED);
	fault->tags = KFD_PTE_SVM | (retries ? 0 : KFD_PTE_NO_RETRY);
	fault->stale = false;
	kfd_fault_narrow(fault, range->first, range->last);
	return 0;
}

/*
 * Two processors that keep migrating a block to themselves might each lose it before they can
 * use it. Once a block thrashes, GPU faults stop moving it and use it where it is.
 */
static bool svm_is_thrashing(struct kfd_svm *svm, unsigned long first)
{
	struct svm_recent_block *block = &svm->recent[hash_long(first, ilog2(SVM_RECENT_BLOCKS))];

	guard(mutex)(&svm->process->vm_lock);

	if (block->first != first || time_after(jiffies, block->when + SVM_THRASH_PAUSE))
		*block = (struct svm_recent_block){ .first = first };
	block->when = jiffies;
	if (block->moves == SVM_THRASH_MOVES)
		return true;
	block->moves++;
	return false;
}

static bool svm_is_heap_or_stack(const struct vm_area_struct *vma)
{
	const struct mm_struct *mm = vma->vm_mm;

	return (vma->vm_start < mm->brk && vma->vm_end > mm->start_brk) ||
	       (vma->vm_start <= mm->start_stack && vma->vm_end >= mm->start_stack);
}

/* Returns the GPU that should have the page, which @holder has now. For both, NULL means RAM. */
static struct kfd_vm *svm_best_place(const struct kfd_fault *fault, const struct svm_attrs *attrs,
				     const struct vm_area_struct *vma, struct kfd_vm *holder)
{
	struct kfd_vm *vm = fault->vm, *preferred = svm_gpu_at(vm->process, attrs->preferred);

	if (!(fault->tags & KFD_PTE_NO_RETRY)) {
		if (attrs->preferred == SVM_LOCATION_RAM ||
		    (!attrs->registered && svm_is_heap_or_stack(vma)))
			return NULL;
		if (svm_reaches(vm, preferred))
			return preferred;
		if (attrs->access & BIT(svm_gpu_index(vm)))
			holder = vm;
	}
	return svm_reaches(vm, holder) ? holder : NULL;
}

/* Returns whether the page is in the wrong place. If so, @move describes the migration. */
static bool svm_plan_move(const struct kfd_fault *fault, const struct svm_range *range,
			  struct svm_move *move)
{
	struct kfd_process *process = fault->vm->process;
	struct vm_area_struct *vma = vma_lookup(process->mm, PFN_PHYS(fault->page));
	int order = min_t(int, range->attrs.granularity, SVM_MAX_FAULT_ORDER);
	u32 now;

	if (!vma || !vma_is_anonymous(vma) ||
	    !(vma->vm_flags & (fault->write ? VM_WRITE : VM_READ)))
		return false;

	now = svm_locate(process->mm, fault->page);
	move->to = svm_best_place(fault, &range->attrs, vma, kfd_process_vm(process, now));

	/* A block must be much smaller than VRAM, or migrating its end would evict its start. */
	if (move->to)
		order = min(order, ilog2(PFN_DOWN(kfd_device_vram_size(move->to->dev)) / 8));
	move->first = max(range->first, PFN_DOWN(vma->vm_start));
	move->last = min(range->last, PFN_DOWN(vma->vm_end) - 1);
	svm_narrow_to_block(&move->first, &move->last, fault->page, order);
	return now != svm_move_target(move);
}

static bool svm_fault_migrate(const struct kfd_fault *fault, const struct svm_range *range)
{
	struct svm_move move = { .trigger = KFD_MIGRATE_TRIGGER_PAGEFAULT_GPU };
	struct kfd_process *process = fault->vm->process;
	bool misplaced;

	if (!IS_ENABLED(CONFIG_DEVICE_PRIVATE) || mmap_read_lock_killable(process->mm))
		return false;
	misplaced = svm_plan_move(fault, range, &move);
	mmap_read_unlock(process->mm);

	return misplaced && !svm_is_thrashing(process->svm, move.first) &&
	       svm_migrate(process->svm, &move) > 0;
}

static int svm_fault_mirror(struct kfd_fault *fault)
{
	struct kfd_mirror_request request = {
		.notifier = &fault->vm->process->svm->notifier,
		.device_owner = SVM_VRAM_OWNER,
	};
	struct svm_range range;
	int err;

	err = svm_fault_begin(fault, &range);
	if (err)
		return err;

	svm_narrow_to_location(fault);
	request.writable = !(range.attrs.flags & KFD_IOCTL_SVM_FLAG_GPU_RO);
	request.expect_write = fault->tags & KFD_PTE_NO_RETRY;
	return kfd_mirror_fault(fault, &request);
}

static int svm_fault_resolve(struct kfd_fault *fault)
{
	unsigned int attempts = SVM_MIRROR_ATTEMPTS;
	bool visible, migrated;
	struct svm_range range;
	int err;

	err = svm_fault_begin(fault, &range);
	if (err)
		return err;

	visible = !(fault->tags & KFD_PTE_NO_RETRY);
	if (visible)
		svm_report_fault(fault);

	migrated = svm_fault_migrate(fault, &range);
	do
		err = svm_fault_mirror(fault);
	while (err == -EAGAIN && --attempts);

	if (visible)
		svm_report_fault_done(fault, migrated, err);
	return err;
}

int svm_fault(struct kfd_fault *fault)
{
	struct mm_struct *mm = fault->vm->process->mm;
	int err;

	if (fault->page >= PFN_DOWN(KFD_VM_END) || !kfd_device_has_svm(fault->vm->dev))
		return kfd_refuse(-EFAULT, "page %#lx is in no buffer, and cannot be shared memory",
				  fault->page);
	/* Add no entry once the OOM reaper is at work: it cannot free a page that a GPU has. */
	if (check_stable_address_space(mm) || !mmget_not_zero(mm))
		return -ESRCH;
	err = svm_fault_resolve(fault);
	mmput_async(mm);
	return err;
}
