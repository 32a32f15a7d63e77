// SPDX-License-Identifier: GPL-2.0
/*
 * The PROFILER ioctl. A GPU's performance counters serve all of its processes at once, so a
 * profiler first takes a lock that keeps other profilers away. The lock works as in Linux,
 * although a virtual GPU has no counters.
 */
#include <linux/capability.h>

#include <kfdkit/kfd_ext.h>

#include "kfd_device.h"
#include "kfd_process.h"
#include "kfd_profiler.h"
#include "kfd_refuse.h"

static bool kfd_profiler_unlock(struct kfd_vm *vm)
{
	return cmpxchg(&vm->dev->profiler, vm->process, NULL) == vm->process;
}

static int kfd_profiler_set_lock(struct kfd_process *process, u32 gpu_id, u32 lock)
{
	struct kfd_vm *vm = kfd_process_vm(process, gpu_id);
	struct kfd_process *holder;

	if (!perfmon_capable())
		return kfd_refuse(-EPERM, "profiling needs CAP_PERFMON");
	if (!vm)
		return kfd_refuse_gpu_id(gpu_id);
	if (lock > 1)
		return kfd_refuse(-EINVAL, "%u means neither lock nor unlock", lock);
	if (!lock)
		return kfd_profiler_unlock(vm) ? 0 : kfd_refuse(-EINVAL, "it has not locked the GPU");

	holder = cmpxchg(&vm->dev->profiler, NULL, process);
	if (holder == process)
		return kfd_refuse(-EALREADY, "it has locked the GPU already");
	return holder ? kfd_refuse(-EBUSY, "another profiler has locked the GPU") : 0;
}

int kfd_ioctl_profiler(struct kfd_process *process, void *data)
{
	struct kfdx_profiler_args *args = data;

	switch (args->op) {
	case KFDX_PROFILER_VERSION:
		args->version = KFDX_PROFILER_VERSION_NUMBER;
		return 0;
	case KFDX_PROFILER_COUNTERS:
		return kfd_profiler_set_lock(process, args->counters.gpu_id, args->counters.lock);
	case KFDX_PROFILER_PEAK_LIMITER:
		if (!kfd_process_vm(process, args->peak_limiter.gpu_id))
			return kfd_refuse_gpu_id(args->peak_limiter.gpu_id);
		return kfd_refuse(-EOPNOTSUPP, "the GPU has no limiter of its peak performance");
	default:
		return kfd_refuse(-EINVAL, "operation %u is unknown", args->op);
	}
}

/* Gives back the locks of a process that ends. */
void kfd_profiler_release(struct kfd_process *process)
{
	struct kfd_vm *vm;

	kfd_for_each_vm(vm, process)
		kfd_profiler_unlock(vm);
}
