// SPDX-License-Identifier: GPL-2.0
/* The MMU notifier of a process's shared virtual memory, and the svm_ops that the core calls. */
#include <linux/module.h>
#include <linux/slab.h>

#include "amdkfd/kfd_evict.h"
#include "amdkfd/kfd_page_table.h"
#include "amdkfd/kfd_queue.h"
#include "amdkfd/kfd_ram.h"
#include "amdkfd/kfd_reaper.h"
#include "amdkfd/kfd_refuse.h"
#include "amdkfd/kfd_svm_ops.h"
#include "amdkfd/kfd_vm.h"
#include "svm.h"
#include "svm_fault.h"
#include "svm_ioctl.h"
#include "svm_migrate.h"
#include "svm_process.h"
#include "svm_ranges.h"
#include "svm_report.h"

/* While RAM is short, munmap() splits ranges only for a process that has fewer than this. */
#define SVM_FEW_BOUNDARIES	4096

static int svm_show_migration(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%c\n", IS_ENABLED(CONFIG_DEVICE_PRIVATE) ? 'Y' : 'N');
}

static int svm_refuse_migration(const char *value, const struct kernel_param *param)
{
	return kfd_refuse(-EPERM, "the kernel's configuration decides on migration");
}

module_param_call(migration, svm_refuse_migration, svm_show_migration, NULL, 0444);
MODULE_PARM_DESC(migration, "Read-only: whether this kernel lets shared memory migrate to VRAM");

/* Removes the pages' SVM entries from all GPUs, because @event is about to happen to them. */
static void svm_drop_entries(struct kfd_process *process, unsigned long first, unsigned long last,
			     enum mmu_notifier_event event)
{
	bool gone = event == MMU_NOTIFY_UNMAP || event == MMU_NOTIFY_RELEASE;
	struct kfd_vm *vm;

	lockdep_assert_held(&process->vm_lock);

	kfd_for_each_vm(vm, process) {
		unsigned long lost = kfd_vm_invalidate_tagged(vm, first, last, KFD_PTE_SVM);

		if ((lost & KFD_PTE_NO_RETRY) && !gone)
			kfd_evict(process, KFD_QUEUE_EVICTION_TRIGGER_SVM);
		else if (lost && event != MMU_NOTIFY_RELEASE)
			svm_report_unmap(vm, first, last, event);
	}
}

/* Forgets the attributes of pages that are being unmapped, and any save area or code in them. */
static void svm_unregister(struct kfd_svm *svm, unsigned long first, unsigned long last)
{
	unsigned long low = first, high = last;
	struct kfd_process *process = svm->process;
	struct kfd_vm *vm;

	guard(mutex)(&svm->update_lock);

	if (!svm_ranges_any(&svm->ranges, first, last))
		return;

	svm_ranges_forget(&svm->ranges, &low, &high,
			  svm->ranges.count < SVM_FEW_BOUNDARIES || kfd_ram_may_grow(process));
	svm_count_boundaries(svm, svm->ranges.count);
	svm_charge(svm, svm->ranges.registered, process->xnack);

	guard(mutex)(&process->vm_lock);

	if (low < first || high > last) {
		pr_info_ratelimited(KBUILD_MODNAME ": process %d loses the attributes of %#llx-%#llx: there is no room to split that range\n",
				    process->pid, PFN_PHYS(low), PFN_PHYS(high + 1));
		svm_drop_entries(process, low, high, MMU_NOTIFY_UNMAP);
	}
	kfd_queue_lose_save_areas(process, low, high);
	kfd_for_each_vm(vm, process)
		kfd_vm_forget_shared_code(vm);
}

static bool svm_invalidate(struct mmu_interval_notifier *notifier,
			   const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct kfd_svm *svm = container_of(notifier, struct kfd_svm, notifier);
	unsigned long first = PFN_DOWN(range->start), last = PFN_DOWN(range->end - 1);
	bool empty = range->start == range->end;

	/* The OOM reaper frees pages but keeps the VMAs, so the attributes stay too. */
	if (!mmu_notifier_range_blockable(range))
		return kfd_reaper_invalidate(svm->process, first, last, KFD_PTE_SVM, notifier,
					     sequence);

	/* Forget the attributes first, so that a fault that read the old ones becomes stale. */
	if (range->event == MMU_NOTIFY_UNMAP && !empty)
		svm_unregister(svm, first, last);

	guard(mutex)(&svm->process->vm_lock);

	mmu_interval_set_seq(notifier, sequence);
	if (!empty)
		svm_drop_entries(svm->process, first, last, range->event);
	return true;
}

static const struct mmu_interval_notifier_ops svm_notifier_ops = {
	.invalidate = svm_invalidate,
};

static int svm_add_process(struct kfd_process *process)
{
	struct kfd_svm *svm = kzalloc(sizeof(*svm), GFP_KERNEL_ACCOUNT);
	int err;

	if (!svm)
		return -ENOMEM;

	svm->process = process;
	mutex_init(&svm->update_lock);
	svm_ranges_init(&svm->ranges);
	err = mmu_interval_notifier_insert_locked(&svm->notifier, process->mm, 0, KFD_VM_END,
						  &svm_notifier_ops);
	if (err)
		kfree(svm);
	else
		process->svm = svm;
	return err;
}

static void svm_remove_process(struct kfd_process *process)
{
	struct kfd_svm *svm = process->svm;

	if (!svm)
		return;

	process->svm = NULL;
	mmu_interval_notifier_remove(&svm->notifier);
	scoped_guard(mutex, &svm->update_lock) {
		svm_charge(svm, 0, false);
		svm_count_boundaries(svm, 0);
	}
	svm_ranges_destroy(&svm->ranges);
	kfree(svm);
}

static bool svm_is_executable(struct kfd_process *process, unsigned long page, unsigned long *first,
			      unsigned long *last)
{
	struct svm_range range = svm_find_range(process->svm, page);

	*first = range.first;
	*last = range.last;
	return range.attrs.flags & KFD_IOCTL_SVM_FLAG_GPU_EXEC;
}

static int svm_set_xnack(struct kfd_process *process, bool xnack)
{
	struct kfd_vm *vm;
	int err;

	guard(mutex)(&process->svm->update_lock);

	err = svm_charge(process->svm, process->svm->ranges.registered, xnack);
	if (err)
		return err;

	guard(mutex)(&process->vm_lock);

	process->xnack = xnack;
	kfd_for_each_vm(vm, process)
		kfd_vm_invalidate_tagged(vm, 0, ULONG_MAX, KFD_PTE_SVM);
	return 0;
}

static bool svm_is_registered(struct kfd_process *process, unsigned long first, unsigned long last)
{
	guard(mutex)(&process->svm->update_lock);
	return svm_ranges_any(&process->svm->ranges, first, last);
}

static bool svm_is_always_mapped(struct kfd_vm *vm, unsigned long first, unsigned long last)
{
	struct svm_range range;

	svm_for_each_range(range, &vm->process->svm->ranges, first, last)
		if (!(range.attrs.flags & KFD_IOCTL_SVM_FLAG_GPU_ALWAYS_MAPPED) ||
		    !((range.attrs.access | range.attrs.in_place) & BIT(svm_gpu_index(vm))))
			return false;
	return true;
}

const struct kfd_svm_ops svm_ops = {
	.add_device = svm_migrate_add_device,
	.remove_device = svm_migrate_remove_device,
	.trim_vram = svm_migrate_trim,
	.vram_bytes = svm_migrate_bytes,
	.add_process = svm_add_process,
	.remove_process = svm_remove_process,
	.ioctl = svm_ioctl,
	.fault = svm_fault,
	.is_executable = svm_is_executable,
	.set_xnack = svm_set_xnack,
	.is_registered = svm_is_registered,
	.is_always_mapped = svm_is_always_mapped,
};
