// SPDX-License-Identifier: GPL-2.0
/* The ioctls that set how a process's GPUs treat its memory. */
#include <linux/kfd_ioctl.h>
#include <linux/sizes.h>

#include "kfd_device.h"
#include "kfd_process.h"
#include "kfd_queue.h"
#include "kfd_refuse.h"
#include "kfd_settings.h"
#include "kfd_svm_ops.h"
#include "kfd_vm.h"

/* The addresses that have the alternate policy. Only GPUs before gfx9 have such an aperture. */
static int kfd_check_alternate_aperture(const struct kfd_device *dev, u64 base, u64 size)
{
	if (kfd_device_has(dev, KFDKIT_FULL_ADDRESS_SPACE) || !size)
		return 0;
	if (!IS_ALIGNED(base | size, SZ_64K) || base >= KFD_VM_END || size > KFD_VM_END - base)
		return kfd_refuse(-EINVAL, "%#llx+%#llx is not a run of 64 KiB blocks in user space",
				  base, size);
	return 0;
}

/*
 * Only checks its argument: all memory here is coherent, which satisfies either policy. As in
 * Linux, the flags are not checked. The only one so far concerns gfx950, which no GPU here is.
 */
int kfd_ioctl_set_memory_policy(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_set_memory_policy_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);

	if (args->default_policy > KFD_IOC_CACHE_POLICY_NONCOHERENT ||
	    args->alternate_policy > KFD_IOC_CACHE_POLICY_NONCOHERENT)
		return kfd_refuse(-EINVAL, "the cache policies %u and %u are not both known",
				  args->default_policy, args->alternate_policy);
	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);
	if (!vm->drm_file)
		return kfd_refuse_unacquired(-ESRCH);
	return kfd_check_alternate_aperture(vm->dev, args->alternate_aperture_base,
					    args->alternate_aperture_size);
}

int kfd_ioctl_set_scratch_backing(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_set_scratch_backing_va_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);

	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);
	if (!vm->drm_file)
		return kfd_refuse_unacquired(-ENODEV);

	guard(mutex)(&process->vm_lock);
	vm->scratch_base = args->va_addr << 16;	/* va_addr is in units of 64 KiB */
	kfd_queue_update_all(vm);
	return 0;
}

/* With XNACK on, a GPU retries an access that faults. A negative mode only reads the setting. */
int kfd_ioctl_set_xnack_mode(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_set_xnack_mode_args *args = data;
	bool enable = args->xnack_enabled;

	if (kfd_process_lacks_svm(process))
		return kfd_refuse(-EPERM, "its GPUs have no shared virtual memory");
	if (args->xnack_enabled < 0) {
		args->xnack_enabled = process->xnack;
		return 0;
	}

	/* Shader code is compiled for one mode, and a queue may be running some already. */
	if (!xa_empty(&process->queues))
		return kfd_refuse(-EBUSY, "it has queues already");
	if (enable && kfd_process_xnack_support(process) == KFDKIT_XNACK_NEVER)
		return kfd_refuse(-EPERM, "one of its GPUs cannot retry a fault");
	if (process->svm)
		return kfd_svm_ops->set_xnack(process, enable);

	guard(mutex)(&process->vm_lock);
	process->xnack = enable;
	return 0;
}
