// SPDX-License-Identifier: GPL-2.0
/*
 * Reports SVM faults, migrations and unmaps to tracepoints, and to each GPU's event stream.
 * The lines of that stream are part of KFD's ABI.
 */
#include "amdkfd/kfd_device.h"
#include "amdkfd/kfd_page_table.h"
#include "amdkfd/kfd_process.h"
#include "amdkfd/kfd_smi.h"
#include "svm.h"
#include "svm_ranges.h"
#include "svm_report.h"

#define CREATE_TRACE_POINTS
#include "svm_trace.h"

/* Converts a location to the gpu_id or KFD_IOCTL_SVM_LOCATION_* that user space knows. */
u32 svm_location_id(const struct kfd_process *process, u8 location)
{
	if (location == SVM_LOCATION_NONE)
		return KFD_IOCTL_SVM_LOCATION_UNDEFINED;
	if (location == SVM_LOCATION_RAM)
		return KFD_IOCTL_SVM_LOCATION_SYSMEM;
	return process->vms[location].dev->gpu_id;
}

void svm_report_fault(const struct kfd_fault *fault)
{
	struct kfd_device *dev = fault->vm->dev;

	atomic64_inc(&fault->vm->fault_count);
	kfd_smi_timed(dev, fault->vm->process, PAGE_FAULT_START, "@%lx(%x) %c", fault->page,
		      dev->gpu_id, fault->write ? 'W' : 'R');
}

void svm_report_fault_done(const struct kfd_fault *fault, bool migrated, int result)
{
	struct kfd_device *dev = fault->vm->dev;
	struct kfd_process *process = fault->vm->process;

	trace_svm_fault(process->pid, dev->gpu_id, PFN_PHYS(fault->page), fault->write, migrated,
			result);
	kfd_smi_timed(dev, process, PAGE_FAULT_END, "@%lx(%x) %c", fault->page, dev->gpu_id,
		      migrated ? 'M' : 'U');
}

/* A migration is reported on its destination GPU, or on its source if it goes to RAM. */
static struct kfd_vm *svm_move_witness(struct kfd_svm *svm, const struct svm_move *move, u32 from)
{
	return move->to ?: kfd_process_vm(svm->process, from);
}

void svm_report_move(struct kfd_svm *svm, const struct svm_move *move, u32 from)
{
	struct kfd_vm *vm = svm_move_witness(svm, move, from);
	struct kfd_process *process = svm->process;
	struct svm_attrs attrs;

	if (!vm)
		return;

	scoped_guard(mutex, &process->vm_lock)
		attrs = svm_find_range(svm, move->first).attrs;
	kfd_smi_timed(vm->dev, process, MIGRATE_START, "@%lx(%lx) %x->%x %x:%x %d",
		      move->first, move->last - move->first + 1, from, svm_move_target(move),
		      svm_location_id(process, attrs.prefetch),
		      svm_location_id(process, attrs.preferred), move->trigger);
}

void svm_report_move_done(struct kfd_svm *svm, const struct svm_move *move, u32 from,
			  unsigned long moved)
{
	struct kfd_vm *vm = svm_move_witness(svm, move, from);
	u32 to = svm_move_target(move);

	trace_svm_migrate(svm->process->pid, PFN_PHYS(move->first), moved, from, to, move->trigger);
	/* The last field is an error code. As in Linux, pages that cannot move are no error. */
	if (vm)
		kfd_smi_timed(vm->dev, svm->process, MIGRATE_END, "@%lx(%lx) %x->%x %d 0",
			      move->first, move->last - move->first + 1, from, to, move->trigger);
}

void svm_report_unmap(struct kfd_vm *vm, unsigned long first, unsigned long last,
		      enum mmu_notifier_event event)
{
	enum KFD_SVM_UNMAP_TRIGGERS trigger = KFD_SVM_UNMAP_TRIGGER_MMU_NOTIFY;

	if (event == MMU_NOTIFY_MIGRATE)
		trigger = KFD_SVM_UNMAP_TRIGGER_MMU_NOTIFY_MIGRATE;
	else if (event == MMU_NOTIFY_UNMAP)
		trigger = KFD_SVM_UNMAP_TRIGGER_UNMAP_FROM_CPU;

	trace_svm_unmap(vm->process->pid, vm->dev->gpu_id, PFN_PHYS(first), last - first + 1);
	kfd_smi_timed(vm->dev, vm->process, UNMAP_FROM_GPU, "@%lx(%lx) %x %d", first,
		      last - first + 1, vm->dev->gpu_id, trigger);
}
