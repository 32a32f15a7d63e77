// SPDX-License-Identifier: GPL-2.0
/*
 * Follows a process's address space, and answers the core's questions about it.
 *
 * Silicon that may not fault has to be stopped when a page is taken away, and
 * programs can observe that. So it is here too: the queues pause until the
 * address space has been quiet for a moment. The pages themselves come back
 * when a GPU next touches them, which is why a restore cannot fail.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "amdkfd/kfd_queue.h"
#include "compat/compat.h"
#include "svm_migrate.h"

#define SVM_FIRST_RESTORE_MS	1
#define SVM_LAST_RESTORE_MS	32

static int svm_show_migration(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%c\n", IS_ENABLED(CONFIG_DEVICE_PRIVATE) ? 'Y' : 'N');
}

static int svm_refuse_migration(const char *value, const struct kernel_param *param)
{
	return -EPERM;
}

module_param_call(migration, svm_refuse_migration, svm_show_migration, NULL, 0444);
MODULE_PARM_DESC(migration, "Read-only: whether this kernel lets shared memory migrate to VRAM");

static u16 svm_capable_gpus(const struct kfd_process *process)
{
	const struct kfd_vm *vm;
	u16 gpus = 0;

	kfd_for_each_vm(vm, process)
		if (kfd_device_has_svm(vm->dev))
			gpus |= BIT(svm_gpu_index(vm));
	return gpus;
}

struct svm_attrs svm_default_attrs(const struct kfd_process *process)
{
	lockdep_assert_held(&process->vm_lock);

	return (struct svm_attrs) {
		.flags = KFD_IOCTL_SVM_FLAG_HOST_ACCESS | KFD_IOCTL_SVM_FLAG_COHERENT,
		.access = process->xnack ? svm_capable_gpus(process) : 0,
		.preferred = SVM_LOCATION_NONE,
		.prefetch = SVM_LOCATION_NONE,
		.granularity = SVM_DEFAULT_GRANULARITY,
	};
}

/* The range around a page, with the default attributes if it is not registered. */
struct svm_range svm_find_range(struct kfd_svm *svm, unsigned long page)
{
	struct svm_range range = svm_ranges_find(&svm->ranges, page);

	lockdep_assert_held(&svm->process->vm_lock);

	if (!range.attrs.registered)
		range.attrs = svm_default_attrs(svm->process);
	return range;
}

static void svm_restore_after(struct kfd_svm *svm, unsigned long delay)
{
	svm->restore_delay = delay;
	svm->disturbed = false;
	queue_delayed_work(system_dfl_wq, &svm->restore, delay);
}

static void svm_evict_queues(struct kfd_svm *svm)
{
	if (svm->process->evicted) {
		svm->disturbed = true;
		return;
	}

	kfd_queue_set_evicted(svm->process, true);
	svm_report_eviction(svm->process);
	svm_restore_after(svm, msecs_to_jiffies(SVM_FIRST_RESTORE_MS));
}

/* Backs off while invalidations keep coming, but not so far that the queues starve. */
static void svm_restore_queues(struct work_struct *work)
{
	struct kfd_svm *svm = container_of(work, struct kfd_svm, restore.work);
	bool postpone;

	guard(mutex)(&svm->process->vm_lock);

	postpone = svm->disturbed && svm->restore_delay < msecs_to_jiffies(SVM_LAST_RESTORE_MS);
	svm_report_restore(svm->process, postpone);
	if (postpone)
		svm_restore_after(svm, 2 * svm->restore_delay);
	else
		kfd_queue_set_evicted(svm->process, false);
}

static bool svm_invalidate(struct mmu_interval_notifier *notifier,
			   const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct kfd_svm *svm = container_of(notifier, struct kfd_svm, notifier);
	unsigned long first = PFN_DOWN(range->start), last = PFN_DOWN(range->end - 1);
	bool gone = range->event == MMU_NOTIFY_UNMAP || range->event == MMU_NOTIFY_RELEASE;
	struct kfd_process *process = svm->process;
	struct kfd_vm *vm;

	if (!mmu_notifier_range_blockable(range))
		return false;

	guard(mutex)(&process->vm_lock);
	mmu_interval_set_seq(notifier, sequence);
	if (range->start == range->end)
		return true;

	kfd_for_each_vm(vm, process) {
		unsigned long lost = kfd_vm_invalidate_tagged(vm, first, last, KFD_PTE_SVM);

		if ((lost & KFD_PTE_NO_RETRY) && !gone)
			svm_evict_queues(svm);
		else if (lost && range->event != MMU_NOTIFY_RELEASE)
			svm_report_unmap(vm, first, last, range->event);
	}

	if (range->event == MMU_NOTIFY_UNMAP && svm_ranges_any(&svm->ranges, first, last)) {
		svm_ranges_forget(&svm->ranges, first, last);
		kfd_queue_lose_save_areas(process, first, last);
	}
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
	INIT_DELAYED_WORK(&svm->restore, svm_restore_queues);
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
	cancel_delayed_work_sync(&svm->restore);
	svm_ranges_destroy(&svm->ranges);
	kfree(svm);
}

static bool svm_is_registered(struct kfd_process *process, unsigned long first, unsigned long last)
{
	guard(mutex)(&process->vm_lock);
	return svm_ranges_any(&process->svm->ranges, first, last);
}

static bool svm_is_always_mapped(struct kfd_vm *vm, unsigned long first, unsigned long last)
{
	struct svm_range range;

	guard(mutex)(&vm->process->vm_lock);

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
	.is_registered = svm_is_registered,
	.is_always_mapped = svm_is_always_mapped,
};
