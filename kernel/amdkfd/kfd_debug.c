// SPDX-License-Identifier: GPL-2.0
/* The ioctls by which a runtime chooses how it learns of traps and errors. */
#include <kfdkit/kfd_ext.h>

#include "kfd_debug.h"
#include "kfd_process.h"
#include "kfd_queue.h"
#include "kfd_refuse.h"

int kfd_ioctl_set_trap_handler(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_set_trap_handler_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);

	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);
	if (!vm->drm_file)
		return kfd_refuse_unacquired(-ESRCH);

	guard(mutex)(&process->vm_lock);
	vm->trap_handler = args->tba_addr;
	vm->trap_memory = args->tma_addr;
	kfd_queue_update_all(vm);
	return 0;
}

/*
 * On Linux this also notifies a debugger. Here it only makes queue errors go through the save
 * area's header. See kfd_queue_report_exception().
 */
int kfd_ioctl_runtime_enable(struct kfd_process *process, void *data)
{
	struct kfdx_runtime_enable_args *args = data;
	bool enable = args->mode_mask & KFDX_RUNTIME_MODE_ENABLE;
	struct kfd_vm *vm;

	if (enable && process->runtime_enabled)
		return kfd_refuse(-EBUSY, "the runtime is enabled already");
	if (enable && !xa_empty(&process->queues))
		return kfd_refuse(-EEXIST, "it has queues already");

	args->capabilities_mask = 0;
	guard(mutex)(&process->vm_lock);
	process->runtime_enabled = enable;
	kfd_for_each_vm(vm, process)
		kfd_queue_update_all(vm);
	return 0;
}
