// SPDX-License-Identifier: GPL-2.0
/* The default attributes of a process's pages, and the accounting of its registered pages. */
#include <linux/lockdep.h>

#include "amdkfd/kfd_device.h"
#include "amdkfd/kfd_quota.h"
#include "amdkfd/kfd_ram.h"
#include "amdkfd/kfd_refuse.h"
#include "svm.h"
#include "svm_ranges.h"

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
	lockdep_assert(lockdep_is_held(&process->lock) || lockdep_is_held(&process->vm_lock));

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

/*
 * Without XNACK, Linux keeps every registered page in RAM, and limits their number. This sets
 * the process's charge to what @registered pages cost in the mode @xnack. Only an increase can
 * fail, with -ENOMEM.
 */
int svm_charge(struct kfd_svm *svm, unsigned long registered, bool xnack)
{
	unsigned long resident = xnack ? 0 : registered;

	lockdep_assert_held(&svm->update_lock);

	if (resident < svm->resident)
		kfd_quota_return_resident(svm->process, PFN_PHYS(svm->resident - resident));
	else if (!kfd_quota_take_resident(svm->process, PFN_PHYS(resident - svm->resident)))
		return kfd_refuse(-ENOMEM, "without XNACK, %lu registered pages pass the limit of resident RAM",
				  resident);
	svm->resident = resident;
	return 0;
}

/* Charges the process for @count boundaries, so that the OOM killer sees their memory. */
void svm_count_boundaries(struct kfd_svm *svm, long count)
{
	lockdep_assert_held(&svm->update_lock);

	kfd_ram_add(svm->process, (count - svm->boundaries) * SVM_BOUNDARY_BYTES);
	svm->boundaries = count;
}
