// SPDX-License-Identifier: GPL-2.0
/* The ioctls that report facts about the driver, a process and its GPUs. */
#include <linux/ktime.h>
#include <linux/uaccess.h>

#include <kfdkit/kfd_ext.h>

#include "kfd_device.h"
#include "kfd_process.h"
#include "kfd_query.h"
#include "kfd_refuse.h"
#include "kfd_topology.h"
#include "kfd_vm.h"

#define KFD_MINOR_VERSION	KFDX_MINOR_PROFILER

int kfd_ioctl_get_version(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_get_version_args *args = data;

	args->major_version = KFD_IOCTL_MAJOR_VERSION;
	args->minor_version = KFD_MINOR_VERSION;
	return 0;
}

/* For an unknown gpu_id, such as the zero of a CPU node, only the GPU's counter is left zero. */
int kfd_ioctl_get_clock_counters(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_get_clock_counters_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);

	args->gpu_clock_counter = vm ? vm->dev->ops->read_clock(vm->dev) : 0;
	args->cpu_clock_counter = ktime_get_raw_ns();
	args->system_clock_counter = ktime_get_boottime_ns();
	args->system_clock_freq = NSEC_PER_SEC;
	return 0;
}

static struct kfd_process_device_apertures kfd_apertures(const struct kfd_vm *vm)
{
	struct kfd_vm_layout layout = kfd_vm_layout(vm->dev);

	return (struct kfd_process_device_apertures) {
		.lds_base = layout.lds,
		.lds_limit = layout.lds + KFD_APERTURE_BYTES - 1,
		.scratch_base = layout.scratch,
		.scratch_limit = layout.scratch + KFD_APERTURE_BYTES - 1,
		.gpuvm_base = KFD_VM_BASE,
		.gpuvm_limit = layout.end - 1,
		.gpu_id = vm->dev->gpu_id,
	};
}

int kfd_ioctl_get_apertures(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_get_process_apertures_args *args = data;
	unsigned int i;

	args->num_of_nodes = min_t(u32, process->vm_count, NUM_OF_SUPPORTED_GPUS);
	for (i = 0; i < args->num_of_nodes; i++)
		args->process_apertures[i] = kfd_apertures(&process->vms[i]);
	return 0;
}

int kfd_ioctl_get_apertures_new(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_get_process_apertures_new_args *args = data;
	struct kfd_process_device_apertures __user *out =
		u64_to_user_ptr(args->kfd_process_device_apertures_ptr);
	unsigned int i;

	if (!args->num_of_nodes) {
		args->num_of_nodes = process->vm_count;
		return 0;
	}
	if (args->num_of_nodes > kfd_topology_node_count())
		return kfd_refuse(-EINVAL, "the topology has fewer than %u nodes", args->num_of_nodes);

	args->num_of_nodes = min(args->num_of_nodes, process->vm_count);
	for (i = 0; i < args->num_of_nodes; i++) {
		struct kfd_process_device_apertures apertures = kfd_apertures(&process->vms[i]);

		if (copy_to_user(&out[i], &apertures, sizeof(apertures)))
			return -EFAULT;
	}
	return 0;
}

/* Copies at most @entries of @values, or zeroes if that is NULL, and sets @count to how many. */
static int kfd_fill_tile_table(u64 table, u32 *count, u32 entries, const u32 *values)
{
	u32 __user *out = u64_to_user_ptr(table);
	u32 i;

	*count = min(*count, entries);
	for (i = 0; i < *count; i++)
		if (put_user(values ? values[i] : 0, &out[i]))
			return -EFAULT;
	return 0;
}

int kfd_ioctl_get_tile_config(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_get_tile_config_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);
	bool tables;

	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);

	tables = kfd_device_has(vm->dev, KFDKIT_TILING_TABLES);
	args->gb_addr_config = 0;
	args->num_banks = 0;
	args->num_ranks = 0;
	return kfd_fill_tile_table(args->tile_config_ptr, &args->num_tile_configs,
				   tables ? KFD_TILE_MODES : 0, kfd_tile_modes) ?:
	       kfd_fill_tile_table(args->macro_tile_config_ptr, &args->num_macro_tile_configs,
				   tables ? KFD_MACRO_TILE_MODES : 0, NULL);
}
